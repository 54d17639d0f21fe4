"""The one path from turns to frames, for the page, the command line, the library and the evaluation."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from kgdst.dialog import Turn, begins_sub_dialog
from kgdst.linking.dates import iso_date
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits, Tuning, find_preset
from kgdst.trackers.base import Belief, Model, Session, State, Tracker, uses_graph
from kgdst.trackers.topics import next_topic
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import QID


class Conversation:
    """One dialog being tracked. It settles each topic, and starts the tracker anew at each sub-dialog."""

    def __init__(
        self,
        tracker: Tracker,
        knowledge: Knowledge | None = None,
        tuning: Tuning | None = None,
        edits: Edits | None = None,
        today: date | None = None,
    ) -> None:
        self.today = today or date.today()
        """The day that "Friday" is counted from, for a date's details."""
        # A tracker whose training fixed λ or γ says so, and the graph then shows what it uses.
        self.tracker, self.tuning = tracker, replace(tuning or Tuning(), **getattr(tracker, "fixed", {}))
        self.knowledge = knowledge or Knowledge.from_env()
        edits = edits if uses_graph(tracker) else replace(edits or Edits(), graph=False)
        preset = find_preset(tracker.preset or "default")
        self.linker = Linker(self.knowledge, tracker.ontology, preset, edits)
        self.graph = DialogGraph(self.linker, self.tuning)
        """The graph of the current sub-dialog."""
        self.states: list[State] = []
        self._session: Session | None = None
        self._topic: str | None = None

    def say(self, turn: Turn | str) -> State:
        """Track one more turn. A string is read as a typed line, so it may start with "guide:"."""
        turn = Turn.parse(turn) if isinstance(turn, str) else turn
        ontology, begins = self.tracker.ontology, turn.begins or not self.states
        if begins:
            self.graph, self._topic = DialogGraph(self.linker, self.tuning), None
        self.graph.hear(turn.text)
        topic = turn.topic or ontology.only_topic or self._find_topic(turn)
        turn = replace(turn, topic=topic)
        if not begins and begins_sub_dialog(turn, self._topic):
            begins, self.graph = True, self.graph.restarted()
        if begins or topic != self._topic:
            self._session = None
            if topic in ontology.topics:
                threshold = self.tracker.threshold if self.tuning.threshold is None else self.tuning.threshold
                self._session = self.tracker.start(self.graph, threshold)
        self._topic = topic
        beliefs = self._session.step(turn, len(self.states)) if self._session else ()
        beliefs = tuple(belief for belief in beliefs if ontology.in_play(belief.slot, turn.domains))
        unresolved = self.graph.reading().unresolved if self.tracker.preset else ()
        self.states.append(State(topic, tuple(map(self._detailed, beliefs)), begins, unresolved))
        return self.states[-1]

    def _detailed(self, belief: Belief) -> Belief:
        kind, path = self.tracker.ontology.spec(belief.slot).type, belief.evidence and belief.evidence.path
        if kind == "date" and (day := iso_date(belief.value, self.today)):
            return replace(belief, details={"date": day})
        if kind == "wikidata" and path and QID.fullmatch(path[-1].target):
            return replace(belief, details={"qid": path[-1].target})
        return belief

    def _find_topic(self, turn: Turn) -> str | None:
        ontology, graph = self.tracker.ontology, self.graph
        if not self.linker.preset.local:  # that graph has no values or topics in it
            graph = DialogGraph(Linker(self.knowledge, ontology, edits=self.linker.edits), self.tuning)
            graph.hear(turn.text)
        words = self.tracker.topic_words if isinstance(self.tracker, Model) else {}
        return next_topic(graph, ontology, words, self._topic, turn.speaker)


def track_dialog(
    tracker: Tracker,
    turns: Iterable[Turn | str],
    knowledge: Knowledge | None = None,
    tuning: Tuning | None = None,
    edits: Edits | None = None,
) -> list[State]:
    """The state after each turn."""
    conversation = Conversation(tracker, knowledge, tuning, edits)
    return [conversation.say(turn) for turn in turns]
