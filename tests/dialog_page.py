"""Driving the Dialog page in a browser."""

import json

from playwright.sync_api import expect

from kgdst.corpora import load_corpus

expect.set_options(timeout=30_000)


class DialogPage:
    def __init__(self, page, url, query="work=new"):
        self.page = page
        page.goto(f"{url}/?{query}" if "?" not in url else url)
        self.graph = page.locator(".graph")
        page.locator(".graph[data-drawn]").wait_for()

    def reload(self):
        self.idle()
        self.page.reload()
        self.page.locator(".graph[data-drawn]").wait_for()

    def expect_turns(self, *texts):
        expect(self.page.locator(".said span")).to_have_text(list(texts))

    def expect_tracker(self, name):
        expect(self.page.get_by_role("combobox", name="Tracker")).to_have_value(name)

    def upload(self, tab, label, name, content):
        self.press(tab, role="tab")
        box = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        box.scroll_into_view_if_needed()
        self.idle()
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        box.locator("input").set_input_files({"name": name, "mimeType": "application/json", "buffer": data})

    def use_ontology(self, document):
        self.upload("Ontology and model", "your own ontology", "own.json", document)
        expect(self.page.get_by_text("own.json is in use.")).to_be_visible()

    def edit(self, number, text):
        self.press(f"Edit turn {number}")
        self.page.get_by_role("textbox", name="Text").fill(text)
        self.page.get_by_role("button", name="Track again").click()
        expect(self.page.locator(".said span").nth(number - 1)).to_have_text(text)
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def correct(self, slot, value):
        self.press("Correct the frame", role="tab")
        self.choose(slot, value)
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_text(f"+ {slot}={value}")).to_be_visible()

    def exported(self):
        """The training table's frame for each turn, as a corpus reads it."""
        self.press("Correct the frame", role="tab")
        file = self.download("Export as a training table")
        corpus = load_corpus(file.rename(file.with_suffix(".csv")))
        (dialog,) = [one for split in corpus.splits.values() for one in split]
        return [label and label.frame for label in dialog.labels]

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
        if box.input_value() == option:
            return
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
