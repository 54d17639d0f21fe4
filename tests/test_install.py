"""The built wheel, in an environment of its own outside the checkout."""

import json
import subprocess
import sys
import sysconfig

import pytest
from conftest import ROOT, free_port, serving
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PAGES = {"learn": "Learn", "": "Dialog", "train": "Train", "induce": "Induce"}


def test_the_wheel_tracks_and_serves_every_page(tmp_path, page):
    def run(*command, stdin=None):
        return subprocess.run(
            command, input=stdin, check=True, capture_output=True, text=True, cwd=tmp_path
        ).stdout

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python, kgdst = tmp_path / "env/bin/python", tmp_path / "env/bin/kgdst"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed. A path added this way does not bring the checkout's own install with it.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import kgdst; print(kgdst.__file__)").startswith(str(site))

    assert json.loads(run(kgdst, "track", stdin="Thai food"))["frame"] == {"CUISINE": ["Thai cuisine"]}
    assert json.loads(run(kgdst, "corpus", "check", "sample", "--json"))["splits"]["train"]["dialogs"] >= 20
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with serving([kgdst, "app", "--no-browser", "--port", port], f"{url}/_stcore/health", cwd=tmp_path):
        for path, title in PAGES.items():  # the first is a deep link into a fresh server
            page.goto(f"{url}/{path}")
            expect(page).to_have_title(f"{title} · kgdst", timeout=60_000)
            page.wait_for_selector("[data-test-script-state=notRunning]")
            expect(page.get_by_test_id("stTopNavLink").filter(visible=True)).to_have_count(len(PAGES))
            expect(page.get_by_test_id("stException")).to_have_count(0)
            if not path:
                page.wait_for_selector(".graph[data-drawn]")
