import json
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from conftest import ROOT, free_port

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
                "PRAGMA user_version = 3"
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


LESSON = "my boss Quimble hates glimmer dumplings\nThai food in Zembla and a trapdoor\n"


def test_an_export_holds_nothing_that_was_typed_but_the_names_of_items(service, cli, tmp_path):
    cli("track", stdin=LESSON)
    cli("cache", "export", tmp_path / "carry.db")
    data = (tmp_path / "carry.db").read_bytes().lower()
    assert [word for word in (b"boss", b"quimble", b"hates", b"thai food") if word in data] == []
    with closing(sqlite3.connect(tmp_path / "carry.db")) as db:
        rows = db.execute("SELECT kind, key, fetched FROM answers ORDER BY rowid").fetchall()
    assert rows == sorted(rows)
    assert len({fetched for *_, fetched in rows}) == 1
    assert [key for kind, key, _ in rows if kind == "senses"] == ["glimmer dumpling", "trapdoor", "zembla"]


def test_an_export_is_the_same_whatever_turns_its_words_came_in(service, cli, tmp_path, monkeypatch):
    for name, turns in {
        "a": "boss hates Zembla\nquimble trapdoor",
        "b": "trapdoor boss\nZembla quimble hates",
    }.items():
        monkeypatch.setenv("KGDST_HOME", str(tmp_path / name))
        cli("propagate", stdin=turns.replace("hates", "hate"))
        cli("cache", "export", tmp_path / f"{name}.db")
    assert (tmp_path / "a.db").read_bytes() == (tmp_path / "b.db").read_bytes()


@pytest.mark.parametrize("room", ["offline", "no network"])
def test_a_class_gets_the_lessons_frames_and_only_true_unresolved_words(
    service, cli, tmp_path, monkeypatch, room
):
    online = cli("track", stdin=LESSON).out
    for home in ("colleague", "room"):  # passed on twice
        cli("cache", "export", tmp_path / f"{home}.db")
        monkeypatch.setenv("KGDST_HOME", str(tmp_path / home))
        cli("cache", "import", tmp_path / f"{home}.db")
    monkeypatch.setenv("KGDST_ENDPOINT", f"http://127.0.0.1:{free_port()}/")
    monkeypatch.setenv("KGDST_OFFLINE", "1" if room == "offline" else "")
    assert cli("track", stdin=LESSON).out == online
    assert json.loads(cli("track", stdin="a glimlet").out)["unresolved"] == ["glimlet"]


def test_an_export_replaces_no_other_file_and_does_not_shrink_unasked(
    service, cli, tmp_path, monkeypatch, home
):
    table, full = tmp_path / "mine.csv", tmp_path / "full.db"
    table.write_text("dialog,speaker\n")
    cli("propagate", stdin="Zembla")
    for target in (table, tmp_path, home / "wikidata.sqlite"):
        assert cli("cache", "export", target).code == 2
    assert table.read_text() == "dialog,speaker\n"
    assert [cli("cache", "export", full).code for _ in range(2)] == [0, 0]
    before = full.read_bytes()
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "empty"))
    assert "entries that the new file would not" in cli("cache", "export", full).err
    assert full.read_bytes() == before
    assert cli("cache", "export", full, "--replace").out.startswith("Wrote 0 entries")


def test_an_export_leaves_out_the_endpoints_credentials(cli, home, tmp_path):
    Cache(home).write("items", "https://me:secret@127.0.0.1/q?key=secret", {"Q1": (Item("Q1", "x"),)})
    cli("cache", "export", tmp_path / "carry.db")
    assert b"secret" not in (tmp_path / "carry.db").read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens_whole_as_the_cache_and_as_an_export(cli, home, tmp_path, monkeypatch, version):
    fixture = ROOT / "tests" / "fixtures" / f"cache-{version}.sqlite"
    with closing(sqlite3.connect(f"{fixture.as_uri()}?immutable=1", uri=True)) as db:
        rows = set(db.execute("SELECT * FROM answers"))
    home.mkdir()
    cache = Cache(home)
    shutil.copy(fixture, cache.path)
    assert set(cache.stored()) == rows and rows
    assert cache.path.read_bytes() == fixture.read_bytes()  # so it can be read from a read-only folder
    cache.write("items", "new", {"Q1": ()})
    assert {row for row in cache.stored() if row.source != "new"} == rows
    monkeypatch.setenv("KGDST_HOME", str(tmp_path / "room"))
    assert cli("cache", "import", fixture).code == 0
    assert set(Cache(tmp_path / "room").stored()) == rows
