"""DSTC4 (TourSG): a guide and a tourist, in sub-dialogs that each have a topic and one frame."""

from dataclasses import replace
from functools import partial
from typing import Literal

from msgspec import Struct

from kgdst.corpora.assembly import SPEAKERS, DialogBuilder, Splits
from kgdst.corpora.sessions import check_lengths, read_sessions
from kgdst.corpora.source import CorpusFiles
from kgdst.dialog import Dialog, Label
from kgdst.errors import InputError
from kgdst.ontology import Ontology


class _Segment(Struct):
    target_bio: Literal["B", "I", "O"]
    topic: str | None = None


class _Utterance(Struct):
    utter_index: int
    speaker: str
    transcript: str
    segment_info: _Segment


class _Log(Struct):
    session_id: int | str
    utterances: list[_Utterance]


class FramedUtterance(Struct):
    utter_index: int
    frame_label: dict[str, tuple[str, ...]] | None = None


class FramedSession(Struct):
    """A label file, or one session of a track file."""

    session_id: int | str
    utterances: list[FramedUtterance]


def read(source: CorpusFiles, ontology: Ontology | None = None) -> tuple[Ontology, Splits]:
    return read_sessions(source, "dstc4", partial(_read_dialog, source), ontology)


def _read_dialog(source: CorpusFiles, log_file: str, label_file: str | None) -> Dialog:
    log = source.load(log_file, _Log)
    indices = tuple(utterance.utter_index for utterance in log.utterances)
    if len(set(indices)) < len(indices):
        raise InputError(f"{source.place(log_file)}: two utterances share an utter_index. Give each its own.")
    labels = _read_labels(source, label_file, log) if label_file else [None] * len(log.utterances)
    dialog = DialogBuilder(str(log.session_id), source.place(log_file))
    for utterance, label in zip(log.utterances, labels, strict=True):
        speaker, segment = SPEAKERS.get(utterance.speaker.strip().lower()), utterance.segment_info
        scored = segment.target_bio != "O"
        if speaker is None or (scored and not segment.topic):
            fault = "it has no topic" if speaker else f'the speaker is "{utterance.speaker[:40]}"'
            mend = "Add one to segment_info" if speaker else "Write Guide or Tourist"
            raise InputError(f"{source.place(log_file)}, utterance {utterance.utter_index}: {fault}. {mend}.")
        begins = segment.target_bio == "B"
        dialog.add(utterance.transcript, speaker, label, scored=scored, topic=segment.topic, begins=begins)
    return replace(dialog.build(), indices=() if indices == tuple(range(len(indices))) else indices)


def _read_labels(source: CorpusFiles, file: str, log: _Log) -> list[Label | None]:
    session, place = source.load(file, FramedSession), source.place(file)
    if str(session.session_id) != str(log.session_id):
        raise InputError(
            f"{place}: it labels session {session.session_id}, but log.json is session {log.session_id}. "
            "Put each label file beside its own log."
        )
    check_lengths(len(log.utterances), len(session.utterances), place)
    frames = {utterance.utter_index: utterance.frame_label for utterance in session.utterances}
    labels: list[Label | None] = []
    for utterance in log.utterances:
        frame = frames.get(utterance.utter_index)
        if utterance.segment_info.target_bio == "O":
            labels.append(None)
        elif frame is None:
            raise InputError(
                f"{place}, utterance {utterance.utter_index}: frame_label is missing. "
                "Give every B and I utterance one, or remove label.json to track without scoring."
            )
        else:
            labels.append(Label(frame))
    return labels
