"""What is there before anyone speaks: an ontology's values, tables and facts, and the starter graph."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from kgdst.graph.graph import SAME, Direction, Edge, Graph, Node
from kgdst.graph.reading import is_alias
from kgdst.graph.user_graph import load_graph
from kgdst.linking.facts import Facts
from kgdst.linking.lexicon import Lexicon, Name
from kgdst.linking.relations import STARTER_RELATIONS, find_relation
from kgdst.linking.text import STOP_WORDS, name_key, name_words
from kgdst.ontology import DONTCARE, Fact, Ontology, Row
from kgdst.settings import DATA, alias_lists

STRONG, WEAK = 1.0, 0.25
_PART = 0.6  # of a name said in part
_COMMON = 4  # a word in this many of an ontology's names says little about which is meant
_LONGEST_NAME = 100  # characters; nobody says a longer label


@dataclass(eq=False)
class BaseGraph:
    """Shared by every dialog on its ontology, so never changed once it is built."""

    graph: Graph = field(default_factory=Graph)
    lexicon: Lexicon = field(default_factory=Lexicon)
    value_nodes: dict[str, str] = field(default_factory=dict)  # each listed value -> its node's id
    facts: Facts = field(default_factory=Facts)  # these join a dialog's graph only as they are needed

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
    if concepts and ontology.starter:
        graph, names = starter_graph()
        base.graph = graph.copy()
        for name in names:
            base.lexicon.add(name)
    for listed in ontology.aliases_from if concepts else ():
        _add_alias_list(base, load_graph(alias_lists()[listed]))
    values = dict.fromkeys(
        v for slots in ontology.topics.values() for listed in slots.values() for v in listed
    )
    values.pop(DONTCARE, None)
    subjects = {table: _subject_column(rows) for table, rows in ontology.knowledge.items() if any(rows)}
    nodes: dict[str, str] = {}  # by name key
    for value in values:
        base.value_nodes[value] = _place(base, value, nodes)
    base.graph.add(edges=_namesakes(base, ontology))
    for name in _declared_aliases(ontology, base.value_nodes):
        base.lexicon.add(name)
    for name in _partial_names(ontology, base.value_nodes):
        if not (name.proper and base.lexicon.named(name.text)):  # "Japanese" is not the Japanese Garden
            base.lexicon.add(name)
    stated: list[Edge] = []
    for table, subject in subjects.items():
        kinds = [name.node for name in base.lexicon.named(table) if name.origin == "starter"]
        for row in ontology.knowledge[table]:
            for text in row.get(subject, ())[:1]:
                node = _place(base, text, nodes)
                base.graph.add(edges=[Edge(node, "listed as", kind, WEAK, "ontology") for kind in kinds])
                edges = _add_row(base, node, row, subject)
                if concepts and ontology.rows_imply:
                    stated += (edge._replace(weight=STRONG, direction="strict") for edge in edges)
                elif concepts:
                    base.graph.add(edges=edges)
    if concepts:
        _add_facts(base, ontology.facts, stated, nodes)
    # Each turn is measured against the topics' nodes, whether it leads to them or not.
    topics = (name.node for topic in ontology.topics for name in base.lexicon.named(topic))
    base.graph.add(base.facts.nodes_of(topics))
    return base


@lru_cache(maxsize=16)
def facts_alone(ontology: Ontology, concepts: bool = True) -> BaseGraph:
    """The user's own graph, with no values and no starter graph."""
    base = BaseGraph()
    _add_facts(base, ontology.facts if concepts else (), [], {})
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
            weight, direction = find_relation(STARTER_RELATIONS, relation)
            edges.append(Edge(node, relation, ids[target], weight, "starter", direction))
    return Graph((Node(node, label, ("starter",)) for label, node in ids.items()), edges), tuple(names)


def _add_alias_list(base: BaseGraph, aliases: Sequence[Fact]) -> None:
    """Its words become concepts as the starter graph's are, so that values and slots find them by name."""
    for label, _, alias, _ in aliases:
        node = next((name.node for name in base.lexicon.named(label) if name.relation == "name"), None)
        if node is None:
            node = f"starter:{label}"
            base.graph.add([Node(node, label, ("starter",))])
            base.lexicon.add(Name(label, node, "name", STRONG, "starter"))
        base.lexicon.add(Name(alias, node, "alias", STRONG, "starter"))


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
    for topic, slots in ontology.topics.items():
        for slot, listed in slots.items():
            head = slot.removeprefix(f"{ontology.spec(slot, topic).domain}-")
            for value in filter(base.value_nodes.__contains__, listed):
                for text in (value, f"{value} {head}"):
                    for name in base.lexicon.named(text):
                        if name.origin == "starter" and name.node not in values:
                            relation = name.relation if text == value else "same name"
                            yield Edge(name.node, relation, base.value_nodes[value], SAME, "starter")


