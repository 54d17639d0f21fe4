"""The Dialog page in a real browser."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import networkx
import pytest
from conftest import running_app
from mock_wikidata import FAULTS, HOSTILE, mock_service
from playwright.sync_api import expect

from kgdst import save_model, train
from kgdst.corpora import load_corpus

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


class DialogPage:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.graph = page.locator(".graph")
        page.locator(".graph[data-drawn]").wait_for()

    def idle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")

    def type(self, text):
        self.idle()
        box = self.page.get_by_test_id("stChatInputTextArea")
        box.fill(text)
        box.press("Enter")

    def say(self, text):
        self.type(text)
        expect(self.page.locator(".turn.viewing .said span")).to_have_text(text.removeprefix("guide: "))
        self.idle()

    def press(self, name, role="button"):
        self.idle()
        self.page.get_by_role(role, name=name, exact=True).click()

    def choose(self, label, option):
        self.idle()
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)  # also opens the list again if scrolling to the box closed it
        self.page.get_by_role("option", name=option).first.click()

    def expect_values(self, *values, side=0):
        expect(self.page.locator(".frame").nth(side).locator(".value:not(.removed) .name")).to_have_text(
            list(values)
        )

    def expect_drawn(self, node):
        expect(self.page.locator(f'.keys button[data-node="{node}"]')).to_be_attached()
        self.page.wait_for_function(
            "([graph, id]) => graph.view.nodes.get(id)", arg=[self.graph.element_handle(), node]
        )

    def expect_lit(self):
        lit = "graph => graph.view.edges.get().some((edge) => edge.lit)"
        self.page.wait_for_function(lit, arg=self.graph.element_handle())

    def click_node(self, node):
        self.expect_drawn(node)
        self.idle()
        where = self.graph.evaluate(
            "({view: {network}}, id) => network.canvasToDOM(network.getPosition(id))", node
        )
        self.graph.locator("canvas").click(position=where)
        expect(self.page.locator(".card-panel")).to_be_visible()

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.press(name)
        return waiting.value.path()

    def scores(self):
        return self.page.locator(".table-panel tbody tr").all_inner_texts()


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with mock_service() as service, running_app(tmp_path_factory.mktemp("live"), service.url) as url:
        service.app_url = url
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
            expect(page.get_by_text("live", exact=False).first).to_be_visible()
            live_scores = dialog.scores()
            assert len(proxy.queries) == 3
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
        assert len(proxy.queries) == 3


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
    assert parse_qs(urlsplit(page.url).query) == {"compare": ["Graph off"], "tau": ["1"]}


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
    dialog.expect_values("north")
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
