"""DSTC4's track files, in and out, and the official scorer's CSV."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import Struct

from kgdst.corpora.dstc4 import FramedSession
from kgdst.corpora.source import parse_as, read_limited
from kgdst.corpora.spelling import Speller
from kgdst.dialog import Dialog, Frame, frame_pairs, make_frame, scored_turns
from kgdst.errors import InputError
from kgdst.evaluation.metrics import ALL, Predictions, Scores, require_labels
from kgdst.files import spreadsheet_text
from kgdst.metrics import Metrics
from kgdst.ontology import Ontology
from kgdst.outputs import FileKind, is_json_with, writing

# The official scorer lists DSTC4's topics in this order, which is not the ontology file's.
_OFFICIAL_TOPICS = ("FOOD", "ATTRACTION", "SHOPPING", "TRANSPORTATION", "ACCOMMODATION")
_NAMES_LISTED = 10

TRACK_FILE = FileKind("a track file", "track.json", lambda path: is_json_with(path, "sessions", "wall_time"))


@dataclass(frozen=True)
class Track:
    """A tracker's output on one split."""

    dataset: str
    wall_time: float
    frames: Predictions


class _TrackFile(Struct):
    dataset: str
    wall_time: int | float
    sessions: list[FramedSession]


def format_track(dialogs: Sequence[Dialog], track: Track) -> str:
    """The track file, with a `frame_label` on exactly the scored turns."""
    sessions = [
        {
            "session_id": _session_id(dialog),
            "utterances": [
                {"utter_index": index} | ({"frame_label": dict(frame)} if scored else {})
                for index, frame, scored in zip(_indices(dialog), frames, dialog.scored, strict=True)
            ],
        }
        for dialog, frames in zip(dialogs, track.frames, strict=True)
    ]
    return json.dumps({"dataset": track.dataset, "wall_time": track.wall_time, "sessions": sessions}) + "\n"


def write_track(path: Path, dialogs: Sequence[Dialog], track: Track, inputs: Iterable[Path] = ()) -> None:
    with writing(path, TRACK_FILE, inputs) as scratch:
        scratch.write_text(format_track(dialogs, track), encoding="utf-8")


def read_track(path: Path, dialogs: Sequence[Dialog]) -> Track:
    return parse_track(read_limited(path, str(path)), str(path), dialogs)


def parse_track(data: bytes, name: str, dialogs: Sequence[Dialog]) -> Track:
    """Line a track file up with the dialogs that it claims to track."""
    file = parse_as(data, _TrackFile, name)
    sessions = {str(session.session_id): session for session in file.sessions}
    mend = "Check that it was made for this corpus and split."
    if len(file.sessions) != len(dialogs):
        raise InputError(
            f"{name}: it has {len(file.sessions)} sessions, but the split has {len(dialogs)}. {mend}"
        )
    frames = []
    for dialog in dialogs:
        if dialog.id not in sessions:
            raise InputError(f"{name}: session {dialog.id} is missing. {mend}")
        utterances, place = sessions[dialog.id].utterances, f"{name}, session {dialog.id}"
        if len(utterances) != len(dialog.turns):
            raise InputError(f"{place}: it has {len(utterances)} utterances, not {len(dialog.turns)}. {mend}")
        if tuple(utterance.utter_index for utterance in utterances) != dialog.indices:
            utterances.sort(key=lambda utterance: utterance.utter_index)
        for utterance, scored in zip(utterances, dialog.scored, strict=True):
            if scored and utterance.frame_label is None:
                raise InputError(
                    f"{place}, utterance {utterance.utter_index}: frame_label is missing. "
                    "Give every scored utterance one, even if it is {}."
                )
        frames.append([utterance.frame_label or {} for utterance in utterances])
    if not 0 <= file.wall_time < 1e15:
        raise InputError(f"{name}: wall_time is not a duration. Give it in seconds.")
    return Track(file.dataset, file.wall_time, frames)


def match_names(track: Track, dialogs: Sequence[Dialog], ontology: Ontology) -> tuple[Track, list[str]]:
    """Spell another program's slots and values as the corpus does, and say what was changed or is unknown.

    A name that the ontology or the labels have stays as it is, so a well-formed file is never changed.
    """
    labels = [label for dialog in dialogs for label in dialog.labels if label]
    frames = [label.frame if label.alternatives else label.as_written for label in labels]
    known = {pair for frame in (*frames, *ontology.topics.values()) for pair in frame_pairs(frame)}
    gold = make_frame(pair for frame in frames for pair in sorted(frame_pairs(frame)))
    speller = Speller({"": gold} | dict(ontology.topics))
    matched = [[speller.frame(frame) for frame in session] for session in track.frames]

    before, after = (
        {pair for session in sessions for frame in session for pair in frame_pairs(frame)}
        for sessions in (track.frames, matched)
    )
    slots = {*ontology.slots, *gold}
    findings = {
        "Read in the corpus's spelling": [f"{slot}={value}" for slot, value in before - after],
        "Counted as wrong, since the corpus has no such slot": {slot for slot, _ in after} - slots,
        "Counted as wrong, since the corpus has no such value": [
            f"{slot}={value}" for slot, value in after - known if slot in slots
        ],
    }
    notes = [f"{finding}: {_listing(sorted(names))}." for finding, names in findings.items() if names]
    return replace(track, frames=matched), notes


