"""The app's entry script: `streamlit run app.py`, or `kgdst app`."""

from pathlib import Path

import streamlit as st

PAGES = (
    ("dialog", "Dialog", ":material/forum:"),
    ("learn", "Learn", ":material/school:"),
    ("train", "Train", ":material/model_training:"),
    ("induce", "Induce", ":material/account_tree:"),
)

# Without this, the browser fetches each page's icon from Google, for its tab.
st.set_page_config(page_icon="💬")
st.navigation(
    [
        st.Page(f"pages/{name}.py", title=title, icon=icon, default=name == "dialog")
        for name, title, icon in PAGES
        if (Path(__file__).parent / "pages" / f"{name}.py").exists()
    ],
    position="top",
).run()
