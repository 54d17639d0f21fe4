"""The Induce page's input: getting the extra, choosing utterances, and starting and finding runs."""

from importlib.resources import files

import streamlit as st

from kgdst.dialog import SPLITS
from kgdst.errors import InputError
from kgdst.induction import resources
from kgdst.induction.ranking import METHODS
from kgdst.induction.sources import is_corpus
from kgdst.jobs.induction import InductionRequest, InductionSummary, SlotRanking
from kgdst.jobs.run import Run
from kgdst.ui import jobs, shell
from kgdst.ui.access import is_shared
from kgdst.ui.actions import confirmed
from kgdst.ui.corpus_picker import pick_corpus

_PASTE, _PICK = "Paste text", "Corpus or file"
_CHOSEN, _AWAITED = "induce-run", "induce-awaited"
_MAX_PASTED = 200_000  # characters; more goes in a file
_FORMATS = "A text file of one utterance a line, a CSV, TSV or .xlsx table of dialogs, or a zipped corpus."


def finished_run() -> Run | None:
    """Draw the form and any run under way. Returns the run whose results are to be shown."""
    runs = jobs.queue().runs("induce")
    finished = [run for run in runs if run.state == "done"]
    if _installed():
        # A new key for each result folds the form away when that result arrives.
        title, key = "Utterances", f"induce-form-{finished[0].id if finished else ''}"
        with st.expander(title, expanded=not finished, key=key), shell.explaining():
            _form(runs)
    active = [run for run in runs if run.active]
    for run in reversed(active):
        jobs.progress(run)
    if runs:
        jobs.ending(runs[0])
    # Only the tab that waits for a run turns to it. Another tab may be in the middle of editing an older one.
    awaited = st.session_state.setdefault(_AWAITED, active[0].id if active else None)
    if any(run.id == awaited for run in active):
        return None
    if any(run.id == awaited for run in finished):
        st.session_state[_CHOSEN], st.session_state[_AWAITED] = awaited, None
    return _choose(finished) if finished else None


def results(run: Run) -> tuple[InductionSummary, SlotRanking]:
    """What the run found, by the chosen method."""
    rankings = jobs.store().load(run, "rankings", SlotRanking)
    return jobs.store().load(run, "overview", InductionSummary)[""], rankings[
        st.session_state["induce-method"]
    ]


def _installed() -> bool:
    """Whether the extra is here. If not, say how to get it."""
    if st.session_state.get("induce-installed"):
        return True
    needed = resources.missing()
    if not needed:
        st.session_state["induce-installed"] = True
        return True
    names = ", ".join(requirement.name for requirement in needed)
    who = "Ask this server's owner to run" if is_shared() else "Download it here, or run"
    st.info(f"Slot induction needs what is not installed yet: {names}. {who}:")
    st.code("\n".join(requirement.command for requirement in needed), language="shell", wrap_lines=True)
    if is_shared():
        return False
    downloads = jobs.queue().runs("download")
    if downloads and downloads[0].active:
        jobs.progress(downloads[0])
        return False
    if downloads:
        jobs.ending(downloads[0])
    st.caption("FrameNet is the large one: it unpacks to about 850 MB.")
    if st.button("Download and install", type="primary", icon=":material/download:"):
        jobs.queue().submit("download", "Download for slot induction", None)
        st.rerun()
    return False


def _form(runs: list[Run]) -> None:
    way = st.radio(
        "Source",
        (_PASTE, _PICK),
        horizontal=True,
        label_visibility="collapsed",
        key="induce-way",
        persist_state="session",
    )
    request = _pasted(runs) if way == _PASTE else _picked()
    busy = any(run.active for run in runs)
    if st.button("Find slots", type="primary", disabled=busy or request is None) and request:
        if request.corpus is None:
            request.utterances()  # bad text is refused at once
        for run in runs:
            if not run.active and run.state != "done":  # they hold no result, and no page lists them
                jobs.queue().delete(run)
        title = (
            " ".join(filter(None, (request.corpus.name, request.split))) if request.corpus else "pasted text"
        )
        st.session_state[_AWAITED] = jobs.queue().submit("induce", title, request).id
        st.rerun()


def _pasted(runs: list[Run]) -> InductionRequest:
    """A reload brings back the text that was last sent."""
    sent = next(filter(None, (run.request_as(InductionRequest).text for run in runs)), None)
    text = st.text_area(
        "One utterance a line. A few hundred lines of your own work best.",
        sent or files("kgdst.induction").joinpath("example.txt").read_text("utf-8"),
        height=260,
        key="induce-text",
        persist_state="session",
    )
    if len(text) > _MAX_PASTED:
        raise InputError(
            f"The pasted text has {len(text):,} characters and the limit is {_MAX_PASTED:,}. "
            f'Save it as a text file and choose "{_PICK}".'
        )
    return InductionRequest(text)


def _picked() -> InductionRequest | None:
    choice = pick_corpus(
        "induce-corpus", lambda upload: InductionRequest(corpus=upload).utterances(), _FORMATS
    )
    if choice is None:
        return None
    split = None
    if is_corpus(choice.source):
        split = st.selectbox("Split", SPLITS, index=None, placeholder="train, or the first that it has")
    return InductionRequest(corpus=choice, split=split)


def _choose(finished: list[Run]) -> Run:
    by_id = {run.id: run for run in finished}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Run",
            by_id,
            format_func=lambda key: jobs.title(by_id[key]),
            key=_CHOSEN,
            persist_state="session",
        )
        st.selectbox("Ranking method", METHODS, key="induce-method", persist_state="session")
        run = by_id[chosen]
        confirmation = f"Delete run {run.number} and its edits"
        if confirmed("Delete", confirmation, key=f"delete-{run.id}", icon=":material/delete:"):
            jobs.queue().delete(run)
            st.rerun()
    return run
