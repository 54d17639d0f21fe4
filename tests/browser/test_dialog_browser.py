"""The Dialog page in a real browser."""

import json
import re
import shutil
import threading
from dataclasses import replace
from unittest.mock import ANY
from urllib.parse import parse_qs, urlsplit

import networkx
import pytest
from conftest import ROOT, running_app
from dialog_page import DialogPage
from mock_wikidata import FAULTS, HOSTILE, RESULTS, mock_service, reply
from playwright.sync_api import expect

from kgdst import load_model, open_tracker, save_model, track, train
from kgdst.corpora import load_corpus
from kgdst.corpora.ontology import parse_ontology
from kgdst.jobs.store import RunStore

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    home = tmp_path_factory.mktemp("live")
    shutil.unpack_archive(ROOT / "tests/fixtures/runs-1.zip", home)
    runs = RunStore(home)
    for run in runs.owned_by("owner")[:-1]:  # the first is a finished run of `bow` and `fuzzy`
        runs.delete(run)
    with mock_service() as service, running_app(home, service.url) as url:
        service.app_url, service.home = url, home
        yield service


@pytest.mark.realdata
def test_singapore_and_malaysia_live_then_offline(page, extract_endpoint, home):
    turn = "I'd like to see Singapore and Malaysia"
    with mock_service(extract_endpoint) as proxy:
        with running_app(home, proxy.url) as url:
            dialog = DialogPage(page, url)
            assert proxy.queries == []
            dialog.say(turn)
            for node in ("Q334", "Q833", "Q48", "Q6256"):
                dialog.expect_drawn(node)
            expect(page.get_by_text("Still looking up")).to_have_count(0)
            expect(page.get_by_text("live", exact=False).first).to_be_visible()
            live_scores = dialog.scores()
            asked = len(proxy.queries)
            dialog.click_node("Q48")
            card = page.locator(".card-panel")
            for text in ("continent", "y = 0 ", "malaysia", "singapore"):
                expect(card).to_contain_text(text)
            expect(card.get_by_role("link")).to_have_attribute("href", "https://www.wikidata.org/wiki/Q48")
            dialog.say(turn)
            expect(page.get_by_text("cached").first).to_be_visible()
        with running_app(home) as url:
            dialog = DialogPage(page, url)
            dialog.say(turn)
            expect(page.get_by_text("offline").first).to_be_visible()
            assert dialog.scores() == live_scores
        assert len(proxy.queries) == asked


def test_talking_keeps_the_layout_and_zoom_and_fits_the_screen(page, app_url):
    dialog = DialogPage(page, app_url)
    dialog.say("I'd love some Thai food")
    dialog.expect_values("Thai cuisine")
    for part in (
        page.locator(".log-panel"),
        page.get_by_test_id("stChatInput"),
        dialog.graph,
        page.locator(".frame-panel"),
    ):
        expect(part).to_be_in_viewport(ratio=1)
    dialog.expect_drawn("word:thai food")
    dialog.graph.locator("canvas").hover()
    page.mouse.wheel(0, -100)
    page.wait_for_function("graph => graph.view.steered", arg=dialog.graph.element_handle())
    view = "({view: {network}}) => [network.getScale(), network.getPosition('word:thai food')]"
    before = dialog.graph.evaluate(view)
    dialog.press("Guide", role="radio")
    dialog.say("For lunch?")
    dialog.expect_drawn("word:lunch")
    expect(page.locator(".turn.system")).to_have_count(1)
    assert dialog.graph.evaluate(view) == before

    dialog.say("Not Thai, make it Indian")
    expect(page.locator(".value.removed .name")).to_have_text(["Thai cuisine"])
    expect(page.locator(".value.new .name")).to_have_text(["Indian cuisine"])
    page.locator(".said").first.click()
    dialog.expect_values("Thai cuisine")
    dialog.press("Undo")
    dialog.expect_values("Thai cuisine", "Lunch")
    dialog.press("Edit turn 1")
    page.get_by_role("textbox", name="Text").fill("I'd love some Korean food")
    page.get_by_role("button", name="Track again").click()
    expect(page.get_by_text("Turns 1-2: + CUISINE=Korean cuisine, - CUISINE=Thai cuisine")).to_be_visible()
    dialog.press("New sub-dialog")
    dialog.say("Laksa in Chinatown")
    dialog.expect_values("Laksa", "Chinatown")
    dialog.choose("Topic", "SHOPPING")
    dialog.expect_values("Chinatown")
    dialog.type("a " * 1200)
    expect(page.get_by_role("alert")).to_contain_text("the limit is 2,000")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("stChatInputTextArea")).to_have_value(re.compile("(a ){1199}a"))
    expect(page.locator(".turn")).to_have_count(3)


