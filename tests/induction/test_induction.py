"""The parts of slot induction that need neither spaCy nor FrameNet."""

import random
import subprocess
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT
from streamlit.testing.v1 import AppTest

from kgdst.corpora.ontology import load_ontology
from kgdst.dialog import Turn
from kgdst.errors import InputError, KgdstError, UnresolvedError
from kgdst.induction import pipeline, resources
from kgdst.induction.draft import DraftSlot, draft, save_ontology, to_ontology
from kgdst.induction.embeddings import embed
from kgdst.induction.frames import Evocation
from kgdst.induction.graph import build_graph
from kgdst.induction.parsing import Dependency, Parse, Word
from kgdst.induction.ranking import METHODS, Method
from kgdst.induction.scoring import average_f, average_precision
from kgdst.induction.slu import train_slu
from kgdst.induction.sources import load_utterances
from kgdst.induction.suggestions import suggest_values
from kgdst.induction.usage import gather, kinship, members_of, place_vectors
from kgdst.induction.values import find_values
from kgdst.wikidata.knowledge import Knowledge

LEXICON = {
    "red": ("a", "Color"),
    "blue": ("a", "Color"),
    "green": ("a", "Color"),
    "shirt": ("n", "Clothing"),
    "want": ("v", "Desiring"),
    "thank": ("v", "Thanks"),
}
SHOP = {"want red shirt": 4, "want blue shirt": 3, "green shirt": 3, "thank": 20}


def analysis_of(texts):
    """Stand in for the parser: the noun is the verb's object, and an adjective modifies the next word."""
    parses = []
    for text, count in texts.items():
        tokens = tuple(text.split())
        words = tuple(Word(token, token, LEXICON[token][0], at) for at, token in enumerate(tokens))
        links = [Dependency(at + 1, at, "amod") for at, word in enumerate(words[:-1]) if word.pos == "a"]
        links += [Dependency(0, len(words) - 1, "dobj")] if tokens[0] == "want" else []
        parses.append(Parse(text, count, tokens, words, tuple(links)))
    usages = gather(parses)
    senses = {lemma: Evocation(LEXICON[lemma][1], "FrameNet") for lemma in usages}
    graph = build_graph(parses, usages, senses)
    return pipeline.Analysis(parses, usages, senses, find_values(usages, senses), graph)


def test_frequency_ranks_by_count_and_guidance_sinks_the_formula():
    by_count = pipeline.rank(analysis_of(SHOP), METHODS["Frequency"])
    assert [(slot.frame, slot.count) for slot in by_count.slots] == [
        ("Thanks", 20),
        ("Clothing", 10),
        ("Color", 10),
        ("Desiring", 7),
    ]
    assert by_count.slots[0].score == pytest.approx(20 / 47)
    guided = pipeline.rank(analysis_of(SHOP), Method())
    assert [slot.frame for slot in guided.slots][2:] == ["Desiring", "Thanks"]


def test_relations_are_ranked_by_summed_score_with_their_commonest_dependency():
    induction = pipeline.rank(analysis_of(SHOP), METHODS["Frequency"])
    assert [(r.head, r.dependency, r.dependent, r.count) for r in induction.relations] == [
        ("Clothing", "amod", "Color", 10),
        ("Desiring", "dobj", "Clothing", 7),
    ]
    assert [r.score for r in induction.relations] == pytest.approx([20 / 47, 17 / 47])


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
@pytest.mark.parametrize("texts", [SHOP, {"thank": 1}, {"red": 1, "shirt": 2}])
def test_every_method_scores_every_candidate_even_without_edges(method, texts):
    slots = pipeline.rank(analysis_of(texts), method).slots
    assert {slot.frame for slot in slots} == {LEXICON[w][1] for text in texts for w in text.split()}
    assert sum(slot.score for slot in slots) == pytest.approx(1)


def test_only_a_slot_that_offers_a_choice_is_kept_by_default():
    slots = draft(pipeline.rank(analysis_of(SHOP), Method()))
    assert to_ontology(slots).topics == {"GOAL": {"color": ("red", "blue", "green")}}


