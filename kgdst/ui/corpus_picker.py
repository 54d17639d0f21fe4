"""Pick, upload or download a corpus. On a shared server, visitors neither name paths nor start downloads."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from kgdst.corpora import DOWNLOADS, corpus_folder, download_corpus, table_template
from kgdst.corpora.choice import CorpusChoice
from kgdst.corpora.ontology import SUFFIXES
from kgdst.dialog import Progress
from kgdst.errors import KgdstError
from kgdst.jobs import limits
from kgdst.ui import shell, uploads
from kgdst.ui.access import is_shared
from kgdst.ui.actions import confirmed

_NAMED = {
    "sample": "Sample: Singapore tours",
    "woz": "WOZ 2.0",
    "multiwoz": "MultiWOZ 2.2",
    "sgd": "Schema-Guided Dialogue",
}
_UPLOAD, _PATH = "Upload your own…", "A folder or file on this machine…"
_FORMATS = (
    "A CSV, TSV or .xlsx table, or a zip of DSTC4, DSTC2, WOZ, MultiWOZ, SGD or ConvLab as distributed."
)
_ONTOLOGY_HELP = (
    "Tick this first. Without one, the slots, their types and their values are read off the labels."
)


def pick_corpus(
    key: str,
    check: Callable[[CorpusChoice], object] = CorpusChoice.load,
    formats: str = _FORMATS,
    with_ontology: bool = False,
) -> CorpusChoice | None:
    """The chosen corpus, or None while there is none. Call it within `shell.explaining()`.

    `check` raises InputError for an upload that the page cannot use, which is then not kept.
    `with_ontology` lets a table be uploaded with its ontology.
    """
    shared = is_shared()
    mine = {path.parent.name: path for path in uploads.my_uploads()}
    titles = {name: title for name, title in _NAMED.items() if not shared or _is_here(name)}
    for option, path in mine.items():
        sent = time.strftime("%d %b %H:%M:%S", time.localtime(path.stat().st_mtime))
        titles[option] = f"{path.name} (uploaded {sent})"
    titles |= {option: option for option in ((_UPLOAD,) if shared else (_UPLOAD, _PATH))}
    if chosen := st.session_state.pop(f"{key}-next", None):
        st.session_state[key] = chosen
    option = st.selectbox("Corpus", titles, format_func=titles.__getitem__, key=key, persist_state="session")

    if option == _UPLOAD:
        _upload(key, check, formats, with_ontology)
    elif option == _PATH and not shared:
        typed = st.text_input("Path", key=f"{key}-path", persist_state="session", help=formats)
        if typed := typed.strip().strip("\"'"):
            path = Path(os.path.abspath(os.path.expanduser(typed)))  # noqa: PTH100, PTH111 (these never raise)
            return CorpusChoice(path.name or typed, str(path))
        st.caption(f"{formats} An unpacked folder will do too.")
    elif option in mine:
        _offer_removal(key, mine[option])
        return CorpusChoice(mine[option].name, str(mine[option]))
    elif _is_here(option):
        return CorpusChoice(option)
    elif not shared:
        _download(option)
    return None


def _is_here(name: str) -> bool:
    return name == "sample" or (name in DOWNLOADS and corpus_folder(name).is_dir())


def _choose(key: str, option: str) -> None:
    st.session_state[f"{key}-next"] = option
    st.rerun()


def _offer_removal(key: str, path: Path) -> None:
    confirmation = f"Remove {shell.literal(path.name)} from this server"
    style = {"type": "tertiary", "icon": ":material/delete:"}
    if confirmed("Remove this upload", confirmation, key=f"{key}-remove-{path.parent.name}", **style):
        with shell.explaining():
            uploads.remove(path)
            _choose(key, "sample")


def _upload(key: str, check: Callable[[CorpusChoice], object], formats: str, with_ontology: bool) -> None:
    limit = limits.UPLOAD_MB if is_shared() else None
    file = st.file_uploader(formats, max_upload_size=limit, key=f"{key}-file")
    sent = (file.name, file.getvalue()) if file else None
    if with_ontology and st.checkbox("My table has an ontology", key=f"{key}-paired", help=_ONTOLOGY_HELP):
        ontology = st.file_uploader("Its ontology", SUFFIXES, max_upload_size=limit, key=f"{key}-ontology")
        sent = (
            uploads.zip_with_ontology(*sent, ontology.name, ontology.getvalue())
            if sent and ontology
            else None
        )
    st.download_button(
        "Template for a table",
        table_template().encode("utf-8-sig"),
        "dialogs.csv",
        "text/csv",
        help="One row a turn. `state` is the whole frame after it, such as `food=thai; area=north`.",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    if sent:
        kept = uploads.my_uploads()
        path = uploads.keep(*sent)
        try:
            check(CorpusChoice(path.name, str(path)))
        except KgdstError:
            if path not in kept:  # another page may have a use for it
                uploads.remove(path)
            raise
        _choose(key, path.parent.name)


def _download(name: str) -> None:
    st.caption(f"{DOWNLOADS[name].credit}. It is fetched once, from its authors' repository on GitHub.")
    if st.button(f"Download {_NAMED[name]}", icon=":material/download:"):
        bar = st.progress(0.0)

        def report(step: Progress) -> None:
            bar.progress(step.done / step.total, f"{step.done} of {step.total} files")

        try:
            download_corpus(name, report=report)
        finally:
            bar.empty()
        st.rerun()
