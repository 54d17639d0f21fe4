"""A visitor's work on one dialog, and the steps that Undo and Redo walk through. Plain frozen data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from kgdst.corpora.ontology import default_ontology, ontology_document
from kgdst.dialog import Frame, Turn
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Fact, Ontology
from kgdst.ui.dialog.corrections import Correction

RECENT_STEPS = 30
OLDER_DIALOGS = 10  # from before those steps, each as it was when something replaced it


def is_embedded(ontology: Ontology) -> bool:
    """Whether it is the Singapore ontology, with or without a user's graph."""
    embedded = default_ontology()
    return ontology is embedded or ontology_document(replace(ontology, facts=())) == ontology_document(
        embedded
    )


def with_own_graph(ontology: Ontology, facts: tuple[Fact, ...]) -> Ontology:
    """With these facts in place of its own. The embedded one stays itself, so no file need hold it."""
    if not facts and is_embedded(ontology):
        return default_ontology()
    return ontology if facts == ontology.facts else replace(ontology, facts=facts)


@dataclass(frozen=True)
class Work:
    """All that a reload must bring back."""

    turns: tuple[Turn, ...] = ()
    corrections: tuple[Correction, ...] = ()
    gold: Mapping[int, Frame] = field(default_factory=dict)  # whole frames, yet to become corrections
    edits: Edits = field(default_factory=Edits)
    ontology: Ontology = field(default_factory=default_ontology)  # of a model, only its facts count
    tracker: str | None = None  # None is the page's default
    tuning: Tuning = field(default_factory=Tuning)
    preview: bool = False  # the turns are an example that the first typed turn replaces
    new_sub_dialog: bool = False  # the next turn begins one

    def under(self, ontology: Ontology, tracker: str) -> "Work":
        """The same dialog for another ontology and tracker, which brings its own threshold."""
        return replace(self, ontology=ontology, tracker=tracker, tuning=replace(self.tuning, threshold=None))


@dataclass(frozen=True)
class Step:
    work: Work
    replaces: bool = False  # it brought another dialog or ontology, rather than changing the one before


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    position: int = 0

    @property
    def work(self) -> Work:
        return self.steps[self.position].work

    def then(self, step: Step) -> "History":
        """Take a step. Small ones are forgotten first, so typing never pushes out a replaced dialog."""
        steps = (*self.steps[: self.position + 1], step)
        older = [steps[i] for i in range(len(steps) - RECENT_STEPS) if steps[i + 1].replaces]
        recent = steps[-RECENT_STEPS:]
        # Where steps are left out, the one after the gap is what replaces the one before it.
        if older:
            older = [replace(kept, replaces=True) for kept in older[-OLDER_DIALOGS:]]
            recent = (replace(recent[0], replaces=True), *recent[1:])
        return History((*older, *recent), len(older) + len(recent) - 1)

    def amended(self, work: Work) -> "History":
        """Change the work without a step for Undo to take back."""
        steps = list(self.steps)
        steps[self.position] = replace(steps[self.position], work=work)
        return History(tuple(steps), self.position)

    def can_move(self, by: int) -> bool:
        return self.position + by in range(len(self.steps))

    def moved(self, by: int) -> "History":
        """Undo is -1 and Redo +1. The tracker and the sliders stay, unless the step brought its own."""
        if not self.can_move(by):
            return self
        moved = History(self.steps, self.position + by)
        if self.steps[max(self.position, moved.position)].replaces:
            return moved
        return moved.amended(replace(moved.work, tracker=self.work.tracker, tuning=self.work.tuning))
