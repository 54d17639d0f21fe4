"""Keep, rename, merge and drop induced slots, add values from Wikidata, and use the ontology."""

import streamlit as st

from kgdst.induction.draft import TOP, DraftSlot, to_json, to_ontology
from kgdst.induction.pipeline import Slot
from kgdst.induction.suggestions import Suggestion, suggest_values
from kgdst.jobs.induction import InductionRequest, InductionSummary, SlotRanking
from kgdst.jobs.run import Run
from kgdst.ui import jobs, privacy, shell
from kgdst.ui.actions import save_button
from kgdst.ui.handoff import open_on_dialog_page
from kgdst.ui.induce import edits
from kgdst.wikidata.knowledge import Knowledge

_COLUMNS = (3, 1, 3, 8)
_ASK, _CACHE = "Send them", "Use the cache alone"
_PREVIEWED = 6


def edit(run: Run, overview: InductionSummary, ranking: SlotRanking) -> None:
    """Edits are stored with the run, so they outlast a reload."""
    edited = jobs.store().load(run, "edits", DraftSlot)
    slots = {slot.frame: edited.get(slot.frame, slot) for slot in overview.slots}
    actions = st.container()
    st.caption(
        "Tick a slot to keep it. Give two slots one name to merge them. Type a value and Enter to add it."
    )
    shown = st.session_state.setdefault(f"induce-shown-{run.id}", TOP)
    headings = st.container(key="wide-only").columns(_COLUMNS)
    for column, heading in zip(headings, ("Frame and score", "Keep", "Name", "Values"), strict=True):
        column.markdown(f"**{heading}**")
    for place, candidate in enumerate(ranking.slots, 1):
        stored = slots[candidate.frame]
        if place <= shown or stored.keep or candidate.frame in edited:
            slots[candidate.frame] = _row(run, place, candidate, stored)
    if shown < len(ranking.slots) and st.button(f"Show more of the {len(ranking.slots):,} candidates"):
        st.session_state[f"induce-shown-{run.id}"] += 2 * TOP
        st.rerun()
    if overview.unplaced:
        shell.note(
            f"No frame was found for these words, so no slot has them: {', '.join(overview.unplaced)}."
        )
    with actions, shell.explaining():
        _actions(run, [slot for slot in slots.values() if slot.keep])


def _row(run: Run, place: int, candidate: Slot, slot: DraftSlot) -> DraftSlot:
    slot, keys = edits.synchronise(run, slot)
    frame, keep, name, values = st.columns(_COLUMNS, vertical_alignment="center")
    frame.text(f"{place}. {slot.frame}\n{candidate.score:.3f} · said {candidate.count:,}×")
    keep.checkbox(f"Keep {slot.frame}", key=keys["keep"], label_visibility="collapsed")
    name.text_input(
        f"Name of {slot.frame}", key=keys["name"], max_chars=edits.MAX_LENGTH, label_visibility="collapsed"
    )
    values.multiselect(
        f"Values of {slot.frame}",
        dict.fromkeys((*candidate.values, *candidate.words, *slot.values)),
        key=keys["values"],
        accept_new_options=True,
        wrap=True,
        placeholder="Type a value",
        label_visibility="collapsed",
    )
    return slot


def _actions(run: Run, kept: list[DraftSlot]) -> None:
    if not kept:
        st.info("No slot is kept yet. Tick one below to make an ontology.")
        return
    ontology = to_ontology(kept)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Talk to it on the Dialog page", type="primary", icon=":material/forum:"):
            open_on_dialog_page(ontology=ontology)
        save_button("Save the ontology", "ontology.json", lambda: to_json(kept))
        suggesting = st.toggle("Suggest values from Wikidata", key="induce-suggesting")
        (slots,) = ontology.topics.values()
        st.caption(f"Slots: {len(slots)}. Values: {sum(map(len, slots.values())):,}.")
    if suggesting:
        with st.container(border=True), shell.explaining():
            _suggest(run, kept)


def _suggest(run: Run, kept: list[DraftSlot]) -> None:
    by_frame = {slot.frame: slot for slot in kept}
    slot = by_frame[st.selectbox("Slot to extend", by_frame, key=f"induce-extend-{run.id}")]
    knowledge = _knowledge(run)
    if knowledge is None:
        return
    with st.spinner("Looking up the values"):
        suggestions = suggest_values(slot.values, knowledge)
    if not suggestions:
        st.info("No Wikidata class holds two of these values and others besides. Type values in below.")
    for suggestion in suggestions:
        _offer(run, slot, suggestion)


def _knowledge(run: Run) -> Knowledge | None:
    """Where suggestions come from. None until the visitor has chosen, if their words would be sent."""
    knowledge, corpus = Knowledge.from_env(), run.request_as(InductionRequest).corpus
    if (corpus and not corpus.path) or not privacy.show_notice("this slot's values"):
        return knowledge
    source = st.segmented_control(
        "Source", (_ASK, _CACHE), key=f"induce-source-{run.id}", label_visibility="collapsed"
    )
    return {_ASK: knowledge, _CACHE: knowledge.cached_only()}.get(source or "")


def _offer(run: Run, slot: DraftSlot, suggestion: Suggestion) -> None:
    kind, values = suggestion.kind, suggestion.values
    key = f"induce-suggested-{run.id}-{slot.frame}-{kind.id}"

    def add(chosen: tuple[str, ...] | None) -> None:
        edits.apply(run, slot, "values", (), chosen or st.session_state[key])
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
