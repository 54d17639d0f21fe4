"""The job queue: runs take turns, each done by a low-priority process of its own."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from kgdst.errors import KgdstError
from kgdst.jobs import limits
from kgdst.jobs.run import Run, RunKind
from kgdst.jobs.store import RunStore, to_json

WORKER = "kgdst.jobs.worker"
SECONDS_TO_START = 60  # a worker that has not taken its lock by then never will
_INTERRUPTED = (
    "Its process ended before it was done: it was killed, or ran out of memory or disk space. "
    "What it had finished is kept. Start it again."
)

_lock = threading.Lock()
_dispatching: set[RunStore] = set()


@dataclass(frozen=True)
class JobQueue:
    """The queue as one visitor uses it. Cheap to make."""

    store: RunStore
    owner: str
    shared: bool = False  # whether the limits of a shared server apply

    def submit(self, kind: RunKind, title: str, request: object) -> Run:
        """Queue plain data or dataclasses. A repeat of an active request, as by a double click, adds none."""
        with _lock:
            active, asked = active_runs(self.store), (self.owner, kind, to_json(request))
            run = next((run for run in active if (run.owner, run.kind, run.request) == asked), None)
            if run is None:
                if self.shared:
                    limits.admit_run(self.store, self.owner, active)
                run = self.store.add(self.owner, kind, title, request)
        self.poll()
        return run

    def runs(self, kind: RunKind) -> list[Run]:
        """The owner's runs of one kind, newest first."""
        self.poll()
        return [run for run in self.store.owned_by(self.owner) if run.kind == kind]

    def cancel(self, run: Run) -> None:
        self.store.end(self._own(run), "cancelled", "What it had finished is kept.")

    def delete(self, run: Run) -> None:
        self.store.delete(self._own(run))

    def poll(self) -> list[Run]:
        """Everyone's active runs, with a thread working through them. A restarted server resumes here."""
        active = active_runs(self.store)
        with _lock:
            if any(run.state == "waiting" for run in active) and self.store not in _dispatching:
                _dispatching.add(self.store)
                arguments = self.store, limits.for_one_run() if self.shared else None, _environment()
                threading.Thread(target=_dispatch, args=arguments, daemon=True).start()
        return active

    def _own(self, run: Run) -> Run:
        if run.owner != self.owner:
            raise KgdstError("That run is another visitor's. Choose one of your own.")
        return run


def active_runs(store: RunStore) -> list[Run]:
    """The running run, then those that wait. One whose worker has died is marked so here."""
    for run in store.active():
        starting = run.status is None and run.seconds < SECONDS_TO_START
        if run.state == "running" and not (starting or store.is_locked(run)):
            _clean_up(store, run)
    return store.active()


def _clean_up(store: RunStore, run: Run) -> None:
    store.end(run, "interrupted", _INTERRUPTED)  # unless it has ended in some better way
    store.tidy(run)


def _environment() -> dict[str, str]:
    threads = str(max(1, (os.cpu_count() or 1) - 1))  # a core is left for the pages
    spare = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), threads)
    return {**spare, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


def _dispatch(store: RunStore, allowed: limits.RunLimits | None, environment: Mapping[str, str]) -> None:
    try:
        with suppress(KgdstError):  # the pages report a store that cannot be used
            while run := next((run for run in active_runs(store) if run.state == "waiting"), None):
                if not store.claim(run):
                    time.sleep(1)  # another server on this folder has a run going
                    continue
                command = [sys.executable, "-P", "-m", WORKER, run.id, to_json(allowed)]
                try:
                    subprocess.run(command, stdin=subprocess.DEVNULL, env=environment)
                finally:
                    _clean_up(store, run)
    finally:
        _dispatching.discard(store)
