"""Fixtures for every test. No test can reach Wikidata or touch the user's own files."""

import io
import lzma
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from kgdst.cli import main

ROOT = Path(__file__).parent.parent
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


SHARED = Path(os.environ.get("KGDST_TEST_DATA", ROOT.parent / "shared"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where the real data is, a real-data test that did not run has failed."""
    report = yield
    if report.skipped and item.get_closest_marker("realdata") and SHARED.exists():
        report.outcome, report.longrepr = "failed", f"{SHARED} is there, but: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    monkeypatch.delenv("KGDST_ENDPOINT", raising=False)
    return tmp_path / "home"


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command line in this process: `cli("track", stdin="...")` has code, out and err."""

    def run(*arguments, stdin=""):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=captured.out, err=captured.err)

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder whose data/ holds the public corpora and the Wikidata extract."""
    if not (SHARED / "data").is_dir():
        pytest.skip("KGDST_TEST_DATA does not name the real data")
    return SHARED


@pytest.fixture(scope="session")
def dstc2_folder(shared, tmp_path_factory):
    """DSTC2's train and dev calls, unpacked in upstream's layout."""
    folder = tmp_path_factory.mktemp("dstc2")
    for archive in (shared / "data" / "dstc2").glob("*.tar.xz"):
        subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    _unpack(shared / "data" / "dstc2" / "config", folder / "scripts" / "config")
    return folder


@pytest.fixture(scope="session")
def multiwoz_folder(shared, tmp_path_factory):
    return _unpack(shared / "data" / "multiwoz22", tmp_path_factory.mktemp("multiwoz"))


@pytest.fixture(scope="session")
def sgd_folder(shared, tmp_path_factory):
    return _unpack(shared / "data" / "sgd", tmp_path_factory.mktemp("sgd"))


def _unpack(packed, folder):
    for file in filter(Path.is_file, packed.rglob("*")):
        target = folder / str(file.relative_to(packed)).removesuffix(".xz")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes())
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, url, env=None, cwd=None):
    """Run a server until the block ends, once `url` answers."""
    server = subprocess.Popen(
        [str(part) for part in command], env={**os.environ, "PATH": PATH, **(env or {})}, cwd=cwd
    )
    try:
        deadline = time.monotonic() + 180
        while True:
            try:
                urllib.request.urlopen(url, timeout=5).close()
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, f"{command} did not start"
                time.sleep(0.1)
        yield server
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="session")
def extract_endpoint(shared):
    """A real SPARQL engine over the Wikidata extract."""
    port = free_port()
    with serving(["bash", shared / "tools" / "serve-wikidata", port], f"http://127.0.0.1:{port}/"):
        yield f"http://127.0.0.1:{port}/query"


@pytest.fixture(scope="session")
def extract_home(tmp_path_factory):
    return tmp_path_factory.mktemp("extract-home")


@pytest.fixture
def online(extract_endpoint, extract_home, monkeypatch):
    """Point the settings at the served extract, with a cache that tests share."""
    monkeypatch.setenv("KGDST_HOME", str(extract_home))
    monkeypatch.setenv("KGDST_ENDPOINT", extract_endpoint)
    monkeypatch.delenv("KGDST_OFFLINE")


@contextmanager
def running_app(home, endpoint=None, **env):
    """A fresh app server, offline unless it is given an endpoint. Yields its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    env |= {
        "KGDST_HOME": str(home),
        "KGDST_OFFLINE": "" if endpoint else "1",
        "KGDST_ENDPOINT": endpoint or "",
    }
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true"]
    with serving([*command, f"--server.port={port}"], f"{url}/_stcore/health", env):
        yield url


@pytest.fixture(scope="session")
def app_url(tmp_path_factory):
    """An offline app server that browser tests share."""
    with running_app(tmp_path_factory.mktemp("app-home")) as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A 1366x768 tab. The test fails if it asks any other machine for anything, or shows an exception."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
    tab = context.new_page()
    yield tab
    exceptions = tab.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert outside == []
    assert exceptions == []


@pytest.fixture
def service(monkeypatch):
    """Point the settings at a small query service that records its requests and can fail."""
    from mock_wikidata import mock_service

    with mock_service() as mock:
        monkeypatch.setenv("KGDST_ENDPOINT", mock.url)
        monkeypatch.delenv("KGDST_OFFLINE")
        yield mock
