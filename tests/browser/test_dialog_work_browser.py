"""Nothing that a visitor does on the Dialog page is lost, or seen by another."""

import base64
import json
import zlib

import pytest
from conftest import ROOT, running_app
from dialog_page import DialogPage
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

MENU = {
    "informable": {"food": ["sushi", "laksa"], "area": ["north", "south"], "extras": ["rice", "soup"]},
    "several_values": ["extras"],
}
OLD_FILE = (ROOT / "tests/fixtures/dialog-1.json").read_bytes()
OLD_TURNS = [turn["text"] for turn in json.loads(OLD_FILE)["turns"]]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A shared server's address and home. Each test's browser is a new visitor to it."""
    home = tmp_path_factory.mktemp("served")
    with running_app(home, KGDST_SHARED="1") as url:
        yield url, home


def test_work_survives_a_reload_and_each_tab_and_visitor_keeps_its_own(page, browser, served):
    url, _ = served
    dialog = DialogPage(page, url, "")
    dialog.use_ontology(MENU)
    dialog.say("sushi")
    dialog.choose("Tracker", "fuzzy")
    dialog.correct("area", "south")
    dialog.reload()
    dialog.expect_tracker("fuzzy")
    dialog.say("with rice")
    dialog.expect_values("south", "rice", "sushi")

    twin = DialogPage(page.context.new_page(), page.url)
    twin.press("Clear")
    twin.say("laksa")
    dialog.reload()
    dialog.expect_turns("sushi", "with rice")
    dialog.say("and soup")
    twin.reload()
    twin.expect_turns("laksa")
    twin.press("Save and share", role="tab")
    twin.choose("Open a dialog from another tab", "sushi (3 turns)")
    twin.expect_turns("sushi", "with rice", "and soup")
    twin.page.close()

    with browser.new_context() as other:
        stranger = DialogPage(other.new_page(), page.url)
        expect(stranger.page.get_by_text("is not kept for this browser")).to_be_visible()
        stranger.press("Save and share", role="tab")
        expect(stranger.page.get_by_text("for this browser alone")).to_be_visible()
        expect(stranger.page.get_by_text("sushi")).to_have_count(0)
        expect(stranger.page.get_by_text("Open a dialog from another tab")).to_have_count(0)

    dialog = DialogPage(page, url, "")
    dialog.expect_turns("sushi", "with rice", "and soup")
    dialog.expect_tracker("fuzzy")
    dialog.press("Save and share", role="tab")
    page.get_by_role("button", name="Delete my kept dialogs").click()
    dialog.press("Delete them all, with this one")
    expect(page.get_by_text("A model-written example.")).to_be_visible()
    DialogPage(page, url, "")
    expect(page.get_by_text("A model-written example.")).to_be_visible()


def test_whatever_replaces_the_dialog_can_be_undone(page, served):
    url, _ = served
    dialog = DialogPage(page, url)
    dialog.use_ontology(MENU)
    dialog.say("sushi")
    dialog.choose("Tracker", "fuzzy")
    dialog.correct("area", "south")

    def undo():
        dialog.press("Undo")
        dialog.expect_turns("sushi")
        dialog.expect_values("south", "sushi")
        dialog.expect_tracker("fuzzy")

    dialog.press("Clear")
    dialog.expect_turns()
    dialog.reload()
    undo()
    page.get_by_role("button", name="Examples").click()
    page.get_by_text("From A to B").click()
    expect(page.locator(".turn")).to_have_count(5)
    dialog.expect_tracker("zero-shot")
    undo()
    dialog.press("Redo")
    expect(page.locator(".turn")).to_have_count(5)
    undo()

    # A file and a link of format 1, whose correction is a whole frame.
    dialog.upload("Save and share", "Reopen a saved dialog", "old.json", OLD_FILE)
    dialog.expect_turns(*OLD_TURNS)
    dialog.expect_values("north", "thai")
    undo()
    link = base64.urlsafe_b64encode(zlib.compress(json.dumps(json.loads(OLD_FILE) | {"frames": []}).encode()))
    DialogPage(page, url, f"dialog={link.decode().rstrip('=')}")
    dialog.reload()
    dialog.expect_turns(*OLD_TURNS)
    dialog.expect_values("north", "thai")
    expect(page.get_by_role("slider", name="Spread λ")).to_have_value("2")
    undo()


def test_the_export_equals_the_screen(page, served):
    dialog = DialogPage(page, served[0])
    dialog.use_ontology(MENU)
    for turn in ("sushi with rice", "in the north", "guide: Anything else?"):
        dialog.say(turn)
    dialog.correct("area", "south")
    dialog.correct("extras", "soup")
    expect(page.locator(".value.yours .name")).to_have_text(["south", "soup"])
    expect(page.locator(".value.removed")).to_have_text(["northremoved by you"])
    dialog.edit(1, "laksa with rice")
    dialog.expect_values("south", "rice", "soup", "laksa")
    assert dialog.exported()[2] == {"food": ("laksa",), "area": ("south",), "extras": ("rice", "soup")}

    dialog.use_ontology({"informable": {"food": ["laksa"], "area": ["North", "South"]}})
    dialog.expect_values("South", "laksa")
    assert dialog.exported()[2] == {"food": ("laksa",), "area": ("South",)}
    expect(page.get_by_text("+ extras=soup (not in use")).to_be_visible()
    page.get_by_role("button", name="Remove", exact=True).first.click()
    dialog.expect_values("North", "laksa")
    assert dialog.exported() == [{"food": ("laksa",)}, {"food": ("laksa",), "area": ("North",)}, None]

    dialog.press("Edit turn 2")
    page.get_by_role("button", name="Delete this turn").click()
    dialog.expect_values("laksa")
    expect(page.get_by_text("Turn 2: + extras=soup")).to_be_visible()


def test_a_rejected_ontology_is_explained_in_sight_and_does_not_look_accepted(page, served):
    page.set_viewport_size({"width": 390, "height": 800})
    dialog = DialogPage(page, served[0])
    dialog.upload("Ontology and model", "your own ontology", "bad.json", {"slots": 1})
    expect(page.get_by_role("alert")).to_contain_text("bad.json")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("stFileUploader")).not_to_contain_text("bad.json")
    expect(page.get_by_text("The embedded, model-written Singapore ontology.")).to_be_visible()


def test_a_damaged_model_is_named_without_its_path(page, served):
    url, home = served
    (home / "models").mkdir()
    (home / "models/broken.kgdst").write_bytes(b"not a model")
    dialog = DialogPage(page, url)
    dialog.choose("Tracker", "broken")
    expect(page.get_by_role("alert")).to_contain_text("broken.kgdst: this is not a kgdst model")
    assert str(home) not in page.get_by_role("alert").inner_text()


def test_a_yaml_ontology_is_tracked_corrected_and_kept(page, served):
    dialog, text = DialogPage(page, served[0]), b"slots:\n  cabin: [economy, business]\n  leaves: time\n"
    dialog.upload("Ontology and model", "your own ontology", "flights.yml", text + b"  cabin: [first]")
    expect(page.get_by_role("alert")).to_contain_text('flights.yml, line 4: "cabin" is already on line 2.')
    dialog.upload("Ontology and model", "your own ontology", "flights.yaml", text)
    expect(page.get_by_text("flights.yaml is in use.")).to_be_visible()
    dialog.say("Business, please")
    dialog.press("Correct the frame", role="tab")
    dialog.choose("leaves", "soon")
    expect(page.get_by_role("alert")).to_contain_text('leaves takes a time, and "soon" is not one.')
    page.keyboard.press("Escape")
    dialog.choose("leaves", "5:30 pm")
    dialog.expect_values("business", "17:30")
    dialog.reload()
    assert dialog.exported() == [{"cabin": ("business",), "leaves": ("17:30",)}]
