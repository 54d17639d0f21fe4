"""Choosing a word's sense among its namesakes, through a real SPARQL engine."""

import csv
import json
from pathlib import Path

import pyoxigraph
import pytest
from mock_wikidata import PREFIXES

from kgdst.corpora.ontology import default_ontology
from kgdst.linking.linker import Linker
from kgdst.wikidata.knowledge import Knowledge

PREDICATES = {"label": "rdfs:label", "alias": "skos:altLabel", "demonym": "wdt:P1549"}
DISTINCT = ("name", "label", "sitelinks", "description")


def namesakes(service, part):
    """Serve the part's items. Each case is a word, a turn, and its senses by QID."""
    cases, ids = [], {}
    with (Path(__file__).parent / "namesakes" / f"{part}.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["word"]:
                cases.append((row["word"], row["turn"], {}))
            qid = ids.setdefault(tuple(row[column] for column in DISTINCT), f"Q{8_000_000 + len(ids)}")
            cases[-1][2][qid] = row
            texts = {"rdfs:label": row["label"] or row["name"], PREDICATES[row["via"]]: row["name"]}
            texts["schema:description"] = row["description"]
            facts = [f"{predicate} {json.dumps(text)}@en" for predicate, text in texts.items() if text]
            facts += [f"wdt:P31 wd:{name.split('=')[0]}" for name in row["classes"].split("|") if name]
            turtle = f"{PREFIXES} wd:{qid} wb:sitelinks {row['sitelinks']} ; {' ; '.join(facts)} ."
            service.store.load(turtle, pyoxigraph.RdfFormat.TURTLE)
    return cases


def choices(cases):
    """For each case: its word, its turn, the right sense's row and the chosen one's."""
    readings = Linker(Knowledge.from_env(strict=True)).read_many([turn for _, turn, _ in cases])
    for (word, turn, senses), reading in zip(cases, readings, strict=True):
        linked = [qid for mention in reading.mentions for qid in mention.items if qid in senses]
        right = next((row for row in senses.values() if row["right"]), None)
        yield word, turn, right, senses[linked[0]] if linked else None


@pytest.mark.parametrize("part", ["dev", "test"])
def test_nine_in_ten_lower_case_words_get_the_right_sense(service, part):
    results = list(choices(namesakes(service, part)))
    right = sum(wanted is chosen for *_, wanted, chosen in results)
    strays = sum(
        bool(chosen and chosen["kind"] in ("title", "village") and (not wanted or wanted["kind"] == "thing"))
        for *_, wanted, chosen in results
    )
    print(f"{part}: {right} of {len(results)} right; {strays} common words linked to a title or a village")
    assert (len(results), strays) == (100, 0)
    assert right >= 90


def test_names_in_lower_case_are_found_and_an_obscure_one_is_not(service):
    words = {"shanghai", "chinatown", "thames", "britain", "starbucks", "ikea", "bbq", "lille osc", "central"}
    cases = [case for case in namesakes(service, "dev") if case[0] in words]
    assert len(cases) == len(words)
    assert [word for word, _, wanted, chosen in choices(cases) if wanted is not chosen] == []


def labels(text):
    reading = Linker(Knowledge.from_env(), default_ontology()).read(text)
    nodes = {node.id: node for mention in reading.mentions for node in mention.patch.nodes}
    return {m.text: [nodes[qid].description for qid in m.items if qid in nodes] for m in reading.mentions}


@pytest.mark.parametrize(
    ("text", "word", "meant"),
    [
        ("Can I rent a Jaguar?", "Jaguar", "British car manufacturer"),
        ("We saw a jaguar near Boston", "jaguar", "species of big cat native to the Americas"),
        ("WHERE IS THE NEAREST STARBUCKS", "STARBUCKS", "American multinational coffeehouse chain"),
        ("Busy day", "Busy", None),
        ("We drove through Busy", "Busy", "commune in Doubs, France"),
        ("Is Closer worth watching?", "Closer", "2004 film by Mike Nichols"),
    ],
)
def test_a_capital_counts_where_it_tells_something(service, text, word, meant):
    namesakes(service, "dev")
    assert labels(text)[word] == ([meant] if meant else [])


@pytest.mark.realdata
def test_senses_in_the_extract(online):
    for text in ("a place in Chinatown", "Is Chinatown nice?", "chinatown"):
        mentions = Linker(Knowledge.from_env(), default_ontology()).read(text).mentions
        assert "Q644987" not in {node.id for mention in mentions for node in mention.patch.nodes}  # the film
    reading = Linker(Knowledge.from_env()).read("shanghai, thames, britain, starbucks, lille osc, central")
    assert {mention.text: mention.items for mention in reading.mentions} == {
        "shanghai": ("Q8686",),
        "thames": ("Q19686",),
        "britain": ("Q23666",),
        "starbucks": ("Q37158",),
        "lille osc": ("Q19516",),
        "central": (),
    }
