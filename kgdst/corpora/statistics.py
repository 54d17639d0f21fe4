"""The size and shape of a corpus."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from kgdst.dialog import Corpus, Dialog
from kgdst.ontology import ONLY_TOPIC


def corpus_statistics(corpus: Corpus) -> dict[str, Any]:
    """Plain data, as `kgdst corpus check --json` prints it."""
    topics = corpus.ontology.topics
    listed = {(t, slot, v) for t, slots in topics.items() for slot, values in slots.items() for v in values}
    trained = {value for choices in _gold(corpus.splits.get("train", ())) for value in choices}
    splits = {}
    for name, dialogs in corpus.splits.items():
        turns = [turn for dialog in dialogs for turn in dialog.turns]
        scored = [turn for d in dialogs for turn, owed in zip(d.turns, d.scored, strict=True) if owed]
        gold = _gold(dialogs)
        splits[name] = {
            "dialogs": len(dialogs),
            "scored_turns": len(scored),
            "turns": len(turns),
            "labelled_turns": sum(label is not None for dialog in dialogs for label in dialog.labels),
            "words": sum(len(turn.text.split()) for turn in turns),
            "topics": dict(Counter(turn.topic or ONLY_TOPIC for turn in scored).most_common()),
            "gold_values": gold.total(),
            "outside_ontology": sum(n for choices, n in gold.items() if listed.isdisjoint(choices)),
            "unseen_in_train": sum(n for choices, n in gold.items() if trained.isdisjoint(choices)),
        }
    return {
        "name": corpus.name,
        "format": corpus.format,
        "ontology": {"topics": len(topics), "slots": sum(map(len, topics.values())), "values": len(listed)},
        "several_values": [slot for slot in corpus.ontology.slots if slot in corpus.ontology.several],
        "overfull_slots": _overfull(corpus),
        "splits": splits,
        "notes": list(corpus.notes),
    }


def _overfull(corpus: Corpus) -> dict[str, int]:
    """The one-valued slots to which some labels give several values, with the number of those turns."""
    labels = (label for dialogs in corpus.splits.values() for d in dialogs for label in d.labels if label)
    return dict(
        Counter(
            slot
            for label in labels
            if not label.alternatives
            for slot, values in label.frame.items()
            if len(values) > 1 and slot not in corpus.ontology.several
        )
    )


def _gold(dialogs: Sequence[Dialog]) -> Counter[tuple[tuple[str, str, str], ...]]:
    """How often each gold value is owed, as the (topic, slot, value) triples that would be right for it."""
    return Counter(
        tuple((turn.topic or ONLY_TOPIC, slot, value) for value in spellings)
        for dialog in dialogs
        for turn, label in zip(dialog.turns, dialog.labels, strict=True)
        if label is not None
        for slot, spellings in label.choices()
    )