def test_kinship_is_the_cosine_with_the_rest_of_the_frame():
    usages = analysis_of(SHOP).usages
    places = place_vectors(usages)
    members, _ = members_of(usages, {lemma: LEXICON[lemma][1] for lemma in usages})
    dense, weights = places.toarray(), members.toarray()
    for word, found in enumerate(kinship(places, members)):
        others = np.delete(weights[:, weights[word].argmax()], word) @ np.delete(dense, word, axis=0)
        assert found == pytest.approx(dense[word] @ others / (np.linalg.norm(others) or 1), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_embeddings_agree_with_a_dense_factorisation(seed):
    rng, size = random.Random(seed), 30
    dependencies = Counter((*rng.sample(range(size), 2), rng.choice("ab")) for _ in range(300))
    counts = np.zeros((size, size, 2, 2))
    for (head, dependent, relation), count in dependencies.items():
        counts[head, dependent, "ab".index(relation), 0] += count
        counts[dependent, head, "ab".index(relation), 1] += count
    counts = counts.reshape(size, -1)
    smoothed = counts.sum(axis=0) ** 0.75
    expected = np.outer(counts.sum(axis=1), smoothed / smoothed.sum())
    left, strengths, _ = np.linalg.svd(np.log(np.maximum(counts / expected.clip(1e-12), 1)), False)
    exact = left * np.sqrt(strengths)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    vectors = embed(dependencies, size + 1)
    assert vectors[:size] @ vectors[:size].T == pytest.approx(exact @ exact.T, abs=1e-5)
    assert not vectors[size].any()


def test_the_slu_model_learns_the_frames_and_reads_the_n_best_list():
    turns = [Turn(text) for text, count in SHOP.items() for _ in range(count)]
    unsure = Turn("uh", hypotheses=(("uh", 0.3), ("green shirt", 0.7)))
    predicted = train_slu(turns, analysis_of(SHOP)).predict([Turn("thank"), Turn(""), unsure])
    assert predicted == [{"Thanks"}, set(), {"Color", "Clothing"}]


@pytest.mark.parametrize("seed", range(20))
def test_ap_and_af_agree_with_their_definitions(seed):
    rng = random.Random(seed)
    ranking, mapping = rng.sample("ABCDEFG", 7), {"A": "x", "B": "x", "C": "y"}
    predicted = [set(rng.sample(ranking, rng.randrange(5))) for _ in range(15)]
    gold = [set(rng.sample("xyz", rng.randrange(1, 3))) for _ in range(15)]
    wanted = {(turn, slot) for turn, slots in enumerate(gold) for slot in slots}
    scores, precisions = [], []
    for k in range(1, 8):
        top = set(ranking[:k])
        said = {(turn, mapping.get(f, f)) for turn, fs in enumerate(predicted) for f in fs & top - {"D"}}
        scores.append(2 * len(said & wanted) / (len(said) + len(wanted)))
        precisions += [len(top & mapping.keys()) / k] if ranking[k - 1] in mapping else []
    assert average_f(ranking, predicted, gold, mapping, unscored={"D"}) == pytest.approx(np.mean(scores))
    assert average_precision(ranking, mapping) == pytest.approx(np.mean(precisions))


AREA = DraftSlot("Part_orientational", "Area", ("north", "south"), keep=True)


def test_slots_with_one_name_merge_and_the_file_reads_back(tmp_path):
    slots = [
        AREA,
        DraftSlot("Locale", " area ", ("North", " café ", ""), keep=True),
        DraftSlot("Request", "request", ("ask",), keep=True),
        DraftSlot("Law", "law", ("code",), keep=False),
    ]
    save_ontology(slots, tmp_path / "induced.json")
    expected = {"GOAL": {"Area": ("north", "south", "café"), "requested": ("ask",)}}
    assert load_ontology(tmp_path / "induced.json").topics == to_ontology(slots).topics == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [({"keep": False}, "No slot is kept"), ({"name": " "}, "has no name"), ({"values": ()}, "has no values")],
)
def test_a_useless_ontology_does_not_replace_the_file(tmp_path, change, message):
    (tmp_path / "induced.json").write_text("before")
    with pytest.raises(InputError, match=message):
        save_ontology([replace(AREA, **change)], tmp_path / "induced.json")
    assert (tmp_path / "induced.json").read_text() == "before"