def _declared_aliases(ontology: Ontology, value_nodes: Mapping[str, str]) -> Iterator[Name]:
    for spec in (spec for specs in ontology.specs.values() for spec in specs.values()):
        for value in filter(value_nodes.__contains__, spec.aliases):
            yield from (
                Name(text, value_nodes[value], "alias", STRONG, "ontology") for text in spec.aliases[value]
            )


def _add_facts(base: BaseGraph, facts: Sequence[Fact], stated: list[Edge], nodes: dict[str, str]) -> None:
    """A label is the node that has that name already, if there is one. `stated` are the tables' edges."""
    values = set(base.value_nodes.values())
    aliases = [fact for fact in facts if is_alias(fact)]
    for fact in aliases:  # a thing is also the value that it has as an alias
        if (node := nodes.get(name_key(fact.target))) in values:
            nodes.setdefault(name_key(fact.source), node)
    edges = [fact for fact in facts if not is_alias(fact)]
    labels = dict.fromkeys([*(fact.source for fact in facts), *(fact.target for fact in edges)])
    ids = {label: _join(base, label, nodes) for label in labels}
    own = {node: Node(node, label, ("file",)) for label, node in reversed(ids.items())}
    base.graph.add([node for node in own.values() if node.id in base.graph.index])
    for source, relation, target, weight in edges:
        direction: Direction = "strict" if relation else "mutual"
        stated.append(Edge(ids[source], relation, ids[target], weight, "file", direction))
    base.facts = Facts(own, stated, values)

    # The longest name wins, so one that leads nowhere would only hide the values inside it.
    sayable = [(label, "name", node) for label, node in ids.items() if base.facts.leaves(node)]
    sayable += [(fact.source, "name", ids[fact.source]) for fact in aliases]
    sayable += [(fact.target, "alias", ids[fact.source]) for fact in aliases]
    for text, relation, node in sayable:
        if len(text) <= _LONGEST_NAME and not _is_taken(base, text, node, values):
            base.lexicon.add(Name(text, node, relation, STRONG, "file"))


def _join(base: BaseGraph, label: str, nodes: dict[str, str]) -> str:
    """The id of the one value that a label names, else of the concept that has it as its own name."""
    key = name_key(label) or label
    if key not in nodes:
        names = base.lexicon.named(label)
        ours = {name.node for name in names if name.origin == "ontology" and not name.proper}
        concepts = (name.node for name in names if name.relation == "name")
        nodes[key] = ours.pop() if len(ours) == 1 else next(concepts, f"file:{label}")
    return nodes[key]


def _is_taken(base: BaseGraph, text: str, node: str, values: set[str]) -> bool:
    """Whether a text says this node already, or is another value's own name."""
    return any(
        name.weight == STRONG if name.node == node else name.node in values and name.relation == "name"
        for name in base.lexicon.named(text)
    )


def _subject_column(rows: Sequence[Row]) -> str:
    """The column that says what a row is about: NAME, else the most varied."""
    columns = dict.fromkeys(column for row in rows for column in row)
    return max(columns, key=lambda column: (column.upper() == "NAME", len({row.get(column) for row in rows})))


def _add_row(base: BaseGraph, node: str, row: Row, subject: str) -> list[Edge]:
    """Add a row's aliases. Returns its edges, to each cell that names something of the ontology's."""
    edges = []
    for column, cells in row.items():
        for cell in cells if column != subject else ():
            if column.upper() == "ALIAS":
                base.lexicon.add(Name(cell, node, "alias", STRONG, "ontology"))
            elif names := [name for name in base.lexicon.named(cell) if name.origin == "ontology"]:
                target = max(names, key=lambda name: name.weight).node
                edges.append(Edge(node, column.lower().replace("_", " "), target, WEAK, "ontology"))
    return edges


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
