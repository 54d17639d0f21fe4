"""The store of runs, and real worker processes that are cancelled, killed and held to limits."""

import io
import sqlite3
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from kgdst.dialog import Progress
from kgdst.errors import InputError, KgdstError
from kgdst.jobs import limits, queue, worker
from kgdst.jobs.queue import JobQueue, active_runs
from kgdst.jobs.run import RunStatus
from kgdst.jobs.store import RunStore
from kgdst.ui import access, uploads
from kgdst.ui.train.models import available_models

WORKER = """
import os, sys, time
from kgdst.files import replacing
from kgdst.jobs import worker

def note(job):
    job.save("nice", os.nice(0))

def stall(job):
    with replacing(job.folder / "bow.x.kgdst") as scratch:
        scratch.write_bytes(b"half a model")
        job.save("pid", os.getpid())
        time.sleep(120)

worker.WORK.update(train="__main__:stall", induce="__main__:note")
worker.main(*sys.argv[1:])
"""


@pytest.fixture
def runs(home, tmp_path, monkeypatch):
    """A store whose real workers stall on a training, and end an induction at once."""
    (tmp_path / "works.py").write_text(WORKER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(queue, "WORKER", "works")
    store = RunStore(home)
    yield store
    for run in store.active() if store in queue._dispatching else ():
        store.end(run, "cancelled")


@pytest.fixture
def undispatched(monkeypatch):
    monkeypatch.setattr(queue, "_dispatch", lambda *_: None)


@pytest.fixture
def become(monkeypatch):
    """Visit a shared server as the holder of a cookie."""
    monkeypatch.setenv("KGDST_SHARED", "1")
    return lambda token: monkeypatch.setattr(access, "_token", lambda: token)


def eventually(ask):
    deadline = time.monotonic() + 90
    while not (answer := ask()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def stalled(runs):
    run = JobQueue(runs, "owner").submit("train", "stall", None)
    return run, psutil.Process(eventually(lambda: runs.load(run, "pid", int))[""])


def files_of(runs, run):
    return [path.name for path in runs.folder(run).glob("*") if path.suffix != ".lock"]


def refuse(job):
    raise InputError("trips.csv, row 2: mend it.")


def outlive(job):
    job.store.delete(job.run)
    job.folder.mkdir(exist_ok=True)
    (job.folder / "bow.x.kgdst").touch()


def crash(job):
    raise ZeroDivisionError("a secret path")


def test_a_cancelled_run_stops_and_the_next_takes_its_turn_at_low_priority(runs):
    first, process = stalled(runs)
    second = JobQueue(runs, "owner").submit("induce", "note", None)
    assert [run.state for run in active_runs(runs)] == ["running", "waiting"]
    JobQueue(runs, "owner").cancel(first)
    eventually(lambda: runs.get(second.id).state == "done")
    assert runs.get(first.id).state == "cancelled"
    assert not process.is_running()
    assert files_of(runs, first) == []
    assert runs.load(second, "nice", int)[""] >= 10


def test_a_killed_run_is_interrupted_keeps_its_results_and_leaves_no_half_model(runs):
    run, process = stalled(runs)
    process.kill()
    eventually(lambda: not active_runs(runs) and not files_of(runs, run))
    assert runs.get(run.id).state == "interrupted"
    assert runs.saved(run) == [("pid", "")]


def test_a_run_that_died_with_its_server_is_found_out_by_the_next(runs):
    run = runs.add("owner", "induce", "note", None)
    assert runs.claim(run)
    assert len(active_runs(runs)) == 1  # its worker may still be starting
    with runs.lock(run):
        runs.set_status(run, RunStatus())
        assert len(active_runs(runs)) == 1
        assert not runs.claim(runs.add("other", "induce", "note", None))
    assert [other.owner for other in active_runs(runs)] == ["other"]
    assert runs.get(run.id).state == "interrupted"


def test_a_shared_server_stops_a_run_at_its_limit(runs, monkeypatch):
    monkeypatch.setattr(limits, "RUN_MEMORY_MB", 1)
    run = JobQueue(runs, "ann", shared=True).submit("train", "stall", None)
    eventually(lambda: runs not in queue._dispatching)
    assert "limit of 1 MB of memory" in runs.get(run.id).message
    assert files_of(runs, run) == []


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ("refuse", "trips.csv, row 2: mend it."),
        ("crash", "kgdst met a ZeroDivisionError. The server's log has the details."),
    ],
)
def test_a_failure_is_recorded_for_the_user(runs, monkeypatch, work, message):
    monkeypatch.setitem(worker.WORK, "train", f"{__name__}:{work}")
    run = runs.add("owner", "train", work, None)
    worker.execute(runs, run)
    assert (runs.get(run.id).state, runs.get(run.id).message) == ("failed", message)


def test_time_left_follows_the_pace_of_the_stage(runs, monkeypatch):
    run = runs.add("owner", "induce", "note", None)
    job = worker.Job(runs, run)
    job.begin("bow")
    for now, progress in ((100, Progress("Linking", 0, 5)), (150, Progress("Training", 1, 10))):
        monkeypatch.setattr(worker.time, "monotonic", lambda now=now: now)
        job.report(progress)
    monkeypatch.setattr(worker.time, "monotonic", lambda: 156)
    job.report(Progress("Training", 4, 10))
    assert runs.get(run.id).status == RunStatus("bow", "Training", 4, 10, seconds_left=12)


