import json
from dataclasses import replace

import corpus_files as made
import pytest

import kgdst
from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.evaluation.metrics import score
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker

HEADER = "dialog,speaker,text,state,split\n"
DISHES = ("Satay", "congee", "Laksa")


def one_turn(text, frame, name="1", topic="EAT"):
    return Dialog(name, (Turn(text, topic=topic),), (True,), (Label(frame),))


def overall(csv):
    return [float(line.split(", ")[-1]) for line in csv.splitlines()[1:5]]


@pytest.mark.parametrize(
    ("gold", "said", "right"),
    [
        ("Thai", "thai", True),
        ("bed & breakfast", "bed and breakfast", True),
        ("O+", "O-", False),
        ("C++", "C", False),
        ("C#", "C", False),
        ("-5", "5", False),
    ],
)
@pytest.mark.parametrize("alternatives", [False, True])
def test_the_scorer_knows_what_one_value_is(gold, said, right, alternatives):
    label = Label({"a": ("other",) * alternatives + (gold,)}, alternatives)
    assert score([replace(one_turn("", {}), labels=(label,))], [[{"a": (said,)}]]).schedule1.f1 == right


def test_a_tracker_may_spell_topics_slots_and_values_its_own_way():
    tracker = build_tracker("fuzzy", Ontology({"eat": {"food": ("thai",)}, "go": {"by": ("bus",)}}))
    dialogs = (one_turn("thai please", {"Food": ("Thai",)}),)
    corpus = Corpus("c", "table", Ontology({"EAT": {"Food": ("Thai",)}}), {"test": dialogs})
    result = kgdst.evaluate(corpus, tracker)
    assert result.scores.schedule1.accuracy == result.official.schedule1.accuracy == 1


@pytest.mark.parametrize(
    "order",
    [sorted, lambda said: sorted(said, key=str.lower), lambda said: sorted(said, key=DISHES.index), list],
    ids=["by code point", "by alphabet", "as listed", "as said"],
)
def test_a_track_lists_values_in_the_order_of_the_training_labels(order):
    def dialog(*said):
        return one_turn(" and ".join(said), {"DISH": tuple(order(said))})

    ontology = Ontology({"EAT": {"DISH": DISHES}}, several=frozenset({"DISH"}), both_speakers=True)
    train, test = dialog("congee", "Satay", "Laksa"), dialog("Laksa", "congee", "Satay")
    corpus = Corpus("c", "dstc4", ontology, {"train": (train,), "test": (test,)})
    result = kgdst.evaluate(corpus, "fuzzy")
    assert result.track.frames == [[test.labels[0].frame]]
    assert result.official == result.scores

    reversed_gold = replace(test, labels=(Label({"DISH": test.labels[0].frame["DISH"][::-1]}),))
    other = kgdst.evaluate(replace(corpus, splits={"train": (train,), "test": (reversed_gold,) * 3}), "fuzzy")
    assert other.track.frames[0] == result.track.frames[0]
    assert (other.official.schedule1.accuracy, other.scores.schedule1.accuracy) == (0, 1)


def test_the_official_figure_is_that_of_the_official_csv(cli, tmp_path):
    common = ("sample", "--split", "test", "--trackfile", tmp_path / "track.json")
    found = json.loads(cli("evaluate", *common, "--tracker", "zero-shot", "--json").out)
    assert found["official"] == {schedule: found[schedule] for schedule in ("schedule1", "schedule2")}
    scored = cli("score", *common)
    assert overall(scored.out) == pytest.approx(list(found["schedule1"].values())[:4], abs=1e-7)
    assert scored.err == ""


def test_a_track_file_in_other_spellings(cli, tmp_path):
    corpus, track = made.write(tmp_path / "c", made.dstc4()), tmp_path / "track.json"
    session = made.dstc4()["data/02/label.json"]
    perfect = json.dumps({"dataset": "d", "wall_time": 1, "sessions": [session]})

    def scored(text):
        track.write_text(text)
        return cli("score", corpus, "--split", "test", "--trackfile", track)

    assert overall(scored(perfect).out) == [1] * 4 and scored(perfect).err == ""
    for text in (perfect.lower(), perfect.replace("PLACE", "PL ACE")):
        assert scored(text).out == scored(perfect).out
        assert "Read in the corpus's spelling: " in scored(text).err
    unknown = scored(perfect.replace("PLACE", "SPOT").replace("Laksa", "Pho"))
    assert "no such slot: 'SPOT'." in unknown.err and "no such value: 'DISH=Pho'." in unknown.err


def test_the_official_scorer_goes_by_a_label_files_own_spelling(cli, tmp_path):
    files = made.dstc4()
    files["data/02/label.json"] = json.dumps(files["data/02/label.json"]).replace("Satay", "satay")
    corpus = load_corpus(made.write(tmp_path / "c", files))
    assert corpus.split("test")[0].labels[1].frame == {"DISH": ("Satay", "Laksa")}
    result = kgdst.evaluate(corpus, "fuzzy")
    assert (result.scores.schedule1.precision, result.official.schedule1.precision) == (1, 1 / 3)


