import json
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kgdst.wikidata import knowledge as source
from kgdst.wikidata.cache import Cache
from kgdst.wikidata.queries import Item

WRITER = """
import itertools, pathlib, sys
from kgdst.wikidata.cache import Cache
from kgdst.wikidata.queries import Item
for batch in itertools.islice(itertools.count(), int(sys.argv[3])):
    answers = {f"{batch}-{n}": (Item("Q1", "x"),) for n in range(50)}
    Cache(pathlib.Path(sys.argv[1])).write("members", sys.argv[2], answers)
"""


def entries(cli):
    return json.loads(cli("cache", "stats", "--json").out)["entries"]


def test_threads_and_processes_lose_no_write(home):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home, name, "10"]) for name in "ab"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Cache(home).write("members", "c", {str(n): (Item("Q1", "x"),)}), range(60)))
    assert [writer.wait() for writer in writers] == [0, 0]
    assert Cache(home).statistics()["entries"] == 2 * 10 * 50 + 60


def test_a_killed_writer_leaves_whole_batches(home):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, home, "a", "100000"])
    while (before := Cache(home).statistics()["entries"]) < 200:
        assert writer.poll() is None
        time.sleep(0.01)
    writer.kill()
    writer.wait()
    after = Cache(home).statistics()["entries"]
    assert after >= before
    assert after % 50 == 0


def test_a_cache_is_carried_to_a_room_with_no_network(service, cli, monkeypatch, tmp_path):
    online = cli("propagate", "--top", 0, stdin="Zembla").out
    count = entries(cli)
    assert (
        cli("cache", "export", tmp_path / "carry.db").out
        == f"Wrote {count} entries to {tmp_path / 'carry.db'}.\n"
    )
    assert service.url in cli("cache", "stats").out
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "room"))
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    for _ in range(2):
        assert cli("cache", "import", tmp_path / "carry.db").code == 0
    assert entries(cli) == count
    assert cli("propagate", "--top", 0, stdin="Zembla").out == online
    assert cli("cache", "clear").code == 0
    assert entries(cli) == 0


@pytest.mark.parametrize("damage", ["text", "empty", "cut", "bad answer", "newer"])
def test_a_bad_file_is_not_imported_at_all(service, cli, monkeypatch, tmp_path, damage):
    cli("propagate", stdin="Zembla")
    file = tmp_path / "carry.db"
    cli("cache", "export", file)
    if damage in ("bad answer", "newer"):
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(
                "PRAGMA user_version = 2"
                if damage == "newer"
                else "UPDATE answers SET answer = '[1]' WHERE kind = 'parents'"
            )
    else:
        file.write_bytes({"text": b"hello" * 50, "empty": b"", "cut": file.read_bytes()[:5000]}[damage])
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "room"))
    result = cli("cache", "import", file)
    assert result.code == 2
    assert ("newer kgdst" if damage == "newer" else "not a kgdst cache, or it is damaged") in result.err
    assert entries(cli) == 0


def test_a_corrupt_cache_is_named_worked_around_and_set_aside(service, cli, home):
    home.mkdir()
    (home / "wikidata.sqlite").write_bytes(b"garbage" * 1000)
    result = cli("propagate", stdin="Zembla")
    assert (result.code, "Q9000001" in result.out) == (0, True)
    assert "is damaged. Run `kgdst cache clear`" in result.err
    assert cli("cache", "clear").code == 0
    assert [path.read_bytes() for path in home.glob("*.damaged-*")] == [b"garbage" * 1000]
    source._shared.cache_clear()
    assert cli("propagate", stdin="Zembla").err == ""


def test_a_home_that_cannot_be_written_is_named_and_worked_around(service, cli, home):
    home.write_text("a file, so that not even root can make it a folder")
    result = cli("propagate", stdin="Zembla")
    assert (result.code, "Q9000001" in result.out) == (0, True)
    assert "set KGDST_HOME to a writable folder" in result.err


def test_warming_resumes_and_then_needs_no_request(service, cli, tmp_path, monkeypatch):
    from mock_wikidata import FAULTS

    table = tmp_path / "dialogs.csv"
    table.write_text("dialog,speaker,text,state,split\n1,user,a glimlet from Zembla,food=zemblan,train\n")
    service.faults = [None, FAULTS["bad gateway"]]
    stopped = cli("cache", "warm", table)
    assert (stopped.code, "What came before is cached" in stopped.err) == (1, True)
    source._shared.cache_clear()
    assert cli("cache", "warm", table).code == 0
    assert service.queries.count(service.queries[0]) == 1
    assert "took 0 requests" in cli("cache", "warm", table).out