def test_explaining_comparing_and_cutting(page, app_url):
    dialog = DialogPage(page, app_url)
    dialog.say("Is there free entry at the zoo?")
    page.locator(".value", has_text="Fee").click()
    expect(page.locator(".why")).to_contain_text("free entry -(suggests)-> fee")
    dialog.expect_lit()
    dialog.choose("Compare with", "Graph off")
    dialog.expect_values("Zoo", side=1)
    dialog.idle()
    page.locator('.keys button[data-node="word:free entry"]').press("Enter")
    dialog.choose("Cut an edge", "free entry")
    expect(page.get_by_text("Turn 1: - INFO=Fee")).to_be_visible()
    dialog.press("Edges", role="tab")
    page.get_by_role("button", name="Undo my changes to the graph").click()
    dialog.expect_values("Fee", "Zoo")
    dialog.idle()
    page.get_by_role("slider", name="Threshold τ").press("End")
    expect(page.locator(".frame").first).not_to_contain_text("Fee")
    assert parse_qs(urlsplit(page.url).query) == {"compare": ["Graph off"], "tau": ["1"], "work": [ANY]}


def test_a_link_restores_settings_and_example_and_shares_turns_only_on_a_click(page, app_url):
    dialog = DialogPage(page, f"{app_url}/?example=From+A+to+B&lambda=2&tau=0.95")
    dialog.expect_values("Changi Airport", "East West Line", "Marina Bay Sands", "MRT", "Taxicab")
    dialog.say("Or a bus")
    assert "bus" not in page.url
    assert "example" not in page.url
    dialog.press("Save and share", role="tab")
    dialog.press("Make a link with my turns")
    dialog = DialogPage(page, page.locator("code").inner_text())
    expect(page.locator(".turn")).to_have_count(6)
    assert "Bus" in page.locator(".frame").inner_text()
    expect(page.get_by_role("slider", name="Spread λ")).to_have_value("2")
    dialog.reload()
    expect(page.locator(".turn")).to_have_count(6)
    expect(page.get_by_role("slider", name="Spread λ")).to_have_value("2")
    expect(page.get_by_role("slider", name="Threshold τ")).to_have_value("0.95")


def test_own_ontology_sense_labels_and_saved_dialog(page, live, tmp_path):
    dialog = DialogPage(page, live.app_url)
    dialog.press("Ontology and model", role="tab")
    expect(page.get_by_text("Track with your own ontology")).to_be_visible()
    (tmp_path / "own.json").write_text(
        json.dumps({"informable": {"food": ["zemblan", "=cmd()"], HOSTILE: ["north"]}})
    )
    page.locator("input[type=file]").first.set_input_files(tmp_path / "own.json")
    expect(page.get_by_role("button", name="Go back to the Singapore ontology")).to_be_visible()
    dialog.say("=something from Zembla in the north")
    dialog.expect_values("north", "zemblan")
    dialog.click_node("word:zembla")
    dialog.choose("Sense", "1974 film")
    dialog.expect_drawn("Q9000004")
    dialog.expect_values("north")

    dialog.press("Correct the frame", role="tab")
    dialog.choose("food", "=cmd()")
    page.keyboard.press("Escape")
    dialog.say("Thanks")
    table = dialog.download("Export as a training table").rename(tmp_path / "table.csv")
    assert "'=something" in table.read_text("utf-8-sig")
    (exported,) = [one for split in load_corpus(table).splits.values() for one in split]
    assert [label.frame for label in exported.labels] == [{"food": ("=cmd()",), HOSTILE: ("north",)}] * 2

    dialog.press("Save and share", role="tab")
    saved = dialog.download("Save dialog").rename(tmp_path / "saved.json")
    dialog = DialogPage(page, live.app_url)
    dialog.press("Save and share", role="tab")
    expect(page.get_by_text("Reopen a saved dialog")).to_be_visible()
    page.locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_text("Reopening it here changed no frame.")).to_be_visible()
    dialog.expect_values("north", "=cmd()")
    assert dialog.download("Save dialog").read_bytes() == saved.read_bytes()


