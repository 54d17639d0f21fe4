"""What the pages are built from. Only this package and the page scripts import Streamlit."""
