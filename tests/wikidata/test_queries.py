"""Every kind of query, read by another parser, against the shapes that Wikidata's engines run badly."""

import pytest
from mock_wikidata import PREFIXES, mock_service
from pyoxigraph import RdfFormat
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.term import Variable

from kgdst.wikidata.checkup import CHECKS
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import ITEMS, MAX_STATEMENTS, QUESTIONS, STATEMENTS

HEAD = "PREFIX : <http://example.org/> SELECT * WHERE "


def faults(query):
    select = parseQuery(query)[1]
    if "limitoffset" in select and "orderby" not in select:
        yield "LIMIT with no ORDER BY"
    if "modifier" in select:
        yield "DISTINCT"
    yield from group_faults(select["where"])


def group_faults(group):
    """A group's triples must start from its own VALUES or an id, and never stand beside a UNION."""
    if group.name == "SubSelect":
        yield from group_faults(group["where"])
        return
    parts = list(group["part"])
    triples = [triple for part in parts if part.name == "TriplesBlock" for triple in part["triples"]]
    given = {name for part in parts if part.name == "InlineData" for name in part["var"]}
    branches = [
        branch for part in parts if part.name == "GroupOrUnionGraphPattern" for branch in part["graph"]
    ]
    if branches and (triples or given):
        yield "a triple or VALUES beside a UNION"
    for subject, _, target in triples:
        if all(isinstance(end, Variable) and end not in given for end in (subject, target)):
            yield "a triple that starts from nothing that we give"
    for branch in branches:
        yield from group_faults(branch)


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.kind)
def test_every_plan_starts_from_what_we_give(question):
    keys = next(check.keys for check in CHECKS if check.question is question)
    assert list(faults(question.query(keys))) == []


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (
            "{ VALUES ?n { 1 } { ?i :a ?n } UNION { ?i :b ?n } ?i :links ?l }",
            "a triple or VALUES beside a UNION",
        ),
        ("{ VALUES ?i { :x } ?i :a ?n } LIMIT 9", "LIMIT with no ORDER BY"),
        (
            "{ VALUES ?i { :x } ?i ?claim ?t . ?p :claim ?claim }",
            "a triple that starts from nothing that we give",
        ),
    ],
)
def test_the_bad_shapes_are_refused(body, fault):
    assert fault in faults(HEAD + body)


def test_labels_are_asked_only_of_targets_that_are_kept_and_not_cached(service):
    claims = " ; ".join(f"wdt:P{1000 + n} wd:Q{9200000 + n}" for n in range(300))
    service.store.load(f"{PREFIXES} wd:Q9000030 {claims} . wd:Q9000031 {claims} .", RdfFormat.TURTLE)
    knowledge = Knowledge.from_env(strict=True)
    knowledge.look_up(STATEMENTS, ["Q9000030"])
    knowledge.look_up(STATEMENTS, ["Q9000031"])
    edges, labels, _, more_labels, *_ = service.queries
    assert "rdfs:label" not in edges
    assert sum(f"wd:Q{9200000 + n} " in labels for n in range(300)) == MAX_STATEMENTS
    assert "Q92" not in more_labels


def test_the_check_tells_where_two_endpoints_differ(service, cli):
    facts = """wd:Q334 rdfs:label "Singapore"@en ; wb:sitelinks 9 ; wdt:P30 wd:Q48 .
        wd:Q48 rdfs:label "Asia"@mul ; wb:sitelinks 9 ; wdt:P31 wd:Q5107 . wd:Q46383 wdt:P495 wd:Q17 .
        wd:Q17 rdfs:label "Japan"@en ; wdt:P1549 "Japanese"@en ."""
    with mock_service() as other:
        for store in (service.store, other.store):
            store.load(PREFIXES + facts, RdfFormat.TURTLE)
        assert cli("cache", "check", "--against", other.url).code == 0
        other.store.load(f"{PREFIXES} wd:Q833 wdt:P30 wd:Q48 .", RdfFormat.TURTLE)
        result = cli("cache", "check", "--against", other.url)
    assert (result.code, result.out.count("FAILED")) == (1, 1)
    assert "differ on the statements of ['Q833']" in result.out


def test_invisible_marks_in_a_label_do_not_depend_on_the_engine(service):
    service.store.load(f'{PREFIXES} wd:Q9000040 rdfs:label "Zem\u200bbla\u200e"@en .', RdfFormat.TURTLE)
    assert Knowledge.from_env().look_up(ITEMS, ["Q9000040"]).found["Q9000040"][0].label == "Zembla"
