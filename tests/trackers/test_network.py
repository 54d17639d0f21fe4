"""The paper's tracker and its baselines, against dense solves and the scorer."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from toy_corpus import DISHES, LANDS, QIDS, UNSEEN, knowledge_of_dishes, toy_corpus

from kgdst.corpora import load_corpus
from kgdst.dialog import Dialog, Label, Turn, silent
from kgdst.errors import InputError
from kgdst.evaluation.evaluate import evaluate
from kgdst.evaluation.grid import run_grid, threshold_scores
from kgdst.evaluation.metrics import score
from kgdst.graph.propagation import propagate, remember
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits, Tuning, find_preset
from kgdst.linking.terms import linked_terms, with_patches
from kgdst.trackers import train_tracker
from kgdst.trackers.checks import check_training
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.network.dataset import Dataset
from kgdst.trackers.network.features import make_features
from kgdst.trackers.network.options import Options
from kgdst.trackers.network.training import make_inputs
from kgdst.trackers.splits import training_splits
from kgdst.wikidata.knowledge import Knowledge

CORPUS = toy_corpus()


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return knowledge_of_dishes(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def paper(knowledge):
    return train_tracker("paper", CORPUS, knowledge, epochs=40, threshold=0.4)


def food(tracker, text, knowledge, **settings):
    turn = Turn(text) if isinstance(text, str) else text
    return track_dialog(tracker, [turn], knowledge, **settings)[0].frame.get("food", (None,))[0]


def test_a_word_first_met_at_run_time_reaches_the_network_through_the_graph(paper, knowledge):
    assert {dish: food(paper, f"I want {dish}", knowledge) for dish in UNSEEN} == UNSEEN
    belief = track_dialog(paper, ["Hello", "I want zorp now"], knowledge)[-1].beliefs[0]
    assert (belief.evidence.turn, belief.evidence.words) == (1, "zorp")
    bow = train_tracker("bow", CORPUS, knowledge, epochs=20)
    assert len({food(bow, f"I want {dish}", knowledge) for dish in UNSEEN}) == 1


def test_the_model_holds_the_graph_of_its_training_words(paper, knowledge):
    (alone,), (helped,) = (
        track_dialog(paper, ["I want gomzi"], k) for k in (Knowledge.from_env(), knowledge)
    )
    assert alone.beliefs == helped.beliefs != ()


def test_edits_hold_for_their_own_dialog(paper, knowledge):
    cut = frozenset({frozenset({QIDS["zorp"], LANDS["vorish"]})})
    for edits in (Edits(cuts=cut), Edits(senses={"zorp": ""}), Edits(graph=False)):
        assert food(paper, "I want zorp", knowledge, edits=edits) == food(paper, "I want it", knowledge)
        assert food(paper, "I want kelmic", knowledge, edits=edits) == "kelmic"
    assert food(paper, "I want it", knowledge) != food(paper, "I want zorp", knowledge) == "vorish"


def test_lambda_and_gamma_are_those_of_training(paper, knowledge):
    turns = CORPUS.split("test")[0].turns
    assert track_dialog(paper, turns, knowledge, Tuning(0, 0)) == track_dialog(paper, turns, knowledge)


def test_hypotheses_count_by_their_probability(paper, knowledge):
    heard = Turn(
        "gomzi", hypotheses=(("gomzi", 0.2), *((f"pirro {x}", 0.2) for x in ("yes", "ok", "then", "too")))
    )
    assert food(paper, heard, knowledge) == "dashan"


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_features_are_a_solve_on_the_training_graph_with_the_patch_and_edits(preset, knowledge):
    options = Options(preset, smoothing=2, scaled=False)
    dataset = Dataset(CORPUS, knowledge, options, silent, spare_dev=True)
    features = make_features("paper", dataset, options, seed=0)
    cut = frozenset({QIDS["gomzi"], LANDS["kelmic"]})
    for word, edits, removed in [
        ("quimble", Edits(), ()),
        ("gomzi", Edits(), ()),
        ("unheardof", Edits(), ()),
        ("quimble", Edits(cuts=frozenset({cut})), cut),
        ("gomzi", Edits(senses={"gomzi": ""}), ("word:gomzi", QIDS["gomzi"])),
    ]:
        (term,) = linked_terms(Linker(knowledge, CORPUS.ontology, find_preset(preset), edits).read(word))
        graph = with_patches(dataset.graph, [[term]])
        adjacency = graph.adjacency(weighted=preset == "default").tolil()
        ends = [graph.index[node] for node in removed]
        for one, other in zip(ends, ends[::-1], strict=True):
            adjacency[one, other] = 0
        expected = propagate(adjacency.tocsr(), np.eye(1, len(graph), graph.index[term.key])[0], 2)
        size = len(features.graph.nodes)
        np.testing.assert_allclose(features.on_nodes([term], edits)[:, 0], expected[:size], atol=1e-8)


@pytest.mark.parametrize("scaled", [True, False])
def test_inputs_keep_the_dot_products_of_dense_features(scaled, knowledge):
    options = Options(smoothing=3, discount=0.5, speakers_apart=False, scaled=scaled)
    dataset = Dataset(CORPUS, knowledge, options, silent, spare_dev=True)
    features = make_features("paper", dataset, options, seed=0)
    linker, nodes, dense = Linker(knowledge, CORPUS.ontology), list(features.graph.nodes), []
    words = [nodes.index(word) for word in dataset.vocabulary]
    units = np.zeros((len(nodes), len(words)))
    units[words, range(len(words))] = 1
    scale = np.ones(len(nodes))
    degrees = 1 + 3 * features.graph.adjacency.sum(axis=1) if scaled else np.ones(len(nodes))
    if scaled:
        scale[words] = 1 / np.linalg.norm(propagate(features.graph.adjacency, units, 3).T * degrees, axis=1)
    for dialog in CORPUS.split("train")[:8]:
        y = np.zeros(len(nodes))
        for turn, scored in zip(dialog.turns, dialog.scored, strict=True):
            said = np.isin(nodes, [mention.node for mention in linker.read(turn.text).mentions])
            y = remember(y, said * scale, 0.5)
            dense += [degrees * propagate(features.graph.adjacency, y, 3)] if scored else []
    ((coordinates,), _), (y,) = make_inputs(dataset, features, silent), dataset.train.y(0.5)
    ours, dense = y[: len(dense)] @ coordinates, np.array(dense)
    assert ours.shape[1] == len(words) < len(nodes) / 10
    np.testing.assert_allclose(ours @ ours.T, dense @ dense.T, atol=2e-4)


def with_spellings(corpus):
    """Any listed spelling is right, and one gold value is not in the ontology."""

    def relabel(dialog):
        extra = {"price": ("cheap",)} if dialog.id.endswith("7") else {}
        frames = (
            label and {slot: ("?", *v, "french") for slot, v in label.frame.items()}
            for label in dialog.labels
        )
        return replace(dialog, labels=tuple(None if f is None else Label(f | extra, True) for f in frames))

    return replace(corpus, splits={name: tuple(map(relabel, split)) for name, split in corpus.splits.items()})


@pytest.mark.parametrize(("name", "source"), [("paper", "spellings"), ("bow-w2v", "toy"), ("bow", "sample")])
def test_dev_scores_of_training_are_those_of_tracking(name, source, knowledge):
    corpus = (
        load_corpus(source) if source == "sample" else CORPUS if source == "toy" else with_spellings(CORPUS)
    )
    tracker = train_tracker(name, corpus, knowledge, epochs=4, discount=0.8, rate=0.01)
    promised, dev = threshold_scores(tracker), corpus.split("dev")
    for threshold in (0.1, 0.4):
        states = [
            track_dialog(tracker, dialog.turns, knowledge, Tuning(threshold=threshold)) for dialog in dev
        ]
        assert score(dev, [[state.frame for state in row] for row in states]) == promised[threshold]
    assert promised[tracker.threshold].schedule1.f1 == max(s.schedule1.f1 for s in promised.values()) > 0


def test_inputs_too_large_to_hold_give_the_same_model(knowledge, monkeypatch):
    whole = train_tracker("bow", CORPUS, knowledge, epochs=2)
    monkeypatch.setattr("kgdst.trackers.network.training._HELD_WHOLE", 0)
    np.testing.assert_array_equal(
        train_tracker("bow", CORPUS, knowledge, epochs=2).layers[0], whole.layers[0]
    )


def relabelled(change, ontology=CORPUS.ontology):
    def relabel(dialog):
        return replace(dialog, labels=tuple(label and Label(change(label.frame)) for label in dialog.labels))

    splits = {name: tuple(map(relabel, split)) for name, split in CORPUS.splits.items()}
    return replace(CORPUS, ontology=ontology, splits=splits)


def test_only_a_slot_that_holds_several_values_gets_several(knowledge):
    corpus = relabelled(dict, replace(CORPUS.ontology, several=frozenset({"area"})))
    tracker = train_tracker("bow", corpus, knowledge, epochs=1)
    (state,) = track_dialog(tracker, ["gomzi"], knowledge, Tuning(threshold=0))
    assert {slot: len(values) for slot, values in state.frame.items()} == {"food": 1, "area": 2}


def test_a_listed_value_with_no_training_example_is_out_of_reach(paper, knowledge):
    french = relabelled(lambda frame: {"food": ("french",), "area": ("north",)})
    reach = evaluate(paper, french, "test", knowledge).out_of_reach
    assert 2 * reach.values == reach.gold_values > 0


def test_labels_teach_the_ontologys_value_however_they_spell_it(knowledge):
    corpus = relabelled(lambda frame: {slot: (values[0].upper(),) for slot, values in frame.items()})
    shouted, plain = (train_tracker("bow", source, knowledge, epochs=3) for source in (corpus, CORPUS))
    assert (shouted.outputs.triples, shouted.training) == (plain.outputs.triples, plain.training)


def test_a_model_trained_without_the_graph_tracks_as_it_was_scored(knowledge):
    tracker = train_tracker("paper", CORPUS, knowledge, graph=False, epochs=4, rate=0.01)
    assert not set(QIDS.values()) & set(tracker.features.graph.nodes)
    dev, off = CORPUS.split("dev"), Edits(graph=False)
    frames = [[state.frame for state in track_dialog(tracker, d.turns, knowledge, edits=off)] for d in dev]
    assert score(dev, frames) == threshold_scores(tracker)[tracker.threshold]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("paper", {"threshold": 20}, "τ is 20. Give a number from 0 to 1."),
        ("bow", {"hiden": 8}, 'no option "hiden"'),
        ("bow", {"vectors": __file__}, '"bow" uses no word vectors'),
        ("bow-w2v", {"vectors": "nowhere.txt"}, "nowhere.txt: there is no such file"),
        ("bow-w2v", {"vectors": __file__}, "this is not in word2vec's text or binary"),
    ],
)
def test_bad_options_are_refused_before_any_work(name, options, message, knowledge):
    steps = []
    with pytest.raises(InputError, match=message):
        check_training(name, None, **options)
    for work in (partial(train_tracker, name), partial(run_grid, tracker=name)):
        with pytest.raises(InputError, match=message):
            work(CORPUS, knowledge, report=steps.append, **options)
    assert steps == []


def test_without_dev_labels_a_part_of_train_stands_in():
    unlabelled = tuple(replace(dialog, labels=(None,) * len(dialog.turns)) for dialog in CORPUS.split("dev"))
    train, dev = training_splits(replace(CORPUS, splits={**CORPUS.splits, "dev": unlabelled}))
    assert (len(train), len(dev)) == (102, 18)
    assert sorted(dialog.id for dialog in train + dev) == sorted(
        dialog.id for dialog in CORPUS.split("train")
    )


def test_dev_is_spared_when_it_is_all_there_is_to_report_on():
    whole = CORPUS.split("train"), CORPUS.split("dev")
    no_test = replace(CORPUS, splits={"train": whole[0], "dev": whole[1]})
    assert training_splits(CORPUS) == training_splits(no_test, spare_dev=False) == whole
    assert set(map(id, training_splits(no_test).dev)) < set(map(id, whole[0]))


@pytest.mark.parametrize(
    ("turn", "frame", "count", "message"),
    [
        ("north", {"area": ("north",)}, 1, "needs a labelled dialog in train, and another"),
        ("north", {"area": ("east",)}, 3, "no training turn has a value of the ontology"),
        ("yes", {"area": ("north",)}, 3, "the training turns have no content words"),
    ],
)
def test_a_corpus_with_nothing_to_learn_is_refused(turn, frame, count, message):
    dialogs = tuple(Dialog(str(i), (Turn(turn),), (True,), (Label(frame),)) for i in range(count))
    with pytest.raises(InputError, match=message):
        check_training("paper", replace(CORPUS, splits={"train": dialogs}))


def test_an_endless_dialog_is_refused(knowledge):
    endless = Dialog(
        "1", (Turn("north"),) * 10_001, (True,) * 10_001, (Label({"area": ("north",)}),) * 10_001
    )
    with pytest.raises(InputError, match="up to 10,001 turns on one topic"):
        train_tracker("bow", replace(CORPUS, splits={**CORPUS.splits, "train": (endless,)}), knowledge)


@pytest.mark.parametrize("name", ["paper", "bow", "bow-w2v"])
def test_one_word_and_a_silent_system_are_enough(name, knowledge):
    dialogs = tuple(Dialog(i, (Turn("north"),), (True,), (Label({"area": ("north",)}),)) for i in "ab")
    tracker = train_tracker(name, replace(CORPUS, splits={"train": dialogs}), knowledge, epochs=2)
    assert track_dialog(tracker, ["system: south?", "north"], knowledge)[-1].frame == {"area": ("north",)}


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_a_file_of_vectors_carries_over_to_new_words(suffix, knowledge, tmp_path):
    from gensim.models import KeyedVectors

    origins = {dish: land for land, listed in DISHES.items() for dish in listed} | UNSEEN
    vectors, path = KeyedVectors(3), tmp_path / f"vectors{suffix}"
    vectors.add_vectors(
        [w.title() for w in origins], [[land == x for x in LANDS] for land in origins.values()]
    )
    vectors.save_word2vec_format(str(path), binary=suffix == ".bin")
    tracker = train_tracker("bow-w2v", CORPUS, knowledge, vectors=path, epochs=20)
    path.unlink()
    assert {dish: food(tracker, dish, knowledge) for dish in UNSEEN} == UNSEEN


@pytest.mark.realdata
def test_the_paper_tracker_on_woz(shared, online):
    corpus, knowledge = load_corpus(shared / "data" / "woz"), Knowledge.from_env(strict=True)
    corpus = replace(corpus, ontology=replace(corpus.ontology, starter=True, aliases_from=("woz-aliases",)))
    scores = evaluate(train_tracker("paper", corpus, knowledge), corpus, "test", knowledge).scores.schedule1
    assert scores.f1 >= 0.890 - 0.015  # docs/results.md's, less what a seed can change
    assert scores.accuracy >= 0.672 - 0.02
