"""A class on one shared server: 30 visitors, each typing a turn every 10 seconds, while a training runs.

python benchmarks/class_load.py CORPUS [SECONDS]

The visitors speak Streamlit's own protocol, as 30 browsers would not fit beside the server. A turn is timed
from sending it to the end of the page's run. The cache starts empty, so KGDST_ENDPOINT gets real requests.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
from servers import server, tourist_turns
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

VISITORS, PAUSE = 30, 10
MARK = re.compile(r"\(v(\d+)\)")


async def run_page(socket: ClientConnection, box: str = "", text: str = "") -> tuple[str, str, int]:
    """The chat box's id, all that the page showed, and how many errors were in it."""
    request = BackMsg()
    request.rerun_script.SetInParent()
    if box:
        request.rerun_script.widget_states.widgets.add(id=box).chat_input_value.data = text
    await socket.send(request.SerializeToString())
    shown, errors = [], 0
    while (message := ForwardMsg.FromString(await socket.recv())).WhichOneof("type") != "script_finished":
        element = message.delta.new_element
        box = element.chat_input.id or box
        shown.append(element.bidi_component.json)
        errors += element.HasField("exception") or 'role="alert"' in element.html.body
    return box, "".join(shown), errors


async def visit(url: str, number: int, texts: list[str], times: list[float]) -> tuple[int, int]:
    """Errors, and pages that did not show exactly this visitor's turns."""
    await asyncio.sleep(PAUSE * number / VISITORS)
    async with connect(f"ws{url[4:]}/_stcore/stream", subprotocols=["streamlit"], max_size=None) as socket:
        box, _, errors = await run_page(socket)
        wrong = 0
        for count, text in enumerate(texts, 1):
            started = time.perf_counter()
            box, shown, failed = await run_page(socket, box, f"{text} (v{number})")
            times.append(time.perf_counter() - started)
            errors += failed
            wrong += MARK.findall(shown) != [str(number)] * count
            await asyncio.sleep(max(0, PAUSE - times[-1]))
    return errors, wrong


async def main(corpus: str, seconds: int) -> None:
    texts, turns, times = tourist_turns(), seconds // PAUSE, list[float]()
    with (
        tempfile.TemporaryDirectory() as home,
        server("kgdst", KGDST_HOME=home, KGDST_SHARED="1") as (url, app),
    ):
        train = ["nice", sys.executable, "-m", "kgdst", "train", corpus, "--out", f"{home}/model.kgdst"]
        training, memory = subprocess.Popen(train, stderr=subprocess.DEVNULL), []
        class_ = asyncio.gather(*(visit(url, n, texts[n * turns :][:turns], times) for n in range(VISITORS)))
        while not class_.done():
            await asyncio.sleep(1)
            memory.append(psutil.Process(app.pid).memory_info().rss / 1e6)
            if training.poll() is not None:
                training = subprocess.Popen(train, stderr=subprocess.DEVNULL)
        training.terminate()
        training.wait()
    errors, wrong = np.sum(class_.result(), axis=0)
    print(f"{len(times)} turns, {errors} errors, {wrong} pages with a turn missing or another visitor's")
    print("median {:.2f} s, p95 {:.2f} s, worst {:.2f} s".format(*np.percentile(times, [50, 95, 100])))
    print("server MB, by fifths of the run:", *(f"{part.max():.0f}" for part in np.array_split(memory, 5)))


if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    asyncio.run(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 300))
