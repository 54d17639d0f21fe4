"""What every page starts with, and how it shows text that is not ours."""

import html
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import streamlit as st

from kgdst.errors import KgdstError
from kgdst.settings import Settings
from kgdst.ui.access import is_shared, remember_visitor
from kgdst.ui.internals import PAGE_CSS

_PAGES = {"Dialog": "forum", "Learn": "school", "Train": "model_training", "Induce": "account_tree"}
_navigating = threading.Event()


@cache
def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text("utf-8")


def navigation() -> st.Page:
    """The page that the visitor asked for."""
    _navigating.set()
    st.set_page_config(page_icon="💬")  # or the browser fetches each page's icon from Google, for its tab
    pages = [
        st.Page(
            f"pages/{title.lower()}.py", title=title, icon=f":material/{icon}:", default=title == "Dialog"
        )
        for title, icon in _PAGES.items()
    ]
    return st.navigation(pages, position="top")


def begin_page(title: str) -> None:
    # Until `st.navigation` first runs, a deep link makes Streamlit run that page alone, and not app.py.
    if not _navigating.is_set() and st.context.url:
        navigation().run()
        st.stop()
    st.set_page_config(page_title=f"{title} · kgdst", layout="wide")
    st.html(f"<style>{PAGE_CSS}{asset('page.css')}</style>")
    remember_visitor()


def problem(text: str) -> None:
    """An error, shown letter for letter. `st.error` would read it as Markdown, which can load images."""
    st.html(f'<div class="kgdst-message kgdst-problem" role="alert">{html.escape(_discreet(text))}</div>')


def note(text: str) -> None:
    """The same for a message that is no error."""
    st.html(f'<div class="kgdst-message" role="status">{html.escape(text)}</div>')


def aside(text: str) -> None:
    """The same in small print."""
    st.html(f'<div class="kgdst-aside">{html.escape(text)}</div>')


def literal(text: str) -> str:
    r"""Text for a widget's label, which is always read as Markdown.

    >>> print(literal("![a](b)"))
    \!\[a\]\(b\)
    """
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


@contextmanager
def explaining() -> Iterator[None]:
    """Show an error that was written for the user in place of the rest of the block."""
    try:
        yield
    except KgdstError as error:
        problem(str(error))


def _discreet(text: str) -> str:
    """Where the server keeps its files is its owner's business."""
    if is_shared():
        home = Settings.from_env().home
        for folder in sorted({str(home.resolve()), str(home.absolute())}, key=len, reverse=True):
            text = text.replace(folder, "KGDST_HOME")
    return text
