"""The graph that is there before anyone speaks: the starter graph and an ontology's values and tables."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from kgdst.graph.graph import SAME, Edge, Graph, Node
from kgdst.linking.lexicon import Lexicon, Name
from kgdst.linking.text import STOP_WORDS, name_key, name_words
from kgdst.ontology import DONTCARE, Ontology, Row
from kgdst.settings import DATA

STRONG, WEAK = 1.0, 0.25
_STRONG_RELATIONS = frozenset({"instance of", "subclass of", "suggests", "cuisine", "country of origin"})
_PART = 0.6  # of a name said in part
_COMMON = 4  # a word in this many of an ontology's names says little about which is meant


@dataclass(eq=False)
class BaseGraph:
    """Shared by every dialog on its ontology, so never changed once it is built."""

    graph: Graph = field(default_factory=Graph)
    lexicon: Lexicon = field(default_factory=Lexicon)
    value_nodes: dict[str, str] = field(
        default_factory=dict
    )  # each of the ontology's values -> its node's id

    def bridges(self, node: str, label: str, demonyms: Sequence[str]) -> Iterator[Edge]:
        """Edges from a Wikidata item to the nodes here that have its name, or its people's."""
        for text, relation in [(label, "same name"), *((demonym, "demonym") for demonym in demonyms)]:
            for name in self.lexicon.named(text):
                # Two items that merely share a label are not the same thing.
                other_item = name.node.startswith("Q") and "ontology" not in self.graph[name.node].origins
                if name.relation in {"name", "alias"} and name.node != node and not other_item:
                    yield Edge(node, relation, name.node, SAME, "wikidata")


@lru_cache(maxsize=16)
def base_graph(ontology: Ontology, concepts: bool = True) -> BaseGraph:
    """With `concepts` false: only the ontology's own names, and no edge."""
    base = BaseGraph()
    if concepts:
        graph, names = starter_graph()
        base.graph = graph.copy()
        for name in names:
            base.lexicon.add(name)
    values = dict.fromkeys(
        v for slots in ontology.topics.values() for listed in slots.values() for v in listed
    )
    values.pop(DONTCARE, None)
    subjects = {table: _subject_column(rows) for table, rows in ontology.knowledge.items() if any(rows)}
    nodes: dict[str, str] = {}  # by name key
    for value in values:
        base.value_nodes[value] = _place(base, value, nodes)
    base.graph.add(edges=_namesakes(base, ontology))
    for name in _partial_names(ontology, base.value_nodes):
        if not (name.proper and base.lexicon.named(name.text)):  # "Japanese" is not the Japanese Garden
            base.lexicon.add(name)
    for table, subject in subjects.items():
        kinds = [name.node for name in base.lexicon.named(table) if name.origin == "starter"]
        for row in ontology.knowledge[table]:
            for text in row.get(subject, ())[:1]:
                node = _place(base, text, nodes)
                base.graph.add(edges=[Edge(node, "listed as", kind, WEAK, "ontology") for kind in kinds])
                _add_row(base, node, row, subject, concepts)
    return base


@cache
def starter_graph() -> tuple[Graph, tuple[Name, ...]]:
    """The embedded, model-written concepts, and every way to say them."""
    rows = [
        row
        for path in sorted((DATA / "starter").glob("*.tsv"))
        for row in csv.DictReader(
            path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
        )
    ]
    ids = {row["label"]: row["qid"] or f"starter:{row['label']}" for row in rows}
    edges, names = [], []
    for row in rows:
        node = ids[row["label"]]
        for column, relation in (("label", "name"), ("aliases", "alias"), ("demonyms", "demonym")):
            names += [
                Name(text, node, relation, STRONG, "starter") for text in row[column].split("|") if text
            ]
        for relation, target in (link.split(">") for link in row["links"].split("|") if link):
            edges.append(
                Edge(
                    node, relation, ids[target], STRONG if relation in _STRONG_RELATIONS else WEAK, "starter"
                )
            )
    return Graph((Node(node, label, ("starter",)) for label, node in ids.items()), edges), tuple(names)


