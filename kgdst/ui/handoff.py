"""Sending a dialog, an ontology or a model from another page to the Dialog page."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from kgdst.dialog import Turn
from kgdst.ontology import Ontology


class Handoff(NamedTuple):
    turns: Sequence[Turn]
    ontology: Ontology | None
    model: Path | None
    tracker: str


def open_on_dialog_page(
    turns: Sequence[Turn] = (),
    ontology: Ontology | None = None,
    model: Path | None = None,
    tracker: str = "zero-shot",
) -> None:
    """With a model, it tracks; else the untrained `tracker` does, on the ontology. Not for a callback."""
    st.session_state["handoff"] = Handoff(turns, ontology, model, tracker)
    st.switch_page("pages/dialog.py")


def take_handoff() -> Handoff | None:
    handoff: Handoff | None = st.session_state.pop("handoff", None)
    return handoff
