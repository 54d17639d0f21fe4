"""A run's edits, which several tabs may share. A tab stores what its user changed, and no more."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from kgdst.errors import InputError
from kgdst.induction.draft import DraftSlot
from kgdst.jobs.run import Run
from kgdst.ui import jobs, shell

MAX_VALUES, MAX_LENGTH = 5000, 100  # for one slot; for a name or a value


def synchronise(run: Run, slot: DraftSlot) -> tuple[DraftSlot, dict[str, str]]:
    """Store this tab's changes to a slot. Returns the slot, and for each field a widget key that shows it."""
    keys = {}
    for field in ("keep", "name", "values"):
        name = f"induce-{field}-{run.id}-{slot.frame}"
        version, shown = st.session_state.get(name, (0, _shown(slot, field)))
        entered = st.session_state.get(f"{name}-{version}", shown)
        if entered != shown:
            slot = apply(run, slot, field, shown, entered)
        if _shown(slot, field) != entered:
            # A new widget, or the old one's value would come back with the next click, and pass for a change.
            version += 1
        st.session_state[name] = version, _shown(slot, field)
        keys[field] = f"{name}-{version}"
        st.session_state.setdefault(keys[field], _shown(slot, field))
    return slot, keys


def apply(run: Run, slot: DraftSlot, field: str, before: Any, after: Any) -> DraftSlot:
    """Make one change to the slot as it is stored now."""

    def change(stored: DraftSlot) -> DraftSlot:
        if field != "values":
            return replace(stored, **{field: after})
        values = merge(stored.values, before, after)
        if len(values) > MAX_VALUES or any(len(new) > MAX_LENGTH for new in set(after) - set(before)):
            raise InputError(
                f"{slot.frame}: a slot holds up to {MAX_VALUES:,} values of {MAX_LENGTH} characters, "
                "so this change was not kept."
            )
        return replace(stored, values=values)

    with shell.explaining():
        return jobs.store().amend(run, "edits", slot.frame, slot, change)
    return slot


def merge(stored: Sequence[str], before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
    """Add and remove what the user did in going from `before` to `after`.

    >>> merge(["red", "blue", "teal"], before=["red", "blue", "grey"], after=["red", "grey", "pink"])
    ('red', 'teal', 'pink')
    """
    removed, added = set(before) - set(after), set(after) - set(before)
    kept = (value for value in stored if value not in removed)
    return tuple(dict.fromkeys((*kept, *(value for value in after if value in added))))


def _shown(slot: DraftSlot, field: str) -> Any:
    """As its widget holds it."""
    return list(slot.values) if field == "values" else getattr(slot, field)
