"""The Train and Induce pages in a real browser, against a real server and real workers."""

import json
import re
import shutil
from types import SimpleNamespace

import openpyxl
import pytest
from conftest import ROOT, running_app
from mock_wikidata import mock_service
from playwright.sync_api import expect
from train_corpus import MARKDOWN, write_corpus

from kgdst.corpora.choice import CorpusChoice
from kgdst.induction.draft import DraftSlot
from kgdst.jobs.results import Experiment, ExperimentResults
from kgdst.jobs.run import RunStatus
from kgdst.jobs.store import RunStore
from kgdst.jobs.worker import execute
from kgdst.trackers.model_file import load_model

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)
PATIENCE = 400_000
NOTICE = "short phrases"


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    """The URL of a shared server, offline. Each test is a new visitor to it."""
    with running_app(tmp_path_factory.mktemp("public"), KGDST_SHARED="1") as url:
        yield url


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    home = tmp_path_factory.mktemp("private")
    with mock_service() as service, running_app(home, service.url) as url:
        yield SimpleNamespace(url=url, store=RunStore(home), service=service)


@pytest.fixture
def own(private):
    """A private server, online, with no runs or uploads yet."""
    yield private
    for run in private.store.owned_by("owner"):
        private.store.delete(run)
    shutil.rmtree(private.store.home / "uploads", ignore_errors=True)


@pytest.fixture
def held(own):
    """Someone else's run has the turn, so new runs wait, and cost nothing."""
    run = own.store.add("someone", "train", "in the way", None)
    own.store.claim(run)
    with own.store.lock(run):
        own.store.set_status(run, RunStatus())
        yield
        for waiting in reversed(own.store.active()):
            own.store.delete(waiting)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """`finished(store, kind)` adds a copy of a real run that is done: `bow` and `fuzzy`, or an induction."""
    source = RunStore(tmp_path_factory.mktemp("finished"))
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "runs-1.zip", source.home)

    def copy(store, kind):
        original = next(run for run in source.owned_by("owner") if (run.kind, run.state) == (kind, "done"))
        run = store.add("owner", kind, original.title, json.loads(original.request))
        store.end(run, "done")
        for part, name in source.saved(original):
            if part != "edits":
                store.save(run, part, name, source.load(original, part, object)[name])
        shutil.copytree(source.folder(original), store.folder(run))
        return run

    return copy


def done_here(store, experiment):
    """Do a run in this process, which is offline, before the server's queue sees it."""
    run = store.add("owner", "train", experiment.corpus.name, experiment)
    store.claim(run)
    execute(store, run)
    return store.get(run.id)


def button(page, name):
    return page.get_by_role("button", name=name).filter(visible=True).last


def settle(page):
    """Wait until the server has answered all that was clicked."""
    page.wait_for_timeout(400)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def settle_on(page, name):
    button(page, name).wait_for()
    settle(page)


def click_twice(page, name):
    """On one spot, slowly enough for the page to change in between."""
    box = button(page, name).bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        settle(page)


def choose(page, box, option):
    page.get_by_role("combobox", name=box).click()
    page.get_by_role("option", name=option).click()


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))
    page.keyboard.press("Enter")


def upload(page, path):
    choose(page, "Corpus", "Upload your own")
    page.locator("input[type=file]").set_input_files(path)
    page.get_by_text("16 dialogs").wait_for()


def name_path(page, path):
    choose(page, "Corpus", "A folder or file")
    enter(page, "Path", path)


def problem(page):
    return page.locator(".kgdst-problem")


def press(page, name):
    button(page, name).click()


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


def test_one_click_trains_the_sample_across_a_reload(page, public):
    page.goto(f"{public}/train")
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


def test_a_visitors_upload_and_run_survive_a_reload_and_stay_private(page, browser, public, tmp_path):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{public}/train")
    upload(page, write_corpus(tmp_path / "secret.csv").path)
    expect(page.get_by_text(NOTICE)).to_have_count(0)  # this server is offline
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


def test_two_first_tabs_are_one_visitor(page, public, tmp_path):
    # Neither tab's first message reaches the server until both have connected, with no cookie.
    first_messages = []

    def hold(socket):
        server = socket.connect_to_server()
        socket.on_message(
            lambda sent: server.send(sent) if released else first_messages.append((server, sent))
        )

    released = False
    page.context.route_web_socket(re.compile("stream"), hold)
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{public}/train")
    while len({server for server, _ in first_messages}) < 2:
        page.wait_for_timeout(50)
    released = True
    for server, sent in first_messages:
        server.send(sent)
    for tab, name in ((page, "first.csv"), (other, "second.csv")):
        upload(tab, write_corpus(tmp_path / name).path)
    page.reload()
    page.get_by_role("combobox", name="Corpus").click()
    expect(page.get_by_role("option", name="uploaded")).to_have_text(
        [re.compile("second"), re.compile("first")]
    )


