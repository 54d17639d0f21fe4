"""Keep, rename, merge and drop induced slots, add values from Wikidata, and use the ontology."""

from dataclasses import replace

import streamlit as st

from kgdst.induction.draft import TOP, DraftSlot, to_json, to_ontology
from kgdst.induction.pipeline import Slot
from kgdst.induction.suggestions import Suggestion, suggest_values
from kgdst.jobs.induction import InductionSummary, SlotRanking
from kgdst.jobs.run import Run
from kgdst.ui import jobs, shell
from kgdst.ui.handoff import open_on_dialog_page
from kgdst.wikidata.knowledge import Knowledge

_COLUMNS = (3, 1, 3, 8)
_MAX_VALUES, _MAX_LENGTH = 5000, 100  # for one slot; for a name or a value
_PREVIEWED = 6


def edit(run: Run, overview: InductionSummary, ranking: SlotRanking) -> None:
    """Edits are stored with the run, so they outlast a reload."""
    edits = jobs.store().load(run, "edits", DraftSlot)
    slots = {slot.frame: edits.get(slot.frame, slot) for slot in overview.slots}
    actions = st.container()
    st.caption(
        "Tick a slot to keep it. Give two slots one name to merge them. Type in the values to add one."
    )
    shown = st.session_state.setdefault(f"induce-shown-{run.id}", TOP)
    headings = st.container(key="wide-only").columns(_COLUMNS)
    for column, heading in zip(headings, ("Frame and score", "Keep", "Name", "Values"), strict=True):
        column.markdown(f"**{heading}**")
    for place, candidate in enumerate(ranking.slots, 1):
        stored = slots[candidate.frame]
        if place <= shown or stored.keep or candidate.frame in edits:
            slots[candidate.frame] = _row(run, place, candidate, stored)
            if slots[candidate.frame] != stored:
                jobs.store().save(run, "edits", candidate.frame, slots[candidate.frame])
    if shown < len(ranking.slots) and st.button(f"Show more of the {len(ranking.slots):,} candidates"):
        st.session_state[f"induce-shown-{run.id}"] += 2 * TOP
        st.rerun()
    if overview.unplaced:
        shell.note(
            f"No frame was found for these words, so no slot has them: {', '.join(overview.unplaced)}."
        )
    with actions, shell.explaining():
        _actions(run, [slot for slot in slots.values() if slot.keep])


def _key(run: Run, frame: str, field: str) -> str:
    return f"induce-{field}-{run.id}-{frame}"


def _row(run: Run, place: int, candidate: Slot, slot: DraftSlot) -> DraftSlot:
    keys = {field: _key(run, slot.frame, field) for field in ("keep", "name", "values")}
    for field, value in {"keep": slot.keep, "name": slot.name, "values": list(slot.values)}.items():
        st.session_state.setdefault(keys[field], value)
    frame, keep, name, values = st.columns(_COLUMNS, vertical_alignment="center")
    frame.text(f"{place}. {slot.frame}\n{candidate.score:.3f} · said {candidate.count:,}×")
    chosen = values.multiselect(
        f"Values of {slot.frame}",
        dict.fromkeys((*candidate.values, *candidate.words, *st.session_state[keys["values"]])),
        key=keys["values"],
        accept_new_options=True,
        wrap=True,
        placeholder="Type a value",
        label_visibility="collapsed",
    )
    if len(chosen) > _MAX_VALUES or any(len(value) > _MAX_LENGTH for value in set(chosen) - set(slot.values)):
        shell.problem(
            f"{slot.frame}: a slot holds up to {_MAX_VALUES:,} values of {_MAX_LENGTH} characters, so this "
            "change is not kept. Remove the last value."
        )
        chosen = list(slot.values)
    return replace(
        slot,
        keep=keep.checkbox(f"Keep {slot.frame}", key=keys["keep"], label_visibility="collapsed"),
        name=name.text_input(
            f"Name of {slot.frame}", key=keys["name"], max_chars=_MAX_LENGTH, label_visibility="collapsed"
        ),
        values=tuple(chosen),
    )


def _actions(run: Run, kept: list[DraftSlot]) -> None:
    if not kept:
        st.info("No slot is kept yet. Tick one below to make an ontology.")
        return
    ontology = to_ontology(kept)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Talk to it on the Dialog page", type="primary", icon=":material/forum:"):
            open_on_dialog_page(ontology=ontology)
        st.download_button(
            "Save the ontology",
            to_json(kept).encode(),
            "ontology.json",
            "application/json",
            on_click="ignore",
            icon=":material/download:",
        )
        suggesting = st.toggle("Suggest values from Wikidata", key="induce-suggesting")
        (slots,) = ontology.topics.values()
        st.caption(f"Slots: {len(slots)}. Values: {sum(map(len, slots.values())):,}.")
    if suggesting:
        with st.container(border=True), shell.explaining():
            _suggest(run, kept)


def _suggest(run: Run, kept: list[DraftSlot]) -> None:
    by_frame = {slot.frame: slot for slot in kept}
    slot = by_frame[st.selectbox("Slot to extend", by_frame, key=f"induce-extend-{run.id}")]
    with st.spinner("Asking Wikidata"):
        suggestions = suggest_values(slot.values, Knowledge.from_env())
    if not suggestions:
        st.info("No Wikidata class holds two of these values and others besides. Type values in below.")
    for suggestion in suggestions:
        _offer(_key(run, slot.frame, "values"), suggestion)


def _offer(values_key: str, suggestion: Suggestion) -> None:
    kind, values = suggestion.kind, suggestion.values
    key = f"{values_key}-{kind.id}"

    def add(chosen: tuple[str, ...] | None) -> None:
        st.session_state[values_key] = [*st.session_state[values_key], *(chosen or st.session_state[key])]
        st.session_state[key] = []

    st.text(f"{', '.join(suggestion.because[:_PREVIEWED])} belong to Wikidata's “{kind.label}” ({kind.id})")
    with st.container(horizontal=True, vertical_alignment="center"):
        picked = st.multiselect(
            f"Other members of {kind.id}",
            values,
            key=key,
            placeholder=f"Choose from its {len(values)} other members",
            label_visibility="collapsed",
        )
        st.button("Add chosen", key=f"{key}-some", on_click=add, args=(None,), disabled=not picked)
        st.button(f"Add all {len(values)}", key=f"{key}-all", on_click=add, args=(values,))
    st.text(", ".join(values[: 2 * _PREVIEWED]) + (", …" if len(values) > 2 * _PREVIEWED else ""))