@pytest.mark.parametrize("indices", [[1, 2, 3, 4], [10, 30, 20, 45]])
def test_a_track_file_keeps_the_logs_numbers(indices, cli, tmp_path):
    files, track = made.dstc4(), tmp_path / "track.json"
    common = (tmp_path / "c", "--split", "test", "--trackfile", track)

    def scored():
        made.write(tmp_path / "c", files)
        cli("evaluate", *common, "--tracker", "fuzzy")
        return overall(cli("score", *common).out)

    plain = scored()
    for name in ("log", "label"):
        for utterance, index in zip(files[f"data/02/{name}.json"]["utterances"], indices, strict=True):
            utterance["utter_index"] = index
    assert scored() == plain
    assert [u["utter_index"] for u in json.loads(track.read_text())["sessions"][0]["utterances"]] == indices


def test_a_turn_without_a_label_costs_only_itself(cli, tmp_path):
    rows = "1,user,thai,food=thai,train\n2,user,thai,food=thai,test\n2,user,um,?,test\n3,user,um,?,test\n"
    command = (
        "evaluate",
        made.write(tmp_path, {"t.csv": HEADER + rows}),
        "--tracker",
        "fuzzy",
        "--split",
        "test",
    )
    found = json.loads(cli(*command, "--json").out)
    assert (found["schedule1"]["n"], found["schedule1"]["accuracy"], found["unlabelled_turns"]) == (1, 1, 2)
    assert found["intervals"]["schedule1"]["accuracy"] == [1, 1]
    assert "Turns that have no label, and are left out: 2." in cli(*command).out


@pytest.mark.parametrize(("name", "given"), [("dstc4", True), ("table", False)])
def test_scores_say_when_the_gold_topic_was_given(name, given, cli, tmp_path):
    command = (
        "evaluate",
        made.write(tmp_path, made.FORMATS[name]()),
        "--tracker",
        "fuzzy",
        "--split",
        "test",
    )
    assert json.loads(cli(*command, "--json").out)["gold_topic"] is given
    assert ("was given each turn's gold topic" in cli(*command).out) is given


@pytest.fixture
def evaluated(cli, tmp_path):
    def run(tracker, name="table"):
        corpus = name if name == "sample" else made.write(tmp_path / name, made.FORMATS[name]())
        found = cli("evaluate", corpus, "--tracker", tracker, "--split", "test", "--json")
        return json.loads(found.out), found.err

    return run


def test_offline_scores_record_what_was_missing(evaluated):
    found, said = evaluated("zero-shot")
    assert found["knowledge"] == {"endpoint": None, "offline": True, "graph": True}
    assert "lao" in found["unresolved"] and "will be sent" not in said
    found, _ = evaluated("fuzzy")
    assert (found["knowledge"]["graph"], found["unresolved"]) == (False, [])


def test_a_model_without_the_graph_looks_nothing_up(service, cli, tmp_path):
    table = made.write(tmp_path, made.table()) / "trips.csv"
    kgdst.save_model(kgdst.train(table, graph=False, epochs=1), tmp_path / "model")
    asked = len(service.queries)
    found = cli("evaluate", table, "--model", tmp_path / "model", "--split", "test", "--json")
    assert json.loads(found.out)["knowledge"] == {"endpoint": None, "offline": False, "graph": False}
    assert (found.err, len(service.queries)) == ("", asked)


def test_online_scores_record_the_endpoint(evaluated, service):
    found, said = evaluated("zero-shot")
    host = service.url.split("/")[2]
    assert (found["knowledge"], found["unresolved"]) == (
        {"endpoint": host, "offline": False, "graph": True},
        [],
    )
    assert said == (
        f"The words and short phrases of table will be sent to {host}, to be looked up. "
        "To keep them on this machine, set KGDST_OFFLINE=1.\n"
    )
    assert (
        evaluated("fuzzy")[1] == evaluated("zero-shot", "woz")[1] == evaluated("zero-shot", "sample")[1] == ""
    )


@pytest.mark.parametrize(
    "command",
    [
        ("train", "--out", "m.kgdst"),
        ("evaluate", "--tracker", "zero-shot", "--split", "test"),
        ("grid",),
        ("cache", "warm"),
    ],
)
def test_the_user_is_told_before_the_first_look_up(command, cli, service, tmp_path, monkeypatch):
    def stop(*arguments, **options):
        raise kgdst.KgdstError("Looking up.")

    monkeypatch.chdir(made.write(tmp_path, made.table()))
    monkeypatch.setattr(kgdst.Knowledge, "look_up", stop)
    told, stopped = cli(*command, "trips.csv").err.splitlines()
    assert told.startswith("The words and short phrases of trips.csv will be sent to 127.0.0.1")
    assert stopped == "Looking up."
