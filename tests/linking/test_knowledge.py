"""From words to a subgraph, against a real SPARQL engine."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote_plus

import pytest
from mock_wikidata import mock_service

from kgdst.corpora.ontology import default_ontology
from kgdst.dialog import MAX_TURN_LENGTH
from kgdst.linking.linker import Linker
from kgdst.linking.presets import PRESETS, Edits
from kgdst.ontology import Ontology
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import MAX_PER_PROPERTY, SENSES

ZEMBLA, BOREALIA, LANDMASS, FILM, DUMPLING = (f"Q900000{n}" for n in (1, 2, 3, 4, 6))


def read(text, preset="default", **edits):
    return Linker(Knowledge.from_env(), default_ontology(), PRESETS[preset], Edits(**edits)).read(text)


def items(text, **options):
    return {mention.text: set(mention.items) for mention in read(text, **options).mentions}


def test_a_word_brings_its_likeliest_item_and_two_steps_around_it(service):
    (mention,) = read("Is it in Zembla?").mentions
    assert mention.items == (ZEMBLA,)
    assert [ranked.sense.item.id for ranked in mention.senses] == [ZEMBLA, FILM]  # no disambiguation page
    labels = {node.id: node.label for node in mention.patch.nodes}
    assert (labels[ZEMBLA], labels[BOREALIA], labels[LANDMASS]) == ("Zembla", "Boreal Continent", "landmass")
    assert (ZEMBLA, "continent", BOREALIA) in {edge[:3] for edge in mention.patch.edges}
    assert sum(edge.relation == "shares border with" for edge in mention.patch.edges) == MAX_PER_PROPERTY
    assert all(node.id.startswith(("Q", "word:")) for node in mention.patch.nodes)


def test_the_default_preset_knows_phrases_plurals_aliases_and_demonyms(service):
    assert items("glimmer %uh dumplings, or a zemblan glimlet in 東京") == {
        "glimmer %uh dumplings": {DUMPLING},
        "dumplings": set(read("dumplings").mentions[0].items),
        "zemblan": {ZEMBLA},
        "glimlet": {DUMPLING},
        "東京": {"Q9000009"},
    }
    assert items("zb, ZB") == {"zb": set(), "ZB": {ZEMBLA}}


def test_the_paper_preset_takes_single_words_and_every_item_of_that_name(service):
    assert items("Zembla glimmer dumpling glimlet", preset="paper") == {
        "Zembla": {ZEMBLA, FILM},
        "glimmer": set(),
        "dumpling": set(),
        "glimlet": set(),
    }


def test_edits_hold_for_one_dialog_only(service):
    assert items("Zembla", senses={"zembla": FILM}) == {"Zembla": {FILM}}
    assert items("Zembla", senses={"zembla": ""}) == {"Zembla": set()}
    cut = read("Zembla", cuts=frozenset({frozenset({ZEMBLA, BOREALIA})}))
    assert "continent" not in {edge.relation for edge in cut.mentions[0].patch.edges}
    assert items("Zembla") == {"Zembla": {ZEMBLA}}


def test_a_new_turn_costs_five_requests_and_a_repeated_one_none(service):
    words = " ".join(f"w{chr(97 + n % 26)}{chr(97 + n // 26)}s" for n in range(40))
    assert read(f"Zembla {words}").fetched
    assert len(service.queries) == 5
    assert not read(f"Zembla {words}").fetched
    assert len(service.queries) == 5


def test_the_longest_turn_stays_within_the_size_of_a_request(service):
    words = " ".join(f"wonder{chr(97 + n % 26)}{chr(97 + n // 26)}ls" for n in range(390))
    assert read(words[:MAX_TURN_LENGTH]).unresolved == ()
    assert max(len(quote_plus(query)) for query in service.queries) < 1_000_000


def test_only_phrases_shaped_like_a_name_are_sent(service):
    read("my sister needs surgery for kidney stones and a lawyer with divorce experience")
    phrases = set(re.findall(r'"([a-z]+(?: [a-z]+)+)"@en', service.queries[0]))
    assert phrases == {
        *("sister needs", "sister need", "needs surgery", "sister needs surgery"),
        *("kidney stones", "kidney stone", "divorce experience"),
    }


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("write to jane_roe.smith@example.org about Zembla", ["jane", "roe", "smith", "example", "org"]),
        ("Zembla, jane @ example.org", ["jane", "example"]),
        ("call Zembla on +65 6123-4567 or 01 23 45 67 89", ["6123", "4567", "67 89", "65"]),
        ("Zembla passport S1234567A card 4111 1111 1111 1111", ["1234567", "4111", "1111"]),
        ("Zembla https://example.org/private?token=abc", ["private", "token"]),
        ("Zembla, see docs.example.com/d/SecretPlan", ["docs", "example", "secret"]),
        ("Zembla (Intranet.CORP/Secret) or WIKI.EXAMPLE.COM", ["intranet", "secret", "wiki"]),
        ("Zembla ftp://files/secret and wiki:80/plan", ["files", "secret", "wiki", "plan"]),
        ("Zembla ~/secret C:\\Users\\jane /srv/plan merger.docx", ["secret", "jane", "plan", "merger"]),
    ],
)
def test_addresses_and_long_numbers_are_never_sent(service, text, secrets):
    assert items(text)["Zembla"] == {ZEMBLA}
    names = service.queries[0].split("VALUES ?name {")[1].split("}")[0].lower()
    assert [secret for secret in secrets if secret in names] == []


def test_any_text_makes_a_valid_query(service):
    pieces = [
        *"\"'\\{}#<>\n\t\x00@^.😀é\u202eあй ",
        "\\u0022",
        " } UNION { ?s ?p ?o ",
        "INSERT DATA",
        "zembla",
    ]
    for seed in range(25):
        text = "".join(random.Random(seed).choices(pieces, k=20))
        assert read(text).problem is None
        assert Knowledge.from_env(strict=True).look_up(SENSES, [text]).found == {text: ()}


def test_the_user_agent_names_us_and_the_operator(service, monkeypatch):
    monkeypatch.setenv("KGDST_CONTACT", "ops@example.org")
    read("Zembla")
    assert service.agents[0].startswith("kgdst/0.")
    assert "(ops@example.org)" in service.agents[0]


def test_many_visitors_fetch_a_new_word_once_and_one_at_a_time(service):
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(items, ["Zembla"] * 24)) == [{"Zembla": {ZEMBLA}}] * 24
    assert (len(service.queries), service.most_at_once) == (5, 1)


def test_offline_uses_the_cache_of_any_endpoint_and_names_what_it_lacks(service, monkeypatch, cli):
    online = cli("propagate", "--top", 0, stdin="Zembla").out
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    monkeypatch.delenv("KGDST_ENDPOINT")
    assert cli("propagate", "--top", 0, stdin="Zembla").out == online
    assert read("Zembla or glimlet").unresolved == ("glimlet",)
    assert len(service.queries) == 5


def test_a_miss_at_one_endpoint_does_not_hide_a_hit_at_another(service, monkeypatch):
    with mock_service() as empty:
        empty.store.update("DELETE WHERE { ?item <http://wikiba.se/ontology#sitelinks> ?links }")
        monkeypatch.setenv("KGDST_ENDPOINT", empty.url)
        assert items("Zembla") == {"Zembla": set()}
        monkeypatch.setenv("KGDST_ENDPOINT", service.url)
        assert items("Zembla or glimlet") == {"Zembla": {ZEMBLA}, "glimlet": {DUMPLING}}
        monkeypatch.setenv("KGDST_ENDPOINT", empty.url)
        assert items("glimlet") == {"glimlet": {DUMPLING}}
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    assert items("Zembla or glimlet") == {"Zembla": {ZEMBLA}, "glimlet": {DUMPLING}}


def test_scores_do_not_depend_on_what_else_is_cached(service, cli, monkeypatch, tmp_path):
    alone = cli("propagate", "--top", 0, stdin="glimlet").out
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "other"))
    read("Zembla, Borealia, landmass and a trapdoor")
    assert cli("propagate", "--top", 0, stdin="glimlet").out == alone


@pytest.mark.realdata
def test_the_papers_sentence_in_the_extract(online, cli):
    nodes = json.loads(cli("propagate", stdin="I'd like to see Singapore and Malaysia").out)["nodes"]
    inferred = {
        node["id"]: node["label"] for node in nodes if node["y"] == 0 and "wikidata" in node["origins"]
    }
    assert (
        inferred.items()
        >= {"Q334": "Singapore", "Q833": "Malaysia", "Q48": "Asia", "Q6256": "country"}.items()
    )


@pytest.mark.realdata
def test_the_extract_passes_the_check(online, cli):
    result = cli("cache", "check")
    assert (result.code, [line.split()[0] for line in result.out.splitlines()]) == (0, ["ok"] * 7)


@pytest.mark.parametrize(
    "values", [("O+", "O-", "AB+", "A-"), ("C", "C++", "C#"), ("5", "-5", "12", "1/2", "-2.5", "2.5")]
)
def test_values_that_differ_by_a_sign_stay_apart(values):
    linker = Linker(Knowledge.from_env(), Ontology({"GOAL": {"choice": values}}))
    for value in values:
        for text in (value, f"It is {value.lower()}, I think", f"Make it {value}."):
            edges = [edge for mention in linker.read(text).mentions for edge in mention.patch.edges]
            assert {edge.target for edge in edges if edge.relation == "name"} == {f"value:{value}"}, text
