"""A corpus's statistics, and how much of it the graph covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from kgdst.corpora import corpus_statistics
from kgdst.corpora.choice import CorpusChoice
from kgdst.errors import InputError
from kgdst.jobs.experiment import check_corpus
from kgdst.jobs.results import ExperimentResults
from kgdst.trackers import TRAINABLE, UNTRAINED
from kgdst.ui.train import charts

Statistics = Mapping[str, Any]

_COUNTS = {"dialogs": "Dialogs", "turns": "Turns", "scored_turns": "Scored turns", "words": "Words"}
_SHARES = {"unseen_in_train": "Gold values never seen in train", "outside_ontology": "Not in the ontology"}


@dataclass(frozen=True)
class CorpusReport:
    """All of a corpus that stays in the server's memory. A run reads the corpus anew."""

    statistics: Statistics
    refusals: Mapping[str, str]  # by tracker, why it cannot be run on this corpus


def inspect_corpus(choice: CorpusChoice) -> CorpusReport:
    """The corpus as it is now. It is read again only when one of its files has changed."""
    return _inspect(choice, choice.fingerprint())


@st.cache_data(max_entries=64, show_spinner="Reading the corpus…")
def _inspect(choice: CorpusChoice, fingerprint: str) -> CorpusReport:
    corpus, refusals = choice.load(), {}
    for tracker in (*TRAINABLE, *UNTRAINED):
        try:
            check_corpus(corpus, tracker)
        except InputError as error:
            refusals[tracker] = str(error)
    return CorpusReport(corpus_statistics(corpus), refusals)


def summary(statistics: Statistics) -> str:
    """Numbers and our own words only, so it is safe as Markdown."""
    splits, ontology = statistics["splits"], statistics["ontology"]
    dialogs, turns = (sum(split[count] for split in splits.values()) for count in ("dialogs", "turns"))
    return f"{dialogs:,} dialogs, {turns:,} turns, {ontology['slots']:,} slots, {ontology['values']:,} values"


def show_statistics(statistics: Statistics) -> None:
    columns = {
        name: {title: f"{split[count]:,}" for count, title in _COUNTS.items()}
        | {
            title: f"{split[share] / split['gold_values']:.0%}" if split["gold_values"] else "no labels"
            for share, title in _SHARES.items()
        }
        for name, split in statistics["splits"].items()
    }
    st.table(pd.DataFrame(columns))
    if statistics["ontology"]["topics"] > 1:
        topics = pd.DataFrame({name: split["topics"] for name, split in statistics["splits"].items()})
        st.dataframe(topics.fillna(0).astype(int).rename_axis("Scored turns by topic"))
    if (several := statistics.get("several_values")) is not None:  # format 1's runs did not record it
        st.text(f"Slots that hold several values: {', '.join(several) or 'none'}.")
    if overfull := statistics.get("overfull_slots"):
        counts = ", ".join(f"{slot} ({turns:,})" for slot, turns in overfull.items())
        st.text(f"Slots that hold one value, though some turns' labels give them several: {counts}.")
    for note in statistics.get("notes", ()):
        st.text(note)


def show_coverage(results: ExperimentResults) -> None:
    coverage, setting = results.coverage, results.setup
    if coverage is None or setting is None:
        st.info("This run stopped before it measured the graph's coverage. Start it again.")
        return
    words, values = st.columns(2, gap="medium")
    with words:
        st.markdown("**What the words were linked to**")
        charts.shares(coverage.words, "Share of content words by what they were linked to")
        st.caption("Each time a word or name is said. Unresolved: it could not be looked up.")
        st.dataframe(pd.DataFrame(coverage.unmatched, columns=["Not linked", "Times"]), **_SHORT_LIST)
    with values:
        st.markdown("**How the gold values can be found**")
        charts.shares(coverage.values, "Share of gold values by how they can be found")
        st.caption("Reached: never named, but the score of something said in the sub-dialog flows into it.")
        st.dataframe(pd.DataFrame(coverage.unreached, columns=["Not reached", "Times"]), **_SHORT_LIST)
    st.caption(f"The default graph, on {coverage.dialogs:,} dialogs of all splits. The corpus of this run:")
    show_statistics(setting.statistics)


_SHORT_LIST: dict[str, Any] = {"hide_index": True, "height": 215}
