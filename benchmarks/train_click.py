"""Seconds from a click on Train to the sample's results, in Chromium: fresh server, empty cache, offline.

python benchmarks/train_click.py
"""

import os
import shutil
import tempfile
import time

import psutil
from playwright.sync_api import sync_playwright
from servers import server

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        server("kgdst", KGDST_HOME=home, KGDST_OFFLINE="1") as (url, process),
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.set_default_timeout(400_000)
        page.goto(f"{url}/train")
        page.get_by_role("button", name="Train").click()
        clicked = time.perf_counter()
        for moment, sign in (
            ("first curve", page.get_by_text("Dev accuracy")),
            ("first scores", page.get_by_text("Precision")),
            ("all results", page.get_by_role("tab", name="Scores")),
        ):
            sign.first.wait_for()
            print(f"{moment}: {time.perf_counter() - clicked:.1f} s")
        time.sleep(3)  # the worker's CPU time is counted once it has exited
        used = psutil.Process(process.pid).cpu_times()
        print(f"worker: {used.children_user + used.children_system:.1f} s of CPU")
        print(f"load average: {psutil.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
