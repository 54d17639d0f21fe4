"""DSTC2: restaurant calls, as the speech recogniser heard them or as they were transcribed."""

import math
from functools import partial

from msgspec import Struct

from kgdst.corpora.assembly import DialogBuilder, Splits, with_dontcare
from kgdst.corpora.sessions import check_lengths, read_sessions
from kgdst.corpora.source import CorpusFiles
from kgdst.dialog import Dialog, Label, make_frame
from kgdst.errors import InputError
from kgdst.ontology import Ontology


class _Hypothesis(Struct, rename="kebab"):
    asr_hyp: str
    score: float  # a log probability


class _Recognition(Struct, rename="kebab"):
    asr_hyps: list[_Hypothesis]


class _Input(Struct):
    live: _Recognition


class _Output(Struct):
    transcript: str = ""


class _Exchange(Struct):
    output: _Output
    input: _Input


class _CallLog(Struct, rename="kebab"):
    session_id: str
    turns: list[_Exchange]


class _Gold(Struct, rename="kebab"):
    goal_labels: dict[str, str]
    transcription: str


class _Labels(Struct):
    turns: list[_Gold]


def read(source: CorpusFiles, transcripts: bool, ontology: Ontology | None = None) -> tuple[Ontology, Splits]:
    ontology, splits = read_sessions(source, "dstc2", partial(_read_dialog, source, transcripts), ontology)
    return with_dontcare(ontology), splits


def _read_dialog(source: CorpusFiles, transcripts: bool, log_file: str, label_file: str | None) -> Dialog:
    log = source.load(log_file, _CallLog)
    golds: list[_Gold] = []
    if label_file:
        golds = source.load(label_file, _Labels).turns
        check_lengths(len(log.turns), len(golds), source.place(label_file))
    elif transcripts:
        raise InputError(
            f"{source.place(log_file)}: the transcripts are in label.json, which is missing. "
            "Add it, or use the recogniser's output."
        )
    dialog = DialogBuilder(log.session_id, source.place(log_file))
    for index, exchange in enumerate(log.turns):
        dialog.add_system(exchange.output.transcript)
        label = Label(make_frame(golds[index].goal_labels.items())) if golds else None
        if transcripts:
            dialog.add(golds[index].transcription, "user", label, scored=True)
        else:
            heard = _n_best(exchange.input.live.asr_hyps)
            dialog.add(heard[0][0] if heard else "", "user", label, scored=True, hypotheses=heard)
    return dialog.build()


def _n_best(hypotheses: list[_Hypothesis]) -> tuple[tuple[str, float], ...]:
    """Probabilities that sum to 1, in the recogniser's order. A text listed twice gets both shares."""
    best = max((hypothesis.score for hypothesis in hypotheses), default=0.0)
    weights: dict[str, float] = {}
    for hypothesis in hypotheses:
        text = hypothesis.asr_hyp.strip()
        weights[text] = weights.get(text, 0.0) + math.exp(hypothesis.score - best)
    total = sum(weights.values())
    return tuple((text, weight / total) for text, weight in weights.items())
