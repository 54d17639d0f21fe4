"""All that we rely on inside Streamlit and pyvis, beyond what they document.

requirements.txt holds both to the versions that tests/browser/test_internals_browser.py has passed on.
"""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import streamlit as st
from streamlit.components import v1
from streamlit.delta_generator import DeltaGenerator

Container = DeltaGenerator
"""What `st.container` and `st.columns` give."""

HIDDEN = "unseen"
"""How the key of a container begins, if it only runs a script and must take up no room."""

PAGE_CSS = """
div:has(> [class*="st-key-unseen"]) { display: none; }
[data-testid="stMainBlockContainer"] { padding: 4rem 1.25rem 3rem; }
/* Columns stack on a phone, where a row of headings would head nothing. */
@media (max-width: 640px) { .st-key-wide-only { display: none; } }
"""

_CDN_TAGS = re.compile(r"<link\s[^>]*?href=\"https://[^>]*>|<script\s[^>]*?src=\"https://[^>]*></script>")


def run_streamlit(script: Path, options: Sequence[str]) -> None:
    """`streamlit run`, in this process."""
    from streamlit.web import cli

    cli.main(["run", str(script), *options], prog_name="streamlit")


def scroll_to_top(view: int) -> None:
    """Scroll the page up whenever `view` changes, as a script runs again only when its text does."""
    script = f"document.querySelector('[data-testid=stMain]')?.scrollTo(0, 0); // {view}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def vis_script_url() -> str:
    """Serve the vis-network script that pyvis bundles. Inline, its 470 kB would travel with every turn."""
    spec = find_spec("pyvis")  # importing it would load IPython
    assert spec and spec.origin
    library = v1.declare_component("vis", path=Path(spec.origin).parent / "templates" / "lib" / "vis-9.1.2")
    return f"component/{library.name}/vis-network.min.js"


def plain_pyvis_title(text: str) -> str:
    """One "href" in any title makes pyvis's template show them all as HTML."""
    return text.replace("href", "hr\u200bef")


def offline_pyvis_page(page: str, head: str) -> str:
    """Drop the files that pyvis's template fetches even in its in_line mode, and add to its head."""
    return _CDN_TAGS.sub("", page).replace("<head>", f"<head>{head}", 1)