def test_a_double_click_queues_one_run_and_each_row_names_its_run(page, own, held):
    page.goto(f"{own.url}/train")
    page.get_by_text("40 dialogs").wait_for()
    button(page, "Train").dblclick()
    page.get_by_text("1 ahead of it").wait_for()
    click_twice(page, "Train")
    (first,) = own.store.owned_by("owner")

    page.get_by_text("Settings").click()
    enter(page, "Seed", 7)
    press(page, "Train")
    rows = page.locator("[class*=st-key-progress]")
    names = [f"Run {first.number} · sample, seed 0", f"Run {first.number + 1} · sample, seed 7"]
    expect(rows).to_contain_text(names)

    rows.first.get_by_role("button", name="Cancel").click()
    assert own.store.get(first.id).state == "waiting"
    click_twice(page, f"Stop run {first.number}")
    assert [run.state for run in own.store.owned_by("owner")] == ["waiting", "cancelled"]


@pytest.mark.parametrize("kind", ["train", "induce"])
def test_delete_asks_and_takes_one_run_whose_number_never_returns(page, own, finished, kind):
    first, second = finished(own.store, kind), finished(own.store, kind)
    page.goto(f"{own.url}/{kind}")
    settle_on(page, "Delete")
    press(page, "Delete")
    click_twice(page, f"Delete run {second.number}")
    expect(page.get_by_role("button", name="Delete run").filter(visible=True)).to_have_count(0)
    assert [run.id for run in own.store.owned_by("owner")] == [first.id]
    assert finished(own.store, kind).number == second.number + 1


def test_an_error_opens_under_its_tracker_and_a_deleted_runs_model_is_gone(page, own, finished):
    run = finished(own.store, "train")
    page.goto(f"{own.url}/train")
    open_tab(page, "Errors")
    choose(page, "Tracker", "fuzzy")
    page.get_by_text("✗ fuzzy").wait_for()
    settle(page)
    press(page, "Open on the Dialog page")
    page.get_by_test_id("stChatInput").wait_for()
    tracker = page.get_by_role("combobox", name="Tracker")
    expect(tracker).to_have_value("fuzzy")
    tracker.click()
    page.get_by_role("option", name=f"(run {run.number})").wait_for()
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Train").click()
    settle_on(page, "Delete")
    press(page, "Delete")
    press(page, f"Delete run {run.number}")
    page.get_by_text("The sample is built in").wait_for()
    page.get_by_role("link", name="Dialog").click()
    page.get_by_test_id("stChatInput").wait_for()
    settle(page)
    tracker.click()
    expect(page.get_by_role("option")).to_have_text(["zero-shot", "fuzzy"])


def test_an_upload_is_removed_only_on_a_second_word_and_never_from_under_a_run(page, own, held, tmp_path):
    page.goto(f"{own.url}/train")
    upload(page, write_corpus(tmp_path / "mine.csv").path)
    press(page, "Train")
    page.get_by_text("1 ahead of it").wait_for()
    press(page, "Remove this upload")
    press(page, "Remove mine.csv")
    expect(problem(page)).to_contain_text("needs mine.csv")
    assert list(own.store.home.rglob("mine.csv"))

    own.store.end(own.store.owned_by("owner")[0], "cancelled")
    page.get_by_text("was cancelled").wait_for()
    press(page, "Remove mine.csv")
    page.get_by_text("40 dialogs").wait_for()
    assert not list(own.store.home.rglob("mine.csv"))


def test_the_form_refuses_what_the_run_would_and_follows_a_changing_file(page, own, held, tmp_path):
    table = tmp_path / "mine.csv"
    write_corpus(table, splits=("test",))
    page.goto(f"{own.url}/train")
    name_path(page, table)
    expect(problem(page)).to_contain_text("ranker cannot be run")
    expect(button(page, "Train")).to_be_disabled()

    write_corpus(table)
    table.write_text(table.read_text() + "99,user,Thai food,@food=thai,train,lunch\n")
    page.get_by_text("Settings").click()
    enter(page, "Seed", 1)
    page.get_by_text("17 dialogs").wait_for()
    for label, typed, message in (
        ("Threshold τ", 20, "τ is 20"),
        ("Epochs, at most", 0, "epochs is 0"),
        ("Word vectors for bow-w2v", tmp_path / "nowhere.bin", "nowhere.bin"),
    ):
        expect(button(page, "Train")).to_be_enabled()
        page.get_by_label(label, exact=True).fill(str(typed))
        press(page, "Train")
        expect(problem(page)).to_contain_text(message)
        enter(page, label, "")
    assert own.store.owned_by("owner") == []


def test_a_run_that_failed_before_scoring_claims_no_score(page, own, tmp_path):
    choice = write_corpus(tmp_path / "mine.csv", unlabelled="test")
    run = done_here(own.store, Experiment(choice, ("bow-w2v",), options={"bow-w2v": {"vectors": "nowhere"}}))
    assert (run.state, ("coverage", "") in own.store.saved(run)) == ("failed", True)
    page.goto(f"{own.url}/train")
    page.get_by_text("What the words were linked to").wait_for()
    expect(page.get_by_text("Scored on")).to_have_count(0)
    expect(page.get_by_text("words are unresolved")).to_be_visible()
    expect(page.get_by_text(NOTICE)).to_be_visible()  # beside "Start it again"