def test_a_deleted_run_leaves_nothing_and_takes_no_late_result(runs):
    run = runs.add("owner", "induce", "note", None)
    runs.save(run, "dialogs", "test", "private words " * 10_000)
    assert runs.size("owner") > 100_000
    runs.delete(run)
    runs.save(run, "dialogs", "test", "private words " * 10_000)
    assert runs.size("owner") == 0
    assert runs.path.stat().st_size < 50_000


def test_a_damaged_newer_or_unwritable_store_says_what_to_do(runs, tmp_path):
    runs.add("owner", "induce", "note", None)
    with closing(sqlite3.connect(runs.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(KgdstError, match="Upgrade kgdst"):
        active_runs(runs)
    runs.path.write_bytes(b"not a database" * 100)
    with pytest.raises(KgdstError, match="is damaged"):
        active_runs(runs)
    with pytest.raises(KgdstError, match="set KGDST_HOME to a folder you can write to"):
        RunStore(tmp_path / "works.py").add("owner", "induce", "note", None)


@pytest.mark.parametrize(
    ("address", "proxied", "shared"),
    [("127.0.0.1", "", False), ("127.0.0.1", "1", True), ("0.0.0.0", "", True), (None, "", True)],
)
def test_a_server_is_shared_unless_only_this_machine_reaches_it(monkeypatch, address, proxied, shared):
    monkeypatch.setattr(access.st, "get_option", {"server.address": address}.get)
    monkeypatch.setenv("KGDST_SHARED", proxied)
    assert access.is_shared() is shared


def test_visitors_neither_see_nor_touch_each_others_things(runs, become, undispatched):
    ann, bob = (JobQueue(runs, name, shared=True) for name in ("ann", "bob"))
    become("ann")
    run, upload = ann.submit("induce", "note", None), uploads.keep("trips.csv", b"words")
    become("bob")
    assert (bob.runs("induce"), uploads.my_uploads()) == ([], [])
    for act in (bob.cancel, bob.delete):
        with pytest.raises(KgdstError, match="another visitor's"):
            act(run)
    uploads.remove(upload)
    become("ann")
    assert (ann.runs("induce"), uploads.my_uploads()) == ([run], [upload])


@pytest.mark.parametrize("shared", [False, True])
def test_one_request_sent_many_times_at_once_is_one_run(runs, undispatched, shared):
    mine = JobQueue(runs, "ann", shared)
    with ThreadPoolExecutor(4) as pool:
        (run,) = set(pool.map(lambda _: mine.submit("train", "t", {"seed": 1}), range(8)))
    assert JobQueue(runs, "bob", shared).submit("train", "t", {"seed": 1}).owner == "bob"
    mine.cancel(run)
    assert mine.submit("train", "t", {"seed": 1}).number == 2


def test_a_number_is_never_used_twice(runs):
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda _: runs.add("ann", "train", "t", None), range(12)))
    assert sorted(run.number for run in added) == list(range(1, 13))
    for run in added:
        runs.delete(run)
    assert [runs.add(owner, "train", "t", None).number for owner in ("ann", "bob")] == [13, 1]


def test_amendments_from_many_threads_all_count(runs):
    run = runs.add("ann", "induce", "t", None)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: runs.amend(run, "edits", "n", 0, lambda n: n + 1), range(20)))
    assert runs.load(run, "edits", int) == {"n": 20}


def test_a_model_written_after_its_run_was_deleted_is_not_left_behind(runs, monkeypatch):
    monkeypatch.setitem(worker.WORK, "train", f"{__name__}:outlive")
    worker.execute(runs, runs.add("owner", "train", "t", None))
    assert available_models() == {}


def test_the_queue_needs_no_streamlit():
    code = "import sys, kgdst.jobs.queue, kgdst.jobs.worker; print('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("quota", "value", "message"),
    [
        ("RUNS", 1, "You have 1 runs"),
        ("QUEUE", 0, "runs are waiting"),
        ("VISITOR_MB", 0.001, "Your runs fill"),
        ("SERVER_MB", 0.001, "no room"),
        ("FREE_MB", 1e12, "no room"),
    ],
)
def test_each_quota_refuses_a_run(runs, undispatched, monkeypatch, quota, value, message):
    mine = JobQueue(runs, "ann", shared=True)
    run = mine.submit("induce", "note", None)
    with pytest.raises(KgdstError, match="under way"):
        mine.submit("induce", "note", "another")
    runs.save(run, "dialogs", "test", "x" * 2000)
    mine.cancel(run)
    monkeypatch.setattr(limits, quota, value)
    with pytest.raises(KgdstError, match=message):
        mine.submit("induce", "note", None)


def test_uploads_keep_to_their_quotas_and_their_folder(home, become, monkeypatch):
    become("ann")
    monkeypatch.setattr(limits, "UNPACKED_MB", 1)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.csv", b" " * 2_000_000)
    with pytest.raises(InputError, match="zips that unpack to 1 MB"):
        uploads.keep("big.zip", zipped.getvalue())
    with pytest.raises(InputError, match="up to 10 MB"):
        uploads.keep("big.csv", b" " * 11_000_000)
    for name in ("../../up.csv", "..", ".hidden", "C:\\trips.csv", "旅" * 300):
        assert uploads.keep(name, b"words").resolve().parents[1] == home / "uploads" / access.visitor()
    with pytest.raises(InputError, match="You have 5 uploads"):
        uploads.keep("sixth.csv", b"words")