def _place(base: BaseGraph, value: str, nodes: dict[str, str]) -> str:
    """The node of a value: the starter concept with that label, else a new one."""
    key = name_key(value) or value
    if key not in nodes:
        concepts = (name.node for name in base.lexicon.named(value) if name.relation == "name")
        node = nodes[key] = next(concepts, f"value:{value}")
        base.graph.add([Node(node, value, ("ontology",))])
        base.lexicon.add(Name(value, node, "name", STRONG, "ontology"))
    return nodes[key]


def _namesakes(base: BaseGraph, ontology: Ontology) -> Iterator[Edge]:
    """A value is also the concept that has it as an alias or demonym, and "thai" of "food" is "Thai food".

    Two values are never made one, even if the starter graph has "coat" as an alias of "jacket".
    """
    values = set(base.value_nodes.values())
    for value, node in base.value_nodes.items():
        base.lexicon.reserve(value, node, values)
    for slots in ontology.topics.values():
        for slot, listed in slots.items():
            for value in filter(base.value_nodes.__contains__, listed):
                for text in (value, f"{value} {slot.rpartition('-')[2]}"):
                    for name in base.lexicon.named(text):
                        if name.origin == "starter" and name.node not in values:
                            relation = name.relation if text == value else "same name"
                            yield Edge(name.node, relation, base.value_nodes[value], SAME, "starter")


def _subject_column(rows: Sequence[Row]) -> str:
    """The column that says what a row is about: NAME, else the most varied."""
    columns = dict.fromkeys(column for row in rows for column in row)
    return max(columns, key=lambda column: (column.upper() == "NAME", len({row.get(column) for row in rows})))


def _add_row(base: BaseGraph, node: str, row: Row, subject: str, with_edges: bool) -> None:
    for column, cells in row.items():
        for cell in cells if column != subject else ():
            if column.upper() == "ALIAS":
                base.lexicon.add(Name(cell, node, "alias", STRONG, "ontology"))
            elif with_edges:
                names = [name for name in base.lexicon.named(cell) if name.origin == "ontology"]
                if names:
                    target = max(names, key=lambda name: name.weight).node
                    base.graph.add(
                        edges=[Edge(node, column.lower().replace("_", " "), target, WEAK, "ontology")]
                    )


def _partial_names(ontology: Ontology, value_nodes: Mapping[str, str]) -> Iterator[Name]:
    """Names less the words that many values share: "National Museum", "Punggol", "Thai"."""
    words_of = {value: name_words(value) for value in value_nodes}
    frequency = Counter(word for words in words_of.values() for word in set(words))
    typical: dict[str, set[str]] = defaultdict(
        set
    )  # by value: words such as "cuisine", which its slot implies
    for values in (values for slots in ontology.topics.values() for values in slots.values()):
        counts = Counter(word for value in values for word in set(words_of.get(value, ())))
        shared = {word for word, count in counts.items() if count >= max(_COMMON, len(values) / 2)}
        for value in values if shared else ():
            typical[value] |= shared

    parts: dict[str, dict[str, bool]] = defaultdict(dict)  # a part -> node -> whether it needs a capital
    for value, words in words_of.items():
        telling = [i for i, word in enumerate(words) if word not in STOP_WORDS and frequency[word] < _COMMON]
        for start in range(min(telling, default=len(words) - 1) + 1) if len(words) <= 12 else ():
            for end in range(max([start, *telling]) + 1, len(words) + 1):
                part, rest = words[start:end], {*words[:start], *words[end:]}
                if not rest or part[0] in STOP_WORDS or part[-1] in STOP_WORDS or not part[0][0].isalpha():
                    continue
                dropped = rest - STOP_WORDS
                implied = bool(dropped) and dropped <= typical[value] and not set(part) <= typical[value]
                if implied or telling or (len(part) > 1 and start == 0) or not dropped:
                    parts[" ".join(part)][value_nodes[value]] = len(part) == 1 and not implied
    for text, nodes in parts.items():
        if len(nodes) <= 2:
            yield from (
                Name(text, node, "short for", _PART, "ontology", proper) for node, proper in nodes.items()
            )