def test_a_tables_words_are_sent_only_after_a_notice_and_not_from_the_cache_alone(page, own, tmp_path):
    asked = len(own.service.queries)
    page.goto(f"{own.url}/train")
    page.get_by_text("40 dialogs").wait_for()
    expect(page.get_by_text(NOTICE)).to_have_count(0)  # the sample is no secret
    upload(page, write_corpus(tmp_path / "mine.csv").path)
    expect(page.get_by_text(NOTICE)).to_contain_text("127.0.0.1")
    expect(page.get_by_text(NOTICE)).to_be_in_viewport()
    page.get_by_text("Use the cache alone").click()
    expect(page.get_by_text(NOTICE)).to_have_count(0)
    for name in ("ranker", "paper", "bow", "bow-w2v"):
        page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
    press(page, "Train")
    open_tab(page, "Scores")
    expect(page.get_by_text("words are unresolved")).to_be_visible()
    assert len(own.service.queries) == asked


def test_induce_sends_a_slots_values_only_when_told_to(page, own, finished):
    finished(own.store, "induce")
    asked = len(own.service.queries)
    page.goto(f"{own.url}/induce")
    page.get_by_text("Suggest values from Wikidata").click()
    page.get_by_text(NOTICE).wait_for()
    page.get_by_text("Use the cache alone").click()
    expect(problem(page)).to_contain_text("not in the cache")
    assert len(own.service.queries) == asked
    page.get_by_text("Send them").click()
    page.get_by_text("No Wikidata class").wait_for()
    assert len(own.service.queries) > asked


def test_a_name_typed_just_before_saving_is_in_the_file(page, own, finished):
    finished(own.store, "induce")
    page.goto(f"{own.url}/induce")
    for name in ("look", "tint é"):
        page.get_by_label("Name of Color").fill(name)
        assert name in json.loads(download(page, "Save the ontology").read_text("utf-8"))["informable"]


def test_an_older_tab_keeps_a_newer_tabs_edits(page, own, finished):
    run = finished(own.store, "induce")

    def add_colour(tab, colour):
        box = tab.get_by_role("combobox", name="Values of Color")
        tab.bring_to_front()
        box.evaluate("box => box.scrollIntoView({block: 'center'})")
        settle(tab)  # a scroll that comes later would close the list
        box.click()
        box.press_sequentially(colour, delay=30)
        tab.get_by_role("option", name=colour).wait_for()
        tab.keyboard.press("Enter")
        tab.keyboard.press("Escape")
        settle(tab)

    newer = page.context.new_page()
    for tab in (page, newer):
        tab.goto(f"{own.url}/induce")
        settle_on(tab, "Save the ontology")
    enter(newer, "Name of Color", "look")
    add_colour(newer, "teal")
    finished(own.store, "induce")  # nor may a newer run take the place of the one being edited

    add_colour(page, "pink")
    expect(page.get_by_label("Name of Color")).to_have_value("look")
    enter(newer, "Name of Expensiveness", "price")
    settle(newer)
    page.get_by_label("Name of Clothing").fill("garment")
    slots = json.loads(download(page, "Save the ontology").read_text())["informable"]
    assert (slots.keys(), slots["look"][-2:]) == ({"look", "price", "garment"}, ["teal", "pink"])
    settle(page)
    assert {slot.name for slot in own.store.load(run, "edits", DraftSlot).values()} == slots.keys()


def test_the_figures_beside_the_published_ones_are_the_official_csvs(page, own):
    run = done_here(own.store, Experiment(CorpusChoice("sample"), ("zero-shot",)))
    # Whatever order the values were written in, the page and the file must agree.
    track = own.store.load(run, "track test", dict)["zero-shot"]
    gold = ExperimentResults(own.store, run).dialogs["test"]
    track["frames"] = [
        [
            {slot: values[::-1] for slot, values in label.frame.items()} if label else {}
            for label in dialog.labels
        ]
        for dialog in gold
    ]
    own.store.save(run, "track test", "zero-shot", track)
    page.goto(f"{own.url}/train")
    page.get_by_text("gold topic").wait_for()
    open_tab(page, "Export")
    lines = download(page, "Official DSTC4 scores").read_text().splitlines()
    figures = [float(line.split(", ")[-1]) for line in lines if line.startswith("all, all, ")]
    assert figures[0] < figures[3] == 1
    open_tab(page, "The paper's tables")
    cells = page.get_by_role("row").filter(has_text="zero-shot").get_by_text(re.compile(r"^\d\.\d+$"))
    expect(cells).to_have_text([f"{figure:.4f}" for figure in figures])


def test_a_workbook_is_uploaded_and_its_slots_of_several_values_are_named(page, own, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["dialog", "speaker", "text", "state"])
    for number in range(16):
        book.active.append(
            [number, "user", "A large one with ham and olives", "size=large; toppings=ham|olives"]
        )
    book.save(tmp_path / "pizza.xlsx")
    page.goto(f"{own.url}/train")
    upload(page, tmp_path / "pizza.xlsx")
    page.get_by_text("16 dialogs").click()
    expect(page.get_by_text("Slots that hold several values: toppings.")).to_be_visible()
    expect(button(page, "Train")).to_be_enabled()
