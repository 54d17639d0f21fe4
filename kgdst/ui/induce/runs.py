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
from kgdst.ui.corpus_picker import pick_corpus

_PASTE, _PICK = "Paste text", "Corpus or file"
_MAX_PASTED = 200_000  # characters; more goes in a file
_FORMATS = "A text file of one utterance a line, a CSV or TSV table of dialogs, or a zipped corpus."


def finished_run() -> Run | None:
    """Draw the form and any run under way. Returns the run whose results are to be shown."""
    runs = jobs.queue().runs("induce")
    finished = [run for run in runs if run.state == "done"]
    if _installed():
        # A new key for each result folds the form away when that result arrives.
        title, key = "Utterances", f"induce-form-{finished[0].id if finished else ''}"
        with st.expander(title, expanded=not finished, key=key), shell.explaining():
            _form(runs)
    if runs and runs[0].active:
        jobs.progress(runs[0])
        return None
    if runs:
        jobs.ending(runs[0])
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
    request = _pasted() if way == _PASTE else _picked()
    busy = any(run.active for run in runs)
    if st.button("Find slots", type="primary", disabled=busy or request is None) and request:
        if request.corpus is None:
            request.utterances()  # bad text is refused at once
        for run in runs:
            if run.state != "done":  # they hold nothing
                jobs.queue().delete(run)
        title = (
            " ".join(filter(None, (request.corpus.name, request.split))) if request.corpus else "pasted text"
        )
        jobs.queue().submit("induce", title, request)
        st.rerun()


def _pasted() -> InductionRequest:
    text = st.text_area(
        "One utterance a line. Replace this example with your own; a few hundred lines work best.",
        files("kgdst.induction").joinpath("example.txt").read_text("utf-8"),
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
            format_func=lambda key: f"Run {by_id[key].number}: {by_id[key].title}",
            key=f"induce-run-{finished[0].id}",
            persist_state="session",
        )
        st.selectbox("Ranking method", METHODS, key="induce-method", persist_state="session")
        with st.popover("Delete", icon=":material/delete:"):
            if st.button("Delete this run and its edits"):
                jobs.queue().delete(by_id[chosen])
                st.rerun()
    return by_id[chosen]
