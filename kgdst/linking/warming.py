"""Filling the cache for a corpus, in batches. What is cached is skipped, so a stopped run resumes."""

from collections.abc import Iterable

from kgdst.dialog import Dialog, Progress, Report, silent
from kgdst.linking.linker import Linker
from kgdst.linking.presets import find_preset
from kgdst.ontology import Ontology
from kgdst.wikidata.knowledge import Knowledge

_TEXTS_AT_ONCE = 20_000  # bounds memory, and still fills the batches


def warm(
    knowledge: Knowledge,
    ontology: Ontology,
    dialogs: Iterable[Dialog],
    preset: str = "default",
    report: Report = silent,
) -> set[str]:
    """Look up every turn and ASR hypothesis. Returns the words that are left unresolved."""
    turns = (turn for dialog in dialogs for turn in dialog.turns)
    texts = list(
        dict.fromkeys(text for turn in turns for text in (turn.text, *(h for h, _ in turn.hypotheses)))
    )
    linker = Linker(knowledge, ontology, find_preset(preset))
    unresolved: set[str] = set()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        report(Progress("Linking turns", start, len(texts)))
        for reading in linker.read_many(texts[start : start + _TEXTS_AT_ONCE], report):
            unresolved.update(word.lower() for word in reading.unresolved)
    report(Progress("Linking turns", len(texts), len(texts)))
    return unresolved