def test_hostile_text_stays_text_on_the_page_and_in_exports(page, live, tmp_path):
    dialog = DialogPage(page, live.app_url)
    dialog.say(f"{HOSTILE} \"q\" 'r' :red[x] :smile: -> 😀 東京 مرحبا")
    dialog.press("Clear")
    dialog.say("trapdoor")
    dialog.click_node("Q9000008")
    expect(page.locator(".card-panel h3")).to_contain_text(HOSTILE)
    expect(page.locator(".table-panel")).to_contain_text(HOSTILE)
    assert page.evaluate("window.pwned") is None
    dialog.press("Save and share", role="tab")
    assert networkx.read_graphml(dialog.download("Graph as GraphML")).nodes["Q9000008"]["label"] == HOSTILE

    page.goto(dialog.download("Graph as a page").rename(tmp_path / "graph.html").as_uri())
    page.wait_for_function("() => network.physics.stabilized")
    page.locator("canvas").hover(
        position=page.evaluate("() => network.canvasToDOM(network.getPosition('Q9000008'))")
    )
    expect(page.locator(".vis-tooltip")).to_contain_text('<img src="http://127.0.0.2:9/x"')
    assert page.evaluate("() => window.pwned") is None


def test_an_uploaded_model_tracks_beside_another_tracker(page, live, tmp_path):
    save_model(train("sample", "ranker", epochs=4), tmp_path / "model")
    dialog = DialogPage(page, live.app_url)
    dialog.press("Ontology and model", role="tab")
    expect(page.locator("input[type=file]")).to_have_count(2)
    page.locator("input[type=file]").last.set_input_files(tmp_path / "model")
    expect(page.get_by_role("combobox", name="Tracker")).to_have_value(re.compile("own-ranker"))
    dialog.choose("Compare with", "fuzzy")
    dialog.say("Where can we eat Laksa?")
    expect(page.locator(".frame")).to_have_text([re.compile("own-ranker.*Laksa"), re.compile("fuzzy.*Laksa")])
    page.locator(".value", has_text="Laksa").first.click()
    dialog.expect_lit()


def test_a_failing_service_leaves_the_page_working(page, live):
    dialog = DialogPage(page, live.app_url)
    live.faults = [FAULTS["bad gateway"]]
    dialog.say("Thai food or a glimlet")
    dialog.expect_values("Thai cuisine")
    expect(page.get_by_role("alert")).to_contain_text("Unresolved: Thai food, glimlet")
    dialog.press("Try again")
    dialog.expect_drawn("Q9000006")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_slow_service_holds_up_only_its_own_nodes(page, tmp_path, service):
    released = threading.Event()

    def held(handler):
        released.wait(120)
        reply(200, service.answer(service.queries[-1]), RESULTS)(handler)

    ontology = {"informable": {"food": ["zemblan"], "area": ["north"], "price": ["cheap"]}}
    turns = ["A glimlet in the north", "Make it cheap"]
    with running_app(tmp_path / "served", service.url) as url:
        dialog = DialogPage(page, url)
        dialog.use_ontology(ontology)
        service.faults = [held]
        dialog.say(turns[0])
        expect(page.get_by_text("Still looking up glimlet")).to_be_visible()
        dialog.say(turns[1])
        dialog.expect_values("north", "cheap")
        dialog.expect_drawn("word:north")
        page.get_by_test_id("stChatInputTextArea").fill("half a tur")
        released.set()
        dialog.expect_drawn("Q9000006")
        expect(page.get_by_text("Still looking up")).to_have_count(0)
        dialog.expect_values("north", "zemblan", "cheap")
        expect(page.get_by_test_id("stChatInputTextArea")).to_have_value("half a tur")
        tracker = open_tracker(ontology=parse_ontology(ontology, "own"))
        assert dialog.exported() == [state.frame for state in track(turns, tracker)]


