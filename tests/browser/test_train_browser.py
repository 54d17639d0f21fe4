"""The Train page in a real browser, against a real server and real workers."""

import json

import pytest
from conftest import running_app
from playwright.sync_api import expect
from train_corpus import MARKDOWN, write_corpus

from kgdst.trackers.model_file import load_model

pytestmark = pytest.mark.browser
PATIENCE = 400_000


def press(page, name):
    page.get_by_role("button", name=name).filter(visible=True).last.click()


def open_tab(page, name):
    """Wait for the run to end, well or badly."""
    tab = page.get_by_role("tab", name=name)
    tab.or_(page.locator(".kgdst-problem")).first.wait_for(timeout=PATIENCE)
    assert page.locator(".kgdst-problem").all_inner_texts() == []
    tab.click()


def download(page, name):
    with page.expect_download() as waiting:
        press(page, name)
    return waiting.value.path()


def test_one_click_trains_the_sample_across_a_reload(page, tmp_path):
    with running_app(tmp_path / "served") as url:
        page.goto(f"{url}/train")
        page.get_by_text("40 dialogs").wait_for()
        press(page, "Train")
        page.get_by_text("so far").wait_for()
        page.reload()
        page.get_by_text("Dev accuracy").wait_for(timeout=PATIENCE)  # a live curve's axis
        open_tab(page, "Export")
        expect(page.get_by_text("A demonstration, not evidence")).to_be_visible()
        expect(page.get_by_text("words are unresolved")).to_be_visible()
        assert load_model(download(page, "Model")).name == "ranker"
        assert len(json.loads(download(page, "Track file for test").read_text())["sessions"]) == 7

        open_tab(page, "Errors")
        said = page.get_by_text("▶").inner_text().split(": ", 1)[1]
        press(page, "Open on the Dialog page")
        page.get_by_test_id("stChatInput").wait_for()
        page.get_by_text(said).first.wait_for()


def test_a_visitors_upload_and_run_survive_a_reload_and_stay_private(page, browser, tmp_path):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with running_app(tmp_path / "served", KGDST_SHARED="1") as url:
        page.goto(f"{url}/train")
        page.get_by_role("combobox", name="Corpus").click()
        page.get_by_role("option", name="Upload your own").click()
        page.locator("input[type=file]").set_input_files(write_corpus(tmp_path / "secret.csv").path)
        page.get_by_text("16 dialogs").wait_for()
        for name in ("paper", "bow", "bow-w2v"):
            page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
        press(page, "Train")
        open_tab(page, "Scores")

        page.reload()
        open_tab(page, "Errors")
        page.get_by_text(f"topic {MARKDOWN}").wait_for()
        page.get_by_role("combobox", name="Slot").click()
        page.get_by_role("option", name=MARKDOWN).wait_for()
        assert not any("x.png" in address for address in asked)

        with browser.new_context() as stranger:
            other = stranger.new_page()
            other.goto(page.url)
            other.get_by_text("The sample is built in").wait_for(timeout=PATIENCE)
            other.get_by_role("combobox", name="Corpus").click()
            expect(other.get_by_role("option")).to_have_text(["Sample: Singapore tours", "Upload your own…"])
