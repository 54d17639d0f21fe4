"""Saying what would leave this machine, before it does. Offline, nothing does, and nothing is said."""

import streamlit as st

from kgdst.evaluation.provenance import look_up_notice
from kgdst.settings import Settings
from kgdst.ui import shell


def show_notice(what: str = "this corpus") -> bool:
    """Whether there was anything to say."""
    if notice := look_up_notice(what, Settings.from_env()):
        shell.note(notice)
    return notice is not None


def cache_alone_toggle(key: str) -> bool:
    return not Settings.from_env().offline and st.toggle(
        "Use the cache alone, and send nothing", key=key, persist_state="session"
    )
