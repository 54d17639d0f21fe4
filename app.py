"""The app's entry script: `streamlit run app.py`, or `kgdst app`."""

from kgdst.ui.shell import navigation

navigation().run()
