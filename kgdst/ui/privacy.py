"""Saying what would leave this machine, before it does. Offline, nothing does, and nothing is said."""

import streamlit as st

from kgdst.jobs.experiment import describe_knowledge
from kgdst.settings import Settings
from kgdst.ui import shell


def show_notice(what: str = "this corpus") -> bool:
    """Whether there was anything to say."""
    settings = Settings.from_env()
    if not settings.offline:
        shell.note(f"The words and short phrases of {what} are sent to {describe_knowledge(settings)}.")
    return not settings.offline


def cache_alone_toggle(key: str) -> bool:
    return not Settings.from_env().offline and st.toggle(
        "Use the cache alone, and send nothing", key=key, persist_state="session"
    )
