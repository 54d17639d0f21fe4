"""Mounting our own small components. Users' and Wikidata's text travels only as data, and is set as text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from kgdst.ui.shell import asset


def mount(
    name: str,
    scripts: Sequence[str],
    data: Mapping[str, Any],
    *,
    key: str,
    on_event: Callable[[Any], None] | None = None,
) -> None:
    """Draw assets/NAME.css and the scripts. `on_event` gets whatever they send as the trigger "event"."""

    def forward() -> None:
        event = st.session_state[key].get("event")
        if on_event and event is not None:
            on_event(event)

    js = "\n".join(asset(script) for script in ("dom.js", *scripts))
    component = st.components.v2.component(f"kgdst_{name}", css=asset(f"{name}.css"), js=js)
    component(key=key, data=data, on_event_change=forward)


def panel(
    kind: str, data: Mapping[str, Any], *, key: str, on_event: Callable[[Any], None] | None = None
) -> None:
    """One of the views in assets/panel.js."""
    mount("panel", ("panel.js",), {"kind": kind, **data}, key=key, on_event=on_event)


def text_table(
    columns: Sequence[str],
    rows: Sequence[Sequence[str | float]],
    *,
    key: str,
    ids: Sequence[str] = (),
    on_click: Callable[[str], None] | None = None,
    height: int = 320,
) -> None:
    """A plain HTML table, which a screen reader can read. With `ids`, each row's first cell is a button."""
    panel(
        "table", {"columns": columns, "rows": rows, "ids": ids, "height": height}, key=key, on_event=on_click
    )