def test_text_and_tables_give_the_users_turns(tmp_path):
    (tmp_path / "calls.txt").write_bytes(
        b"\xef\xbb\xbfred, please\r\n\r\nSystem: Which size?\r\nuser: large\r\n"
    )
    (tmp_path / "calls.CSV").write_text("dialog,speaker,text,state\n1,user,red,colour=red\n1,system,ok,\n")
    assert load_utterances(tmp_path / "calls.txt") == ["red, please", "large"]
    assert load_utterances(tmp_path / "calls.CSV") == ["red"]
    with pytest.raises(InputError, match="plain text has no splits"):
        load_utterances(tmp_path / "calls.txt", "dev")


def test_too_much_text_is_refused_before_any_work():
    with pytest.raises(InputError, match="the limit is 30,000,000"):
        pipeline.induce(["x" * 2000] * 15_001)


def test_the_ontology_may_not_replace_its_input(cli, tmp_path):
    (tmp_path / "calls.txt").write_text("red")
    result = cli("induce", tmp_path / "calls.txt", "--ontology-out", tmp_path / "calls.txt")
    assert (result.code, (tmp_path / "calls.txt").read_text()) == (2, "red")


@pytest.fixture
def absent(monkeypatch):
    needed = [resources.ENGLISH, resources.FRAMES]
    monkeypatch.setattr(resources, "missing", lambda: list(needed))
    return needed


def test_the_command_says_how_to_get_what_is_missing(cli, absent):
    result = cli("induce", "sample")
    assert (result.code, result.out) == (1, "")
    assert result.err == (
        "Slot induction needs what is not installed yet: spaCy's English model, FrameNet 1.7. Run:\n"
        "  python -m spacy download en_core_web_sm\n"
        "  python -m nltk.downloader --exit-on-error framenet_v17\n"
    )


@pytest.mark.parametrize(("shared", "buttons"), [(False, ["Download and install"]), (True, [])])
def test_the_page_offers_the_download_only_to_the_owner(absent, monkeypatch, shared, buttons):
    monkeypatch.setattr("kgdst.ui.induce.runs.is_shared", lambda: shared)
    page = AppTest.from_file(str(ROOT / "pages" / "induce.py"), default_timeout=60).run()
    assert not page.exception
    assert page.code[0].value.splitlines() == [requirement.command for requirement in absent]
    assert [button.label for button in page.button] == buttons


def test_a_download_that_brings_nothing_is_a_failure(absent, monkeypatch):
    def run(command, **_):
        if "spacy" in command:
            absent.remove(resources.ENGLISH)
        return SimpleNamespace(stdout="", stderr="Loading\nNo route to host\n")

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(KgdstError, match=r"FrameNet 1.7 could not be downloaded \(No route to host\)"):
        resources.download()


def test_suggestions_are_not_silently_empty_when_offline():
    with pytest.raises(UnresolvedError):
        suggest_values(["north", "south"], Knowledge.from_env())


@pytest.mark.realdata
def test_wikidata_classes_suggest_values_in_the_slots_own_form(online):
    knowledge = Knowledge.from_env(strict=True)
    compass = suggest_values(["North", "south", "east"], knowledge)[0]
    assert (compass.kind.label, compass.values) == ("cardinal direction", ("west",))
    origins = suggest_values(["thai", "italian", "french", "indian"], knowledge)[0].values
    assert "japanese" in origins
    assert not {"japan", "thai"} & set(origins)
    assert suggest_values(["north"], knowledge) == []
