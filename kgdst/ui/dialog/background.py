"""Tracking off the page's thread, so that the page never waits for Wikidata."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from kgdst.dialog import Turn
from kgdst.ui.dialog.replay import Replay, Setup

PATIENCE = 0.4  # seconds; an answer that comes sooner is shown at once, with nothing before it


class BackgroundTracking:
    """Tracks one dialog with the full knowledge, and meanwhile with the cache alone."""

    def __init__(self) -> None:
        self._asked: tuple[Setup, Sequence[Turn]] | None = None
        self._job: Future[Replay] = Future()
        self._deadline = 0.0
        self._one_at_a_time = threading.Lock()
        self._full: Replay | None = None  # the page reads it only when the last job is done
        self._provisional: Replay | None = None

    @property
    def done(self) -> bool:
        return self._job.done()

    def start(self, setup: Setup, turns: Sequence[Turn]) -> None:
        if self._asked == (setup, turns):
            return
        if self.done or self._asked is None:  # else the service is known to be slow
            self._deadline, self._provisional = time.monotonic() + PATIENCE, None
        self._asked, self._job = (setup, turns), Future()
        if setup.settings.offline:
            self._track(self._job, setup, turns)
        else:
            threading.Thread(target=self._track, args=(self._job, setup, turns), daemon=True).start()

    def replay(self) -> Replay:
        """The dialog as `start` was last given it: in full if that is ready, else provisionally."""
        assert self._asked
        if not wait([self._job], max(0.0, self._deadline - time.monotonic())).done:
            self._provisional = Replay.follow(
                self._provisional, *self._asked, provisional=True, stop=self._job.done
            )
            if not self.done:
                return self._provisional
        if self._job.exception():
            self._asked = None  # so the next run tries again
        return self._job.result()

    def _track(self, job: Future[Replay], setup: Setup, turns: Sequence[Turn]) -> None:
        with self._one_at_a_time:
            previous, self._full = self._full, None
            try:
                self._full = Replay.follow(previous, setup, turns, stop=lambda: job is not self._job)
                job.set_result(self._full)
            except Exception as error:  # the page's thread raises it
                job.set_exception(error)
