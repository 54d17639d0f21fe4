"""Slot induction with spaCy, FrameNet and WordNet."""

import json
import random
import runpy
import shutil

import pytest
from conftest import ROOT, running_app

from kgdst.errors import InputError
from kgdst.induction import framenet, resources
from kgdst.induction.pipeline import analyse, induce

pytestmark = pytest.mark.extras

EXAMPLE = ROOT / "kgdst" / "induction" / "example.txt"
SHOP = """I want a red shirt.
Do you have a blue jacket?
I am looking for a green dress.
Is there a cheap black coat?
I would like an expensive white shirt.
Show me a yellow jacket on Monday.
Thank you."""


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """A home in which FrameNet has been indexed."""
    if resources.missing():
        pytest.skip("the induce extra is not installed")
    home = tmp_path_factory.mktemp("indexed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGDST_HOME", str(home))
        framenet.load_framenet()
    return home


@pytest.fixture(autouse=True)
def with_index(indexed, home):
    shutil.copytree(indexed, home)


def test_the_index_agrees_with_nltks_reader():
    from nltk.corpus import framenet as reader

    units = framenet.load_framenet().units
    assert len(units) == 13_572
    for unit in (u for u in units if u.lemma in {"price", "cheap", "restaurant"}):
        theirs = reader.lu(reader.frame(unit.frame).lexUnit[f"{unit.lemma}.{unit.pos}"].ID)
        assert unit.sentences == sum("Target" in sentence for sentence in theirs.exemplars) > 0


def test_the_xml_is_parsed_and_not_matched():
    (unit,) = (u for u in framenet.load_framenet().units if (u.lemma, u.frame) == ("ablution", "Grooming"))
    assert "washing" in unit.context
    assert "amp" not in unit.context  # its definition has "&amp;"


def test_the_index_is_built_once_and_again_only_if_damaged(home, monkeypatch):
    built = []
    monkeypatch.setattr(
        framenet, "build_index", lambda *_: built.append(1) or framenet.FrameNet(1, [], {}, 1)
    )
    assert framenet.load_framenet().units
    (file,) = (home / "induction").iterdir()
    file.write_bytes(file.read_bytes()[:1000])
    framenet._read.cache_clear()
    framenet.load_framenet()
    framenet.load_framenet()
    assert built == [1]


def test_each_kind_of_evidence_finds_a_frame():
    origins = ("Korean", "Italian", "French", "halal")
    texts = [t.format(o) for o in origins for t in ("I want {} food.", "We like {} food.", "Is it {} food?")]
    texts += ["Book a guesthouse at 17:15.", "I will book 3 rooms.", "I want to book a taxi."]
    senses = analyse(texts).senses
    assert {word: senses[word][:2] for word in ("book", "guesthouse", "korean", "halal", "17:15")} == {
        "book": ("Reserving", "FrameNet"),
        "guesthouse": ("Buildings", "WordNet"),
        "korean": ("Origin", "WordNet"),
        "halal": ("Origin", "company"),
        "17:15": ("Location_in_time", "shape"),
    }
    assert analyse(["I read a book about bees.", "Who wrote this book?"]).senses["book"].frame == "Text"


def test_the_order_of_the_lines_does_not_matter():
    lines = EXAMPLE.read_text().splitlines()
    assert induce(random.Random(0).sample(lines, len(lines))).as_dict() == induce(lines).as_dict()


@pytest.mark.parametrize("texts", [[], [""], ["the of and", "?!"], ["zzxq qqzx"]])
def test_text_without_frames_is_refused(texts):
    with pytest.raises(InputError, match="No word in this text evokes a frame"):
        induce(texts)


def test_the_command_goes_from_text_to_a_tracked_frame(cli, tmp_path):
    (tmp_path / "shop.txt").write_text(SHOP)
    result = cli("induce", tmp_path / "shop.txt", "--json", "--ontology-out", tmp_path / "shop.json")
    slots = json.loads(result.out)["slots"]
    assert {slot["frame"] for slot in slots[:2]} == {"Color", "Clothing"}
    assert [slot["score"] for slot in slots] == sorted((slot["score"] for slot in slots), reverse=True)
    tracked = cli("track", "--ontology", tmp_path / "shop.json", stdin="A green dress, please.")
    assert json.loads(tracked.out)["frame"] == {"color": ["green"], "clothing": ["dress"]}


def test_the_command_renames_merges_and_drops(cli, tmp_path):
    keep = ("--keep", "part orientational=where", "--keep", "Political_locales=where")
    assert cli("induce", EXAMPLE, *keep, "--ontology-out", tmp_path / "out.json").code == 0
    slots = json.loads((tmp_path / "out.json").read_text())["informable"]
    assert list(slots) == ["where"]
    assert {"north", "london"} <= set(slots["where"])
    refused = cli("induce", EXAMPLE, "--keep", "Nothing")
    assert (refused.code, refused.out) == (2, "")
    assert 'no candidate is called "Nothing"' in refused.err


@pytest.mark.realdata
def test_dstc2_dev_keeps_its_published_figures(dstc2_folder):
    measure = runpy.run_path(str(ROOT / "benchmarks" / "induction.py"))["measure"]
    default, *_, frequency = measure(dstc2_folder, "dev", transcripts=False).values()
    assert default["AP"] >= 0.806 - 0.015
    assert default["AF"] >= 0.579 - 0.005
    assert default["AP"] > frequency["AP"]
    assert default["AF"] > frequency["AF"]


@pytest.mark.browser
def test_pasted_text_leads_to_a_frame_on_the_dialog_page(page, home):
    from playwright.sync_api import expect

    def rename(frame, name):
        page.get_by_role("textbox", name=f"Name of {frame}").fill(name)
        page.keyboard.press("Enter")

    with running_app(home) as url:
        page.goto(f"{url}/induce")
        page.get_by_role("textbox", name="One utterance a line").fill(SHOP)
        page.keyboard.press("Control+Enter")
        page.get_by_role("button", name="Find slots").click()
        page.get_by_text("from 7 utterances").wait_for(timeout=120_000)
        page.get_by_text("scores converged in").wait_for()
        page.get_by_text("Slots: 3.").wait_for()
        rename("Color", "look")
        rename("Expensiveness", "look")
        page.get_by_text("Slots: 2.").wait_for()

        page.reload()
        expect(page.get_by_role("textbox", name="Name of Color")).to_have_value("look", timeout=60_000)
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save the ontology").click()
        slots = json.loads(saved.value.path().read_text())["informable"]
        assert slots.keys() == {"look", "clothing"}
        assert {"green", "cheap"} <= set(slots["look"])

        page.get_by_role("button", name="Talk to it").click()
        page.get_by_test_id("stChatInputTextArea").fill("A green dress, please.")
        page.keyboard.press("Enter")
        frame = page.locator("[class*=st-key-frame]").first
        for text in ("look", "green", "clothing", "dress"):
            expect(frame).to_contain_text(text, timeout=60_000)
