"""Each feature through the command line and the library, on a small input and a large one.

python benchmarks/commands.py CORPUS

The library's time is for a process that has made the call before. The command's includes starting Python.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from servers import tourist_turns

import kgdst


def row(title: str, call: Callable[[], object], arguments: list[object], stdin: str = "") -> None:
    call()
    started = time.perf_counter()
    call()
    between = time.perf_counter()
    command = [sys.executable, "-m", "kgdst", *map(str, arguments)]
    subprocess.run(command, input=stdin, text=True, capture_output=True, check=True)
    print(f"| {title} | {between - started:.3f} s | {time.perf_counter() - between:.1f} s |", flush=True)


def tracking(texts: list[str]) -> None:
    dialogs = [texts[start : start + 20] for start in range(0, len(texts), 20)]
    lines = "\n\n".join("\n".join(dialog) for dialog in dialogs)
    row(f"Track turns: {len(texts):,}", lambda: [kgdst.track(dialog) for dialog in dialogs], ["track"], lines)


def experiment(corpus: str, name: str, model: Path) -> None:
    title = f"`{name}` on {Path(corpus).name}"
    train = ["train", corpus, "--tracker", name, "--out", model]
    row(f"Train {title}", lambda: kgdst.train(corpus, name), train)
    evaluate = ["evaluate", corpus, "--model", model, "--split", "test"]
    row(f"Evaluate {title}", lambda: kgdst.evaluate(corpus, kgdst.load_model(model)).scores, evaluate)


def main(corpus: str) -> None:
    texts = tourist_turns()
    tracking(texts[:1])
    tracking(texts[:1000])
    row("Propagate 1 turn", lambda: kgdst.propagate(texts[0]).f, ["propagate"], texts[0])
    with tempfile.TemporaryDirectory() as folder:
        for source in ("sample", corpus):
            for name in ("ranker", "paper"):
                experiment(source, name, Path(folder, "model"))


if __name__ == "__main__":
    main(sys.argv[1])
