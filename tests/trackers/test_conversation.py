"""What a model records beside its weights, and how `Conversation` honours it."""

import json
import random

import pytest
from toy_corpus import knowledge_of_dishes, toy_corpus

from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.evaluation.evaluate import evaluate
from kgdst.ontology import Ontology
from kgdst.trackers import train_tracker
from kgdst.trackers.conversation import Conversation, track_dialog
from kgdst.trackers.model_file import load_model, save_model

# Both topics have the same values, and the graph knows neither name, so only training can tell them apart.
DESKS = Ontology({topic: {"colour": ("teal", "mauve")} for topic in ("DESK_A", "DESK_B")})
REQUESTS = {
    "DESK_A": ("My {} printer is jammed", "The {} scanner has broken down", "Please repair the {} printer"),
    "DESK_B": ("I'd like a refund for the {} one", "The invoice says {}", "Refund my {} order, please"),
}


def ticket(number):
    draw = random.Random(number)
    topic, colour = draw.choice(list(REQUESTS)), draw.choice(["teal", "mauve"])
    texts = draw.choice(REQUESTS[topic]).format(colour), "Thanks, that is all for today"
    turns = tuple(Turn(text, topic=topic) for text in texts)
    return Dialog(str(number), turns, (True, True), (Label({"colour": (colour,)}),) * 2)


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return knowledge_of_dishes(tmp_path_factory.mktemp("home"))


@pytest.mark.parametrize("name", ["ranker", "paper", "bow"])
def test_a_model_finds_the_topics_that_it_was_trained_on(name, knowledge, cli, tmp_path):
    corpus = Corpus("tickets", "table", DESKS, {"train": tuple(map(ticket, range(60)))})
    save_model(train_tracker(name, corpus, knowledge), tmp_path / "model")
    dialog = {
        "Hello": (None, {}),
        "My teal printer is jammed": ("DESK_A", {"colour": ["teal"]}),
        "Thanks, that is all for today": ("DESK_A", {"colour": ["teal"]}),
        "Can mauve orders get refunds?": ("DESK_B", {"colour": ["mauve"]}),
    }
    printed = cli("track", "--model", tmp_path / "model", stdin="\n".join(dialog)).out.splitlines()
    assert [(line["topic"], line["frame"]) for line in map(json.loads, printed)] == list(dialog.values())


@pytest.mark.parametrize("name", ["ranker", "paper"])
def test_a_model_trained_without_the_graph_runs_without_it(name, knowledge, tmp_path):
    corpus = toy_corpus()
    save_model(train_tracker(name, corpus, knowledge, graph=False, epochs=12), tmp_path / "model")
    model = load_model(tmp_path / "model")
    conversation = Conversation(model, knowledge)
    conversation.say("I want zorp")
    assert conversation.graph.scores.graph.edges == []
    assert track_dialog(model, ["I want gomzi"], knowledge)[0].frame == {"food": ("kelmic",)}
    assert evaluate(model, corpus, "test", knowledge).scores.schedule1.f1 > 0.8
