import csv
import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from corpus_files import TABLE, write, write_zip

from kgdst.corpora import load_corpus, read_table, workbook
from kgdst.errors import InputError

HEADER, *ROWS = csv.reader(io.StringIO(TABLE))


def saved(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_workbook_is_the_same_corpus_as_its_csv(tmp_path):
    expected = load_corpus(write(tmp_path, {"t.csv": TABLE}) / "t.csv").splits
    pd.read_csv(io.StringIO(TABLE)).astype({"dialog": float}).to_excel(tmp_path / "pandas.xlsx")
    untidy = saved(Notes=[["Read me"]], Trips=[["Our trips"], [], HEADER, *ROWS, [], [None] * 7 + ["aside"]])
    by_split = {s: [HEADER[:4], *(row[:4] for row in ROWS if row[4] == s)] for s in ("train", "dev", "test")}
    write(tmp_path, {"untidy.bin": untidy, "sheets.xlsx": saved(**by_split), "folder/t.xlsx": untidy})
    write_zip(tmp_path / "t.zip", {"t.xlsx": untidy, "~$t.xlsx": "a lock file"})
    for name in ("pandas.xlsx", "untidy.bin", "sheets.xlsx", "folder", "t.zip"):
        assert load_corpus(tmp_path / name).splits == expected


def test_a_workbook_beside_its_export_is_not_read_twice(tmp_path):
    corpus = load_corpus(write(tmp_path, {"t.csv": TABLE, "t.xlsx": saved(A=[HEADER, *ROWS])}))
    assert len(corpus.split("train")) == 2
    assert "t.xlsx is not read" in corpus.notes[0]


def test_cells_that_a_spreadsheet_converted_are_text_again():
    cells = [4, 2.5, True, datetime.time(7, 30), datetime.datetime(2027, 3, 1), "a_x000D_\nb"]
    (dialog,) = read_table(saved(A=[HEADER, *([1, "user", cell] for cell in cells)]), "t.xlsx")
    assert [turn.text for turn in dialog.turns] == ["4", "2.5", "TRUE", "07:30", "2027-03-01", "a\r\nb"]


def test_a_formula_gives_its_stored_result(tmp_path):
    data = saved(A=[HEADER, [1, "user", "=2+2"]])
    with pytest.raises(InputError, match=r"t\.xlsx, row 2: .* it was taken for a formula"):
        read_table(data, "t.xlsx")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"<v />", b"<v>4</v>").replace(b"<v></v>", b"<v>4</v>")
    assert read_table(write_zip(tmp_path / "t", parts).read_bytes(), "t.xlsx")[0].turns[0].text == "4"


def test_faulty_workbooks(monkeypatch):
    def refusal(data):
        with pytest.raises(InputError) as caught:
            read_table(data, "t.xlsx")
        return str(caught.value)

    whole = saved(A=[["Notes"]], B=[HEADER, [], [1, "driver", "hi"]])
    assert refusal(whole).startswith('t.xlsx, sheet B, row 3: the speaker cell says "driver"')
    assert "no row names the columns" in refusal(saved(A=[["Notes"]]))
    assert "this workbook cannot be read" in refusal(whole[:-40])
    assert "an .xls workbook" in refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    monkeypatch.setattr(workbook, "MAX_CELLS", 5)
    assert "more than 5 cells" in refusal(whole)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 5)
    assert "unpacks to over" in refusal(whole)
