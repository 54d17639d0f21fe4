"""The experiment behind the Train page, and the page itself without a browser."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import corpus_files as made
import pytest
from streamlit.testing.v1 import AppTest
from train_corpus import MARKDOWN, write_corpus

import kgdst
from kgdst.corpora import table_template
from kgdst.corpora.choice import CorpusChoice
from kgdst.dialog import Corpus, Dialog, Label, Progress, Turn
from kgdst.evaluation import published
from kgdst.evaluation.coverage import graph_coverage
from kgdst.evaluation.mistakes import clearest_gain, list_cases
from kgdst.jobs import queue
from kgdst.jobs.results import Experiment, ExperimentResults, grid_csv, scores_csv
from kgdst.jobs.store import RunStore
from kgdst.jobs.worker import execute
from kgdst.ontology import Ontology
from kgdst.trackers.model_file import load_model
from kgdst.trackers.network.options import RECIPES
from kgdst.ui import corpus_picker
from kgdst.ui.train.models import available_models
from kgdst.wikidata.client import SparqlError
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.service import Service

ROOT = Path(__file__).parents[2]
TABS = ("Scores", "The paper's tables", "Errors", "Curves", "Coverage", "Compare runs", "Export")


def run_experiment(home, experiment):
    runs = RunStore(home)
    run = runs.add("owner", "train", MARKDOWN, experiment)
    runs.claim(run)
    execute(runs, run)
    return ExperimentResults(runs, runs.get(run.id))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    options = {name: {"epochs": 3} for name in ("ranker", "paper", "bow")}
    experiment = Experiment(write_corpus(folder / "trips.csv"), (*options, "fuzzy"), 1, True, options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGDST_HOME", str(folder))
        patch.setenv("KGDST_OFFLINE", "1")
        results = run_experiment(folder, experiment)
    assert (results.run.state, results.run.message) == ("done", "")
    return results


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(queue, "_dispatch", lambda *_: None)  # runs stay in the queue
    return AppTest.from_file(ROOT / "pages" / "train.py", default_timeout=90)


def button(app, label):
    return next(button for button in app.button if button.label.startswith(label))


def shown_as_markdown(app):
    texts = [
        e.value for kind in ("markdown", "caption", "info", "warning", "subheader") for e in app.get(kind)
    ]
    return "\n".join([*texts, *(table.value.to_csv() for table in app.table), *(b.label for b in app.button)])


@pytest.mark.parametrize("tracker", ["ranker", "paper", "bow"])
def test_the_command_line_gives_a_runs_scores_from_its_model(trained, cli, tracker):
    path = trained.experiment.corpus.path
    printed = json.loads(
        cli("evaluate", path, "--model", trained.model(tracker), "--split", "test", "--json").out
    )
    assert {key: printed[key] for key in ("schedule1", "schedule2")} == trained.trackers[
        tracker
    ].scores.as_dict()
    assert [epoch["epoch"] for epoch in trained.curves[tracker]] == [1, 2, 3]


def test_paper_takes_the_grids_best_setting(trained):
    options, best = load_model(trained.model("paper")).options, trained.grids["paper"].best
    assert len(trained.grids["paper"].points) == 432
    assert (options.smoothing, options.discount, options.threshold) == (
        best.smoothing,
        best.discount,
        best.threshold,
    )


def test_exports_hold_the_scores_and_no_formula(trained):
    rows = list(csv.DictReader(io.StringIO(scores_csv([trained]))))
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    assert {(row["corpus"], row["split"], row["seed"]) for row in rows} == {("'=trips.csv", "test", "1")}
    whole = next(row for row in rows if row["tracker"] == "fuzzy")
    assert float(whole["f1_low"]) <= float(whole["f1"]) <= float(whole["f1_high"])
    assert (
        float(whole["f1"]) == json.loads(trained.as_json())["trackers"]["fuzzy"]["scores"]["schedule1"]["f1"]
    )
    assert len(grid_csv(trained.grids["paper"]).splitlines()) == 1 + 432 * 2


def test_a_test_split_without_labels_is_tracked_and_dev_is_scored(home, tmp_path):
    choice = write_corpus(tmp_path / "t.csv", unlabelled="test")
    results = run_experiment(home, Experiment(choice, ("bow",), options={"bow": {"epochs": 1}}))
    assert (results.setup.split, results.trackers["bow"].scores.schedule1.n) == ("dev", 8)
    assert results.grids["bow"].best.scores.schedule1.n < 8  # it chose on a part of train, not on dev
    assert len(results.tracks("test")["bow"].frames) == 4


def test_a_corpus_with_nothing_to_score_on_says_so(home, tmp_path):
    choice = write_corpus(tmp_path / "t.csv", ("train", "test"), unlabelled="test")
    assert "no labelled test or dev split" in run_experiment(home, Experiment(choice, ("bow",))).run.message


def test_coverage_tells_named_from_reached_from_missed():
    ontology = Ontology({"GOAL": {"food": ("thai", "japanese", "greek", "dontcare")}}, starter=True)
    said = {"thai": "Thai", "japanese": "sushi", "greek": "zzyzx", "dontcare": "zzyzx"}
    dialogs = tuple(Dialog(v, (Turn(text),), (True,), (Label({"food": (v,)}),)) for v, text in said.items())
    coverage = graph_coverage(Corpus("c", "table", ontology, {"train": dialogs}), Knowledge.from_env(True))
    assert coverage.values == {"Named": 1, "Reached through the graph": 1, "Not reached": 1}
    assert (coverage.unreached, coverage.unmatched) == ([("food=greek", 1)], [("zzyzx", 2)])
    assert (coverage.words["Ontology or starter graph"], coverage.words["Unresolved"]) == (2, 2)


def test_the_error_browser_agrees_with_the_scorer(trained):
    tracks = trained.tracks("test")
    cases = list_cases(trained.dialogs["test"], {name: track.frames for name, track in tracks.items()})
    for name, result in trained.trackers.items():
        right = [not case.faulty_slots(name) for case in cases]
        assert sum(right) / len(right) == result.scores.schedule1.accuracy


def test_another_spelling_is_no_mistake_and_table_8_picks_a_gain():
    label = Label({"time": ("5 pm", "17:00")}, alternatives=True)
    dialog = Dialog("1", (Turn("at five"),), (True,), (label,))
    (case,) = list_cases([dialog], {"paper": [[{"time": ("17:00",)}]], "fuzzy": [[{"time": ("5",)}]]})
    assert (case.missed("paper"), case.extra("paper")) == ({}, {})
    assert (case.missed("fuzzy"), case.extra("fuzzy")) == ({"time": ("5 pm",)}, {"time": ("5",)})
    assert (clearest_gain([case], "paper", "fuzzy"), clearest_gain([case], "fuzzy", "paper")) == (case, None)


def test_published_f_follows_from_precision_and_recall():
    for rows in published.COMPARISON.values():
        for _, precision, recall, f1 in rows.values():
            assert 2 * precision * recall / (precision + recall) == pytest.approx(f1, abs=0.0025)


def test_every_tab_draws_and_shows_no_users_text_as_markdown(trained, app, monkeypatch):
    monkeypatch.setenv("KGDST_HOME", str(trained.store.home))
    seen = {}
    for tab in TABS:
        app.session_state["train-tab"] = tab
        app.run()
        assert not app.exception
        seen[tab] = shown_as_markdown(app)
        assert "x.png" not in seen[tab]
        assert "words are unresolved" in seen[tab]
    assert f"{trained.trackers['fuzzy'].scores.schedule1.f1:.3f} (" in seen["Scores"]
    for name in [*(f"Table {n}." for n in range(2, 11)), *(f"Figure {n}." for n in range(4, 8)), "0.5786"]:
        assert name in seen["The paper's tables"]


def test_a_run_on_sgd_shows_its_official_figures(home, app, tmp_path):
    choice = CorpusChoice("ferries", str(made.write(tmp_path / "sgd", made.sgd())))
    unseen = run_experiment(home, Experiment(choice, ("fuzzy",))).trackers["fuzzy"].sgd.unseen
    assert unseen == kgdst.evaluate(choice.path, "fuzzy", "dev").sgd.unseen
    row = app.run().table[-1].value.loc["fuzzy"]
    assert (row["SGD, unseen services"], row["Out of reach"]) == (f"{unseen.joint:.3f}", "3 of 10 (30.0%)")


def test_runs_of_format_1_still_open(home, app):
    (home / "runs").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "fixtures" / "runs-1.sqlite", RunStore(home).path)
    for tab in TABS[:3]:
        app.session_state["train-tab"] = tab
        assert not app.run().exception
        assert not any('role="alert"' in html.proto.body for html in app.get("html"))
    assert "You know where" in app.dataframe[-1].value.to_csv()


def test_without_wikidata_a_run_stops_and_can_be_started_offline(home, app, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise SparqlError("broken", "no network")

    monkeypatch.setattr(Service, "ask", fail)
    monkeypatch.setenv("KGDST_ENDPOINT", "http://127.0.0.1/never-asked")
    monkeypatch.delenv("KGDST_OFFLINE")
    failed = run_experiment(home, Experiment(write_corpus(tmp_path / "t.csv"), ("fuzzy",)))
    assert failed.run.message.startswith("Wikidata did not answer")
    button(app.run(), "Start it offline").click().run()
    again = run_experiment(home, RunStore(home).active()[0].request_as(Experiment))
    assert (again.run.state, again.setup.knowledge) == ("done", "the cache alone, offline")


def test_one_click_queues_the_sample_and_cancel_stops_it(home, app):
    button(app.run(), "Train").click().run()
    (run,) = RunStore(home).active()
    assert run.request_as(Experiment).corpus.is_sample
    button(app, "Stop run 1").click().run()
    assert "Run 1 was cancelled" in app.info[0].value
    button(app, "Delete run 1").click().run()
    assert RunStore(home).owned_by("owner") == []


def test_starting_again_is_checked_like_the_form(home, app, tmp_path):
    run_experiment(home, Experiment(CorpusChoice("gone.csv", str(tmp_path / "gone.csv")), ("fuzzy",)))
    button(app.run(), "Start it again").click().run()
    assert RunStore(home).active() == []
    assert sum("gone.csv: No such file" in html.proto.body for html in app.get("html")) == 2


def test_a_partly_labelled_test_split_is_scored_and_exports_say_what_was_missing(home, tmp_path):
    table = Path(write_corpus(tmp_path / "t.csv").path)
    table.write_text(table.read_text() + f"15,user,Never mind,?,test,{MARKDOWN}\n")
    results = run_experiment(home, Experiment(CorpusChoice("t.csv", str(table)), ("fuzzy",)))
    result = results.trackers["fuzzy"]
    assert (results.setup.split, result.scores.schedule1.n, result.unlabelled) == ("test", 8, 1)
    row = next(csv.DictReader(io.StringIO(scores_csv([results]))))
    assert int(row["unresolved_words"]) == results.coverage.unresolved > 0


def test_settings_reach_the_trackers_that_have_them(home, app):
    app.run().number_input("train-smoothing").set_value(3.0)
    app.number_input("train-epochs").set_value(7)
    button(app, "Train").click().run()
    options = RunStore(home).active()[0].request_as(Experiment).options
    assert (options["paper"], options["bow"]) == ({"epochs": 7, "smoothing": 3.0}, {"epochs": 7})


def test_every_recipe_is_offered(app):
    assert len(app.run().selectbox("train-recipe").options) == len(RECIPES)


def test_a_bad_upload_is_explained_and_a_good_one_is_chosen(home, app, tmp_path):
    app.run().selectbox("train-corpus").select("Upload your own…").run()
    app.file_uploader[0].upload("bad.csv", b"dialog,speaker,text,state\n1,user,hi,food thai\n").run()
    assert any("bad.csv, row 2" in html.proto.body for html in app.get("html"))
    assert list(home.rglob("bad.csv")) == []
    assert button(app, "Train").disabled
    app.file_uploader[0].upload("good.csv", Path(write_corpus(tmp_path / "t.csv").path).read_bytes()).run()
    button(app, "Train").click().run()
    assert len(RunStore(home).active()[0].request_as(Experiment).corpus.load().split("train")) == 8


def test_a_table_is_uploaded_with_its_yaml_ontology(home, app, tmp_path):
    app.run().selectbox("train-corpus").select("Upload your own…").run()
    app.checkbox("train-corpus-paired").check().run()
    app.file_uploader[0].upload("t.csv", table_template().encode()).run()
    assert button(app, "Train").disabled  # it waits for the second file
    app.file_uploader[1].upload("menu.yml", b"slots:\n  food: {type: txet}").run()
    assert any("ontology.yml, line 2, slot food" in html.proto.body for html in app.get("html"))
    app.file_uploader[1].upload("menu.yaml", b"slots:\n  food: text\n  area: [north, south, east]").run()
    button(app, "Train").click().run()
    ontology = RunStore(home).active()[0].request_as(Experiment).corpus.load().ontology
    assert (ontology.spec("food").type, ontology.topics["GOAL"]["area"]) == (
        "text",
        ("north", "south", "east"),
    )


def test_a_corpus_is_downloaded_on_request_and_then_read(home, app, monkeypatch):
    def download(name, report):
        report(Progress("Downloading", 1, 2))
        (home / "corpora" / name).mkdir(parents=True)
        write_corpus(home / "corpora" / name / "dialogs.csv")

    monkeypatch.setattr(corpus_picker, "download_corpus", download)
    app.run().selectbox("train-corpus").select("woz").run()
    assert button(app, "Train").disabled
    button(app, "Download WOZ").click().run()
    assert not button(app, "Train").disabled


def test_a_shared_server_offers_no_path_and_no_download(app, monkeypatch):
    assert len(app.run().selectbox("train-corpus").options) == 6
    monkeypatch.setenv("KGDST_SHARED", "1")
    assert app.run().selectbox("train-corpus").options == ["Sample: Singapore tours", "Upload your own…"]
    assert not app.text_input


def test_models_come_newest_ranker_first_and_only_to_their_owner(home, monkeypatch):
    for name in (
        "runs/owner/9-a/ranker.woz",
        "runs/owner/10-b/ranker.my.csv",
        "runs/owner/11-c/bow.woz",
        "models/class",
    ):
        (home / name).parent.mkdir(parents=True)
        (home / f"{name}.kgdst").touch()
    titles = ["ranker on my.csv (run 10)", "ranker on woz (run 9)", "class.kgdst", "bow on woz (run 11)"]
    assert list(available_models()) == titles
    monkeypatch.setenv("KGDST_SHARED", "1")
    assert list(available_models()) == ["class.kgdst"]


def test_listing_models_loads_nothing_heavy():
    code = (
        "import sys; from kgdst.ui.train.models import available_models; available_models(); "
        "print({'pandas', 'altair', 'torch'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
