"""The Induce page without a browser, on a stored run."""

import random
import shutil

import pytest
from conftest import ROOT
from streamlit.testing.v1 import AppTest

from kgdst.induction import resources
from kgdst.induction.draft import DraftSlot
from kgdst.induction.suggestions import Suggestion
from kgdst.jobs import queue
from kgdst.jobs.store import RunStore
from kgdst.ui.induce import editor
from kgdst.wikidata.queries import Item


@pytest.fixture
def store(home, monkeypatch):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "runs-1.zip", home)
    monkeypatch.setattr(queue, "_dispatch", lambda *_: None)
    monkeypatch.setattr(resources, "missing", list)
    return RunStore(home)


def open_tab():
    return AppTest.from_file(ROOT / "pages" / "induce.py", default_timeout=60).run()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def stored_colours(store):
    (run,) = (run for run in store.owned_by("owner") if run.kind == "induce")
    return store.load(run, "edits", DraftSlot)["Color"].values


def test_edits_from_tabs_in_any_order_all_count(store):
    draw, tabs = random.Random(0), [open_tab() for _ in range(3)]
    colours = labelled(tabs[0].multiselect, "Values of Color").options
    expected = set(stored_colours(store))
    for _ in range(12):
        box = labelled(draw.choice(tabs).multiselect, "Values of Color")
        colour = draw.choice([colour for colour in colours if colour in box.options])
        if colour in box.value:
            expected.discard(colour)
            box.unselect(colour).run()
        else:
            expected.add(colour)
            box.select(colour).run()
        assert sorted(stored_colours(store)) == sorted(expected)


@pytest.mark.parametrize(("suggested", "added"), [("pink", ("pink",)), ("p" * 101, ())])
def test_a_suggestion_is_added_once_unless_it_is_too_long(store, monkeypatch, suggested, added):
    suggestion = Suggestion(Item("Q1075", "colour"), ("red", "blue"), (suggested,))
    monkeypatch.setattr(editor, "suggest_values", lambda *_: [suggestion])
    before, tab = stored_colours(store), open_tab()
    tab.toggle("induce-suggesting").set_value(True).run()
    labelled(tab.selectbox, "Slot to extend").select("Color").run()
    for _ in range(2):
        labelled(tab.button, "Add all").click().run()
    assert (
        stored_colours(store) == tuple(labelled(tab.multiselect, "Values of Color").value) == before + added
    )
    assert any("was not kept" in html.proto.body for html in tab.get("html")) is not bool(added)


def test_a_reload_brings_back_the_text_that_was_sent(store):
    tab = open_tab()
    tab.text_area[0].set_value("Two tickets, please.")
    labelled(tab.button, "Find slots").click().run()
    assert open_tab().text_area[0].value == "Two tickets, please."
