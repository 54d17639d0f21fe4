"""Launch time and the time of a turn in a real browser, beside a bare Streamlit chat page that echoes.

python benchmarks/page_speed.py [ROUNDS]

Each round starts both servers afresh, and types 34 turns. Turns 26 to 34 stand for the 30th. The words are
cached first. A turn is timed inside the browser, from Enter to the frame in which its result is painted.
"""

import shutil
import sys
import time

import numpy as np
from playwright.sync_api import Page, sync_playwright
from servers import server, tourist_turns

from kgdst.api import track

TURNS, TIMED = 34, 9
READY = {"kgdst": ".graph[data-drawn]", "bare": "[data-testid=stChatInputTextArea]"}
# For kgdst: the log has the turn, the frame names it, and the graph has drawn the data that came with it.
DONE = {
    "kgdst": """(n) => {
        const find = (selector) => window.roots.map((root) => root.querySelector(selector)).find(Boolean);
        const { view } = find(".graph");
        return find(".frame .hint").textContent.startsWith(`After turn ${n}`) && view.drawn === view.data;
    }""",
    "bare": """(n) => [...document.querySelectorAll("[data-testid=stText]")].length === 2 * n""",
}
WATCH = """([done, n]) => {
    window.roots = [...document.querySelectorAll("*")].map((element) => element.shadowRoot).filter(Boolean);
    window.took = new Promise((resolve) => document.addEventListener("keydown", ({ timeStamp }) => {
        const check = eval(done);
        const poll = () => check(n)
            ? setTimeout(() => resolve(performance.now() - timeStamp))
            : requestAnimationFrame(poll);
        requestAnimationFrame(poll);
    }, { once: true, capture: true }));
}"""


def time_turn(page: Page, which: str, number: int, text: str) -> float:
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill(text)
    page.wait_for_timeout(150)
    page.evaluate(WATCH, [DONE[which], number])
    box.press("Enter")
    took: float = page.evaluate("() => window.took")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    return took


def main(rounds: int) -> None:
    texts = tourist_turns()[: TURNS * rounds]
    track(texts)
    launches: dict[str, list[float]] = {"bare": [], "kgdst": []}
    turns: dict[str, list[float]] = {"bare": [], "kgdst": []}
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for start in range(0, len(texts), TURNS):
            for which in launches:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                started = time.perf_counter()
                with server(which) as (url, _):
                    page.goto(f"{url}/?work=new", wait_until="commit")
                    page.wait_for_selector(READY[which])
                    launches[which].append(time.perf_counter() - started)
                    dialog = enumerate(texts[start : start + TURNS], 1)
                    turns[which] += [time_turn(page, which, *turn) for turn in dialog][-TIMED:]
                page.close()
    for name, unit, times, percentile in (
        ("launch, median", "s", launches, 50),
        ("30th turn, median", "ms", turns, 50),
        ("30th turn, p95", "ms", turns, 95),
    ):
        bare, ours = (np.percentile(times[which], percentile) for which in ("bare", "kgdst"))
        print(f"{name}: bare {bare:.2f} {unit}, kgdst {ours:.2f} {unit}, {ours / bare:.2f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
