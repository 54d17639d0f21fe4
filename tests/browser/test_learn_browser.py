"""A student's way through the Learn page, in Chromium. The `page` fixture fails on any outside request."""

import re

import pytest
from conftest import running_app

pytestmark = pytest.mark.browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


class Student:
    """Each action waits for the page's answer, as a person would."""

    def __init__(self, page, expect):
        self.page, self.expect = page, expect

    def part(self, name):
        return self.page.locator(f".st-key-learn-{name}")

    def sees(self, text, within=None):
        self.expect(self.part(within) if within else self.page.get_by_test_id("stMain")).to_contain_text(text)
        self.expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )

    def presses(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def picks(self, text, within):
        self.part(within).get_by_text(text, exact=True).click()

    def slides(self, name, key):
        self.part(name).get_by_role("slider").press(key)

    def opens(self, expander):
        self.page.get_by_text(expander).first.click()

    def goes_on(self, name, title):
        self.presses(f"Next: {name}")
        self.sees(title)

    def predicts(self, name, guess, verdict):
        self.expect(self.page.get_by_role("button", name="Show me")).to_have_count(0)
        self.picks(guess, f"guess-{name}")
        self.sees(verdict)
        self.presses("Show me")
        self.sees(verdict)

    def sees_drawn(self, node):
        self.expect(self.page.locator(f'.graph[data-drawn] [data-node="{node}"]')).to_be_attached()


def test_a_deep_link_to_a_fresh_server_opens_figure_one_to_edit(page, expect, tmp_path):
    student = Student(page, expect)
    with running_app(tmp_path) as url:
        page.goto(f"{url}/learn?step=3")
        student.sees("Scores spread along edges")
        student.sees_drawn("Malaysia")
        expect(page.get_by_test_id("stSidebar")).to_have_count(0)

        where = "graph => graph.view.network.canvasToDOM(graph.view.network.getPosition('Malaysia'))"
        page.locator(".graph canvas").click(position=page.locator(".graph").evaluate(where))
        student.sees("Country00.2526", "scores")
        student.sees("Σ y = 2, Σ f = 2.0000")

        student.presses("Restart")
        student.sees("J = fit 0.0000 + roughness 3.0000")
        student.presses("Step")
        student.sees("Country00.40000.2526", "scores")
        student.slides("round", "End")
        student.sees("Σ f = 2.0000")

        student.picks("Add or cut", "click")
        student.sees("Click the two ends")
        page.locator('.keys [data-node="Island nation"]').press("Enter")
        student.sees("join to Island nation")
        student.part("scores").get_by_role("button", name="Country").press("Enter")
        student.sees("Country00.2706", "scores")
        student.sees("4\u00a0Country11000000", "W")
        student.picks("Area", "scores")
        student.sees("join to Area")
        student.picks("Continent", "scores")
        student.sees("8\u00a0Area00000-1-12", "L")
        student.slides("lambda", "Home")
        student.sees("Malaysia11Asia00", "scores")
        student.predicts("spread", "Asia", "The answer: Country.")
        student.sees("Country00.2526", "scores")

        student.opens("Use your own graph")
        student.presses("Draw my graph")
        student.sees_drawn("noodle soup")
        label = "![a](http://example.invalid/a.png)<img src=x>"
        upload = {"name": "mine.tsv", "mimeType": "text/plain", "buffer": f"{label}\tb\n".encode()}
        page.locator("input[type=file]").set_input_files(upload)
        student.sees(f"{label}10.7500b00.2500", "scores")
        expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)

        student.goes_on("4 Memory", "Memory across turns")
        expect(page).to_have_url(f"{url}/learn?step=4")
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollTop") == 0
        page.go_back()
        student.sees(label, "scores")


def test_a_student_walks_every_other_step(page, expect, app_url):
    student = Student(page, expect)
    page.goto(f"{app_url}/learn")
    student.sees("INFOFee", "frame")
    student.predicts("state", "Graph", "Right.")
    student.sees_drawn("word:free entry")
    student.sees("Fee00.0", "evidence")
    student.picks("Use the graph", "use-graph")
    student.sees(re.compile("Fee00(?![.])"), "evidence")

    student.goes_on("2 Words", "From words to a graph")
    student.predicts("words", "coffee", "Right.")
    student.sees("✓ coffee", "senses")
    student.part("words-turn").get_by_role("textbox").fill("Um, we fly to Java")
    page.keyboard.press("Enter")
    student.sees("✓ Java (island)", "senses")
    student.sees("model-written")
    student.opens("Tokens kept and dropped")
    student.sees("wedropped: a stop word", "tokens")
    student.opens("The SPARQL")
    student.sees('"Java"@en')

    student.picks("4 Memory", "step")
    student.sees("Memory across turns")
    student.predicts("memory", "Singapore", "The answer: Malaysia.")
    student.sees("0.50", "gamma")
    student.opens("The heat map as a table")
    student.sees("0.2639Asia", "heat")
    student.picks("Remembered y", "memory-shown")
    student.sees("Singapore11.50000.75000.37500.1875", "heat")
    student.slides("gamma", "Home")
    student.sees("Singapore11000", "heat")
    expect(page.get_by_test_id("stVegaLiteChart").locator("svg, canvas").first).to_be_visible()

    student.goes_on("5 Threshold", "From scores to a frame")
    student.predicts("threshold", "It falls", "Right.")
    student.sees("0.40", "tau")  # or "Show me" may yet undo the key press
    student.slides("tau", "Home")
    student.sees(re.compile(r"sub-dialogs: precision 0\.0\d, recall (0\.9|1\.0)"))

    student.goes_on("6 Failures", "Where it fails: wrong senses")
    student.predicts("sense", "Java (language)", "The answer: Java (island).")
    expect(student.part("sense-turn").get_by_role("textbox")).to_have_value("Our team is moving to Java.")
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="Java (language)").click()
    student.sees("✓ Java (language)", "wrong-senses")
    student.goes_on("Hubs", "Where it fails: hubs")
    student.predicts("hub", "It falls", "Right.")
    student.sees("All 100 others", "hub")
    student.goes_on("Negation", "Where it fails: negation")
    student.predicts("negation", "It stays", "Right.")
    student.sees(re.compile(r"I don't want Thai food\.([\d.]+)emptyI want Thai food\.\1CUISINE"), "negation")
    student.goes_on("Does it help?", "When does the graph help?")
    student.predicts("helps", "Recall", "On the first dialog")
    student.sees("Graph on", "helps")

    student.goes_on("7 Slots", "Where slots come from")
    student.sees("Score nowCapability", "walk")
    student.predicts("slots", "Venue", "Right.")
    student.sees("Score nowVenue", "walk")
    student.slides("alpha", "Home")
    student.sees("Score nowCapability", "walk")
    student.opens("The graph as tables")
    student.sees("cheap3place", "walk-graph-edges")

    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("1 State", "3 Spread", "5 Threshold"):
        student.picks(name, "step")
        student.sees(f"Next: {int(name[0]) + 1}")
        page.wait_for_function(
            "main => main.scrollWidth <= main.clientWidth", arg=page.get_by_test_id("stMain").element_handle()
        )
    student.picks("1 State", "step")
    expect(student.part("state-turn").get_by_role("textbox")).to_have_value(re.compile("free entry"))
