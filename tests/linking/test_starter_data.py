"""The starter graph's files, read with the csv module and none of the product's code."""

import csv
import gzip
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "kgdst" / "data"
COLUMNS = ["label", "qid", "aliases", "demonyms", "links"]
STRONG = {"instance of", "subclass of", "suggests", "cuisine", "country of origin"}
WEAK = {"part of", "country", "continent", "shares border with", "related to"}
TOPICS = {"food", "attraction", "transportation", "shopping", "accommodation"}
FIGURE_1 = [
    ("Singapore", "Asia"),
    ("Singapore", "city"),
    ("Singapore", "island nation"),
    ("Singapore", "country"),
    ("Singapore", "Malaysia"),
    ("Malaysia", "country"),
    ("Malaysia", "Asia"),
    ("island nation", "country"),
    ("Asia", "continent"),
    ("city", "area"),
]


def items(cell):
    return cell.split("|") if cell else []


def singular(word):
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes")):
        return word[:-2]
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        return word[:-1]
    return word


def key(name):
    return "".join(singular(word) for word in re.split(r"[\s-]+", name.lower()))


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


@pytest.fixture(scope="module")
def nodes():
    rows = []
    for path in sorted((DATA / "starter").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            header, *body = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        assert header == COLUMNS, path.name
        rows += [dict(zip(COLUMNS, row, strict=True)) for row in body]
    return rows


@pytest.fixture(scope="module")
def names(nodes):
    return [
        name for node in nodes for column in ("label", "aliases", "demonyms") for name in items(node[column])
    ]


@pytest.fixture(scope="module")
def edges(nodes):
    return [(node["label"], *link.split(">")) for node in nodes for link in items(node["links"])]


def test_there_are_enough_nodes(nodes):
    assert len(nodes) >= 1700


def test_each_name_belongs_to_one_node(names):
    assert all(name and name == name.strip() for name in names)
    assert repeated(map(key, names)) == []


def test_common_ambiguous_words_and_politeness_name_nothing(names):
    words = {"time", "go", "good", "place", "like", "can", "right", "well", "see", "day", "us", "it"}
    words |= {"hi", "hello", "thank", "thankyou", "please", "bye", "yes", "no"}
    assert words.isdisjoint(map(key, names))


def test_links_use_known_relations_and_reach_other_nodes(nodes, edges):
    assert {relation for _, relation, _ in edges} <= STRONG | WEAK
    assert {target for _, _, target in edges} <= {node["label"] for node in nodes}
    assert [source for source, _, target in edges if source == target] == []
    assert repeated(frozenset((source, target)) for source, _, target in edges) == []


def test_every_node_is_connected_to_a_topic(nodes, edges):
    neighbours = defaultdict(set)
    for source, _, target in edges:
        neighbours[source].add(target)
        neighbours[target].add(source)
    reached, frontier = set(), TOPICS
    while frontier:
        reached |= frontier
        frontier = {other for label in frontier for other in neighbours[label]} - reached
    assert reached == {node["label"] for node in nodes}


def test_figure_1_has_exactly_its_edges(nodes, edges):
    labels = {label for pair in FIGURE_1 for label in pair}
    among = {frozenset((source, target)) for source, _, target in edges if {source, target} <= labels}
    assert among == set(map(frozenset, FIGURE_1))
    qids = {node["label"]: node["qid"] for node in nodes}
    assert (qids["Singapore"], qids["Malaysia"]) == ("Q334", "Q833")


def test_qids_are_well_formed_and_appear_once(nodes):
    qids = [node["qid"] for node in nodes if node["qid"]]
    assert all(re.fullmatch(r"Q[1-9]\d*", qid) for qid in qids)
    assert repeated(qids) == []


def test_the_embedded_ontologys_info_values_are_nodes(nodes):
    tagsets = json.loads((DATA / "singapore.json").read_text(encoding="utf-8"))["tagsets"]
    values = {key(value) for slots in tagsets.values() for value in slots["INFO"]}
    vague = {"name", "type", "place"}
    assert values - vague <= {key(node["label"]) for node in nodes}


@pytest.mark.realdata
def test_each_qid_has_the_nodes_name_in_the_extract(nodes, shared):
    naming = re.compile(r'<\S+/(Q\d+)> <\S+#(?:label|altLabel)> (".*")@(?:en|mul) \.')
    known = {node["qid"]: set() for node in nodes if node["qid"]}
    with gzip.open(shared / "data" / "wikidata" / "extract.nt.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            if (match := naming.match(line)) and match[1] in known:
                known[match[1]].add(json.loads(match[2]).lower())
    wrong = [
        node["label"]
        for node in nodes
        if node["qid"]
        and known[node["qid"]].isdisjoint(map(str.lower, [node["label"], *items(node["aliases"])]))
    ]
    assert known
    assert wrong == []
