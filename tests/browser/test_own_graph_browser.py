"""A visitor's own graph on the Dialog page."""

import pytest
from dialog_page import DialogPage
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SHOP = {"slots": {"department": ["kitchen", "garden"], "colour": ["red", "black"]}}
MARKUP = "![x](http://127.0.0.1:1/x.png)<b>bold</b>"
CATALOGUE = f"name,kind,colour,note\nZorvex,kettle,red,{MARKUP}\nkettle,kitchen\n".encode()


def upload(dialog, content):
    dialog.upload("Your graph", "your own graph", "shop.csv", content)


def test_an_uploaded_graph_implies_values_and_is_kept_undone_and_saved(page, app_url):
    dialog = DialogPage(page, app_url)
    upload(dialog, CATALOGUE)
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    dialog.use_ontology(SHOP)  # the graph stays
    dialog.say("A Zorvex, please")
    dialog.expect_values("red", "kitchen")
    dialog.expect_drawn("file:kettle")
    page.locator(".value").filter(has_text="kitchen").click()
    expect(page.get_by_text("Zorvex -(kind)-> kettle -(kind)-> kitchen")).to_be_visible()

    upload(dialog, b"name,kind\nZorvex,kettle,red\n")
    expect(page.get_by_text("shop.csv, line 2: it has more cells than the header")).to_be_visible()
    dialog.reload()
    dialog.expect_values("red", "kitchen")
    dialog.press("Save and share", role="tab")
    saved = dialog.download("Save dialog").read_bytes()

    dialog.press("Your graph", role="tab")
    dialog.press("Remove my graph")
    dialog.expect_values()
    dialog.reload()
    dialog.press("Undo")
    dialog.expect_values("red", "kitchen")

    other = DialogPage(page.context.new_page(), app_url)
    other.upload("Save and share", "Reopen a saved dialog", "dialog.json", saved)
    other.expect_values("red", "kitchen")


def test_a_value_with_no_node_shows_its_details_and_its_words(page, app_url):
    dialog = DialogPage(page, app_url)
    dialog.use_ontology({"slots": {"venue": ["Oak Room", "Library"], "guests": {"type": "number"}}})
    dialog.say("Book the Oak Room for 12 guests")
    dialog.say("Actually, make it the roof terrace")
    terrace = page.locator(".value").filter(has_text="roof terrace")
    expect(terrace).to_contain_text("not on the list")
    terrace.click()
    expect(terrace).to_contain_text("Turn 2: roof terrace")