def test_the_owner_answers_a_refused_user_agent_on_the_page(page, live):
    dialog = DialogPage(page, live.app_url)
    live.faults = [FAULTS["unlisted agent"]]
    dialog.say("Somewhere in Borealia")
    expect(page.get_by_role("alert")).to_contain_text("KGDST_CONTACT")
    box = page.get_by_role("textbox", name="Your e-mail address or web page")
    expect(box).to_have_value("")
    box.fill("owner@example.org")
    dialog.press("Save and try again")
    dialog.expect_drawn("Q9000002")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert "owner@example.org" in live.agents[-1]


def test_a_hand_off_can_be_undone_and_a_deleted_runs_model_leaves(page, live):
    def open_error_of(tracker):
        page.get_by_role("link", name="Train").click()
        dialog.press("Errors", role="tab")
        page.get_by_text("▶").wait_for()
        dialog.choose("Tracker", tracker)
        dialog.choose("Turns where", "Every scored turn")
        page.get_by_text(re.compile(r"^(\d+) of \1 scored turns")).wait_for()
        dialog.press("Open on the Dialog page")
        expect(page.get_by_text("Undo brings back the dialog that was here.")).to_be_visible()

    dialog = DialogPage(page, live.app_url, "work=new&tracker=fuzzy")
    dialog.say("Laksa")
    open_error_of("bow")
    dialog.expect_tracker(re.compile(r"bow on .*\(run \d+\)"))
    dialog.reload()
    dialog.expect_tracker(re.compile(r"bow on .*\(run \d+\)"))
    expect(dialog.graph).to_contain_text("bow uses no graph")
    open_error_of("fuzzy")
    dialog.expect_tracker("fuzzy")

    runs = RunStore(live.home)
    for run in runs.owned_by("owner"):
        runs.delete(run)
    dialog.press("Undo")
    expect(page.get_by_role("alert")).to_have_text(re.compile(r'^The model "bow on [^/]*" is not here'))
    dialog.expect_tracker("zero-shot")
    dialog.press("Undo")
    dialog.expect_turns("Laksa")
    dialog.expect_tracker("fuzzy")
    page.get_by_role("combobox", name="Tracker").click()
    expect(page.get_by_role("option").first).to_be_visible()
    expect(page.get_by_role("option", name="(run ")).to_have_count(0)


def test_the_picture_is_of_what_the_tracker_used(page, live):
    (live.home / "models").mkdir(exist_ok=True)
    shutil.copy(ROOT / "tests/fixtures/paper-1.kgdst", live.home / "models")
    graphless = replace(load_model(ROOT / "tests/fixtures/ranker-1.kgdst"), graph=False)
    save_model(graphless, live.home / "models/graphless.kgdst")
    dialog = DialogPage(page, live.app_url, "work=new&lambda=2.5")
    dialog.use_ontology({"informable": {"food": ["quince"]}})
    dialog.choose("Tracker", "fuzzy")
    expect(dialog.graph).to_contain_text("fuzzy uses no graph")
    asked = len(live.queries)
    dialog.say("quince please")
    dialog.expect_values("quince")
    expect(dialog.graph).to_have_attribute("data-drawn", "0")
    assert len(live.queries) == asked
    dialog.choose("Compare with", "zero-shot")
    dialog.expect_values("quince", side=1)
    dialog.idle()
    page.locator(".frame").nth(1).locator(".value").click()
    expect(dialog.graph).to_contain_text("As used by zero-shot.")
    dialog.expect_drawn("word:quince")

    dialog.choose("Tracker", "graphless")
    expect(dialog.graph).to_contain_text("It runs with the graph off")
    dialog.choose("Tracker", "paper-1")
    trained = load_model(live.home / "models/paper-1.kgdst").options
    for label, value in (("Spread λ", trained.smoothing), ("Memory γ", trained.discount)):
        expect(page.get_by_role("slider", name=label)).to_be_disabled()
        expect(page.get_by_role("slider", name=label)).to_have_value(f"{value:g}")
    dialog.reload()
    dialog.choose("Tracker", "zero-shot")
    expect(page.get_by_role("slider", name="Spread λ")).to_have_value("2.5")