def official_scores(dialogs: Sequence[Dialog], track: Track) -> Scores:
    """The overall figures of the official CSV, which are the ones to put beside published results."""
    tallies = _tallies(dialogs, track)
    return Scores(
        *(
            Metrics.of((n["turns"], n["exact"], n["tp"], n["tp"] + n["fp"], n["tp"] + n["fn"]))
            for n in (tallies[1, ALL, ALL], tallies[2, ALL, ALL])
        )
    )


def official_csv(dialogs: Sequence[Dialog], ontology: Ontology, track: Track) -> str:
    """What the official scorer prints. Unlike `metrics`, it compares a slot's values as lists, in order."""
    tallies = _tallies(dialogs, track)
    topics = _OFFICIAL_TOPICS if set(ontology.topics) == set(_OFFICIAL_TOPICS) else ontology.topics
    groups = [(ALL, ALL), *((topic, slot) for topic in topics for slot in (*ontology.topics[topic], ALL))]
    lines = ["topic, slot, schedule, stat, N, result"]
    for schedule in (1, 2):
        for topic, slot in groups:
            for stat, n, result in _results(tallies[schedule, topic, slot]):
                shown = "-" if result is None else f"{result:.7f}"
                lines.append(f"{_cell(topic)}, {_cell(slot)}, {schedule}, {stat}, {n}, {shown}")
    utterances = sum(len(dialog.turns) for dialog in dialogs)
    basics = {
        "total_wall_time": _python2_number(track.wall_time),
        "sessions": len(dialogs),
        "utterances": utterances,
        "wall_time_per_utterance": _python2_number(track.wall_time / utterances),
        "dataset": _cell(track.dataset),
    }
    return "\n".join([*lines, *(f"basic,{key},,,,{value}" for key, value in basics.items()), ""])


def _tallies(dialogs: Sequence[Dialog], track: Track) -> dict[tuple[int, str, str], Counter[str]]:
    """By schedule, topic and slot."""
    require_labels(dialogs)
    tallies: dict[tuple[int, str, str], Counter[str]] = defaultdict(Counter)
    for dialog, frames in zip(dialogs, track.frames, strict=True):
        for turn in scored_turns(dialog):
            predicted, label = frames[turn.position], turn.label
            gold = label.against(predicted) if label.alternatives else label.as_written
            whole = _tally(predicted, gold)
            parts = [(ALL, ALL, whole), (turn.topic, ALL, whole)] + [
                (turn.topic, slot, _tally({slot: predicted.get(slot, ())}, {slot: gold.get(slot, ())}))
                for slot in predicted.keys() | gold.keys()
            ]
            for schedule in (1, 2) if turn.last else (1,):
                for topic, slot, tally in parts:
                    tallies[schedule, topic, slot].update(tally)
    return tallies


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(repr(name[:80]) for name in names[:_NAMES_LISTED]) + more


def _indices(dialog: Dialog) -> Sequence[int]:
    return dialog.indices or range(len(dialog.turns))


def _session_id(dialog: Dialog) -> int | str:
    """DSTC4's ids are numbers. Other corpora's need not be."""
    is_number = dialog.id.isdecimal() and len(dialog.id) < 16 and str(int(dialog.id)) == dialog.id
    return int(dialog.id) if is_number else dialog.id


def _tally(predicted: Frame, gold: Frame) -> dict[str, int]:
    found = [value in gold.get(slot, ()) for slot, values in predicted.items() for value in values]
    missed = sum(value not in predicted.get(slot, ()) for slot, values in gold.items() for value in values)
    return {
        "turns": 1,
        "exact": int(predicted == gold),
        "tp": sum(found),
        "fp": found.count(False),
        "fn": missed,
    }


def _results(tally: Counter[str]) -> Iterator[tuple[str, int, float | None]]:
    turns, tp, fp, fn = tally["turns"], tally["tp"], tally["fp"], tally["fn"]
    precision, recall = tp / (tp + fp) if tp + fp else None, tp / (tp + fn) if tp + fn else None
    yield "acc", turns, tally["exact"] / turns if turns else None
    yield "precision", tp + fp, precision
    yield "recall", tp + fn, recall
    yield "f1", tp + fp + fn, 2 * precision * recall / (precision + recall) if precision and recall else None


def _python2_number(number: float) -> str:
    """The official scorer runs on Python 2, which prints 12 digits.

    >>> _python2_number(1.5 / 193), _python2_number(2.0)
    ('0.00777202072539', '2.0')
    """
    return str(number) if isinstance(number, int) else format(number, ".12")


def _cell(text: str) -> str:
    """The official CSV has no quoting, so a name must not hold what would end its cell."""
    return spreadsheet_text(" ".join(text.replace(",", " ").replace(";", " ").replace('"', " ").split()))
