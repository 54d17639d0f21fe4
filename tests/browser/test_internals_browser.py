"""What kgdst/ui/internals.py relies on. Run these before raising Streamlit's or pyvis's version bound."""

import sys

import pytest
from conftest import free_port, serving
from playwright.sync_api import expect

from kgdst.ui.export import pyvis_page
from kgdst.ui.picture import DrawnNode, Picture

pytestmark = pytest.mark.browser

SCRIPT = """
import streamlit as st
from kgdst.ui import internals

st.html(f"<style>{internals.PAGE_CSS}</style>")
st.container(key=f"{internals.HIDDEN}-x").text("unseen")
st.text("top")
container = st.container(key="wide-only")
container.text(f"container {isinstance(container, internals.Container)}")
st.text(internals.vis_script_url())
st.space(3000)
internals.scroll_to_top(st.button("bottom"))
"""
LAUNCH = "import sys; from kgdst.ui.internals import run_streamlit; run_streamlit(sys.argv[1], sys.argv[2:])"


def test_streamlit_still_starts_styles_scrolls_and_serves_pyvis_script(page, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none"]
    with serving([sys.executable, "-c", LAUNCH, tmp_path / "script.py", *options], url):
        page.goto(url)
        top, container = page.get_by_text("top", exact=True), page.get_by_text("container True")
        container.wait_for()
        expect(page.get_by_text("unseen")).to_be_attached()
        expect(page.get_by_text("unseen")).to_be_hidden()
        expect(page.get_by_test_id("stMainBlockContainer")).to_have_css("padding-top", "64px")
        page.add_script_tag(url=f"{url}/{page.get_by_text('component/').inner_text()}")
        assert page.evaluate("typeof vis.Network") == "function"
        page.get_by_role("button", name="bottom").scroll_into_view_if_needed()
        expect(top).not_to_be_in_viewport()
        page.get_by_role("button", name="bottom").click()
        expect(top).to_be_in_viewport(timeout=30_000)
        page.set_viewport_size({"width": 390, "height": 800})
        expect(container).to_be_hidden()


def test_pyvis_page_needs_no_network_and_keeps_titles_as_text(page, tmp_path):
    title = '<a href="x">a</a>'
    html = pyvis_page(Picture([DrawnNode("a", "a", 1.0, title=title)]))
    assert "Content-Security-Policy" in html
    (tmp_path / "graph.html").write_text(html, "utf-8")
    page.goto((tmp_path / "graph.html").as_uri())
    expect(page.locator("link[href^=http], script[src^=http]")).to_have_count(0)
    page.wait_for_function("() => network.physics.stabilized")
    page.locator("canvas").hover(
        position=page.evaluate("() => network.canvasToDOM(network.getPosition('a'))")
    )
    expect(page.locator(".vis-tooltip")).to_have_text(title)
