"""What the page benchmarks share: starting a server, and turns to type."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgdst.corpora import load_corpus

BARE_PAGE = Path(__file__).parent / "data" / "bare_page.py"


def tourist_turns() -> list[str]:
    """The sample's utterances of four words or more, in order."""
    dialogs = [dialog for split in load_corpus("sample").splits.values() for dialog in split]
    return [turn.text for dialog in dialogs for turn in dialog.turns if len(turn.text.split()) >= 4]


@contextmanager
def server(which: str, **env: str) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Start "kgdst" or the "bare" echo page on loopback. Yields its URL once it answers, and its process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if which == "kgdst":
        command = ["kgdst", "app", "--no-browser", "--port", str(port)]
    else:
        command = ["streamlit", "run", str(BARE_PAGE), f"--server.port={port}", "--server.address=127.0.0.1"]
        command += [
            "--server.headless=true",
            "--browser.gatherUsageStats=false",
            "--server.fileWatcherType=none",
        ]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [sys.executable, "-m", *command],
        env=os.environ | env,
        cwd=BARE_PAGE.parent,
        stdout=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 60
        while not _answers(url):
            assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.02)
        yield url, process
    finally:
        process.terminate()
        process.wait()


def _answers(url: str) -> bool:
    try:
        urllib.request.urlopen(f"{url}/_stcore/health", timeout=5).close()
    except OSError:
        return False
    return True
