"""Buttons that lose nothing: one asks before it destroys, and one saves what was typed a moment ago."""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from kgdst.ui import internals

_SAVE = """
export default function ({ data }) {
  if (window.kgdstSaved === data.click) return;
  window.kgdstSaved = data.click;
  const href = URL.createObjectURL(new Blob([data.text]));
  Object.assign(document.createElement("a"), { href, download: data.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
"""


def confirmed(label: str, confirmation: str, *, key: str, **style: Any) -> bool:
    """Whether the visitor pressed `label`, and then `confirmation`.

    `key` must name the thing that is destroyed. The question then closes with it, and a second click, or
    one in an older tab, cannot fall on the thing that took its place.
    """
    with st.popover(label, key=key, **style):
        return st.button(confirmation, type="primary", key=f"{key}-confirm")


def save_button(label: str, name: str, make: Callable[[], str]) -> None:
    """A download of text that is made after the click has brought every field's value to the server.

    `st.download_button` fetches its file at once, before a field that the click left has been read.
    """
    if st.button(label, icon=":material/download:"):
        save = st.components.v2.component("kgdst_save", js=_SAVE)
        with st.container(key=f"{internals.HIDDEN}-save"):
            save(data={"name": name, "text": make(), "click": secrets.token_hex(8)})
