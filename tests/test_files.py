from concurrent.futures import ThreadPoolExecutor

import pytest

from kgdst.errors import InputError, KgdstError
from kgdst.files import open_database, plain_text, replacing


def create(db):
    db.table("notes").create({"text": str})
    db.table("notes").insert({"text": "first"})


def widen(db):
    db.table("notes").add_column("rank", int)


def test_each_migration_runs_once_however_many_open_the_file(tmp_path):
    def rows(migrations):
        with open_database(tmp_path / "db", migrations, KgdstError) as db:
            return list(db.table("notes").rows)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(rows, [[create]] * 6)) == [[{"text": "first"}]] * 6
    with pytest.raises(ZeroDivisionError):
        rows([create, widen, lambda db: 1 / 0])
    assert rows([create]) == [{"text": "first"}]
    assert rows([create, widen]) == [{"text": "first", "rank": None}]
    with pytest.raises(KgdstError, match="written by a newer kgdst"):
        rows([create])


@pytest.mark.parametrize("end", [b"\n", b"\r", b"\r\n"])
def test_the_line_that_is_not_utf8_is_named(end):
    with pytest.raises(InputError, match="notes, line 3: this is not UTF-8"):
        plain_text(b"\xef\xbb\xbf" + end.join([b"a", b"", b"\xe9"]), "notes")


def test_the_longest_file_name_can_be_written(tmp_path):
    with replacing(path := tmp_path / ("x" * 255)) as scratch:
        scratch.write_text("whole")
    assert path.read_text() == "whole"
