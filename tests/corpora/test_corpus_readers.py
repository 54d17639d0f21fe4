import json
import struct
import zipfile

import corpus_files as made
import pytest
from corpus_files import FORMATS, write, write_zip

from kgdst.corpora import assembly, corpus_statistics, load_corpus, read_utterances, source
from kgdst.dialog import Label, Turn
from kgdst.errors import InputError


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        load_corpus(path, name="c", **options)
    return str(caught.value)


@pytest.mark.parametrize("name", FORMATS)
def test_a_folder_and_a_nested_zip_give_the_same_corpus(name, tmp_path):
    files = FORMATS[name]()
    litter = {"__MACOSX/data/log.json": b"\0", "data/._woz_train_en.json": b"\0", ".DS_Store": b"\0"}
    folder = load_corpus(write(tmp_path / "a", files))
    zipped = load_corpus(write_zip(tmp_path / "upload.bin", files | litter, prefix="x/y-master/"))
    assert folder.format == zipped.format == name
    assert folder.splits == zipped.splits
    assert folder.ontology.topics == zipped.ontology.topics


def test_dstc4(tmp_path):
    files = made.dstc4()
    del files["data/02/label.json"]
    corpus = load_corpus(write(tmp_path, files))
    (dialog,), (unlabelled,) = corpus.split("train"), corpus.split("test")
    assert dialog.turns[:3] == (
        Turn("Hello.", "system", "OPENING"),
        Turn("Is the Satay good?", "user", "FOOD", begins=True),
        Turn("Yes, and the Laksa.", "system", "FOOD"),
    )
    assert dialog.scored == unlabelled.scored == (False, True, True, True)
    assert dialog.labels[:2] == (None, Label({"DISH": ("Satay", "Laksa")}))
    assert unlabelled.labels == (None,) * 4


def test_dstc2_hears_the_recogniser_unless_asked_for_transcripts(tmp_path):
    folder = write(tmp_path, made.dstc2())
    system, user = load_corpus(folder).split("dev")[0].turns
    assert (system.text, system.speaker, user.text) == ("Hello?", "system", "tie food")
    assert dict(user.hypotheses) == pytest.approx({"tie food": 0.625, "thai food": 0.375})
    assert load_corpus(folder, transcripts=True).split("dev")[0].turns[1] == Turn(
        "thai food please", topic="GOAL"
    )


@pytest.mark.parametrize("given", [".", "data/woz"])
def test_woz_in_upstreams_layout(given, tmp_path):
    corpus = load_corpus(write(tmp_path, made.woz()) / given)
    assert corpus.ontology.topics == {"GOAL": {"food": ("thai", "greek", "dontcare")}}
    (dialog,) = corpus.split("train")
    assert [turn.speaker for turn in dialog.turns] == ["user", "system", "user"]
    assert dialog.labels == (Label({"food": ("thai",)}), None, Label({"food": ("thai",)}))


def test_a_renamed_file_is_known_by_its_content(tmp_path):
    write(tmp_path, {"a.dat": made.woz()["data/woz/woz_train_en.json"], "b.txt": made.TABLE})
    assert [load_corpus(tmp_path / name).format for name in ("a.dat", "b.txt")] == ["woz", "table"]


def test_multiwoz_keeps_each_services_goal_and_hides_dev_values(tmp_path):
    corpus = load_corpus(write(tmp_path, made.multiwoz()))
    times = {"taxi-leaveat": ("5 pm", "17:00")}
    assert corpus.split("train")[0].labels[2:] == (
        Label({"hotel-area": ("north",), **times}, alternatives=True),
        Label(times, alternatives=True),
    )
    assert corpus.ontology.topics["GOAL"] == {
        "hotel-area": ("north", "south", "dontcare"),
        "taxi-leaveat": ("5 pm", "17:00", "dontcare"),
    }
    assert not corpus.ontology.several
    assert corpus_statistics(corpus)["splits"]["dev"]["outside_ontology"] == 2


def test_a_split_list_cannot_lead_outside_the_corpus(tmp_path):
    files = made.dstc4()
    write(tmp_path, {"private/log.json": files["data/01/log.json"]})
    for entry in ("../../private", tmp_path / "private"):
        changed = files | {"scripts/config/dstc4_train.flist": f"{entry}\n"}
        for path in (write(tmp_path / "c", changed), write_zip(tmp_path / "c.zip", changed)):
            assert "dstc4_train.flist, line 1: the corpus has no " in refusal(path)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("scripts/config/ontology_dstc4.json", None, "c: ontology_dstc4.json is missing."),
        (
            "data/02/log.json",
            None,
            "c/scripts/config/dstc4_test.flist, line 1: the corpus has no 02/log.json.",
        ),
        ("scripts/config/dstc4_test.flist", ("02", "01"), "line 1: 01 is already in test."),
        ("data/01/log.json", ("Hello.", 'He"llo'), "c/data/01/log.json, line 7: this is not valid JSON"),
        (
            "data/01/log.json",
            ("Hello.", "la " * 700),
            "c/data/01/log.json, dialog 1, turn 1: This turn has 2,099",
        ),
        ("data/01/log.json", ("Hello.", "\\ud800"), "c/data/01/log.json: "),
        ("data/01/log.json", ('"O"', '"X"'), "$.utterances[0].segment_info.target_bio"),
        ("data/01/log.json", ("TOURIST", "Driver"), 'utterance 1: the speaker is "Driver".'),
        ("data/01/label.json", ("frame_label", "frame"), "label.json, utterance 1: frame_label is missing."),
        ("data/01/label.json", ('id": 1', 'id": 2'), "it labels session 2, but log.json is session 1."),
    ],
)
def test_a_faulty_corpus_names_the_file_and_the_cause(file, change, message, tmp_path):
    files = made.dstc4()
    text = made.as_bytes(files.pop(file)).decode()
    assert message in refusal(write(tmp_path, files | ({file: text.replace(*change)} if change else {})))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x1f\x8b\x08", "c: this archive is not a zip."),
        (b'{"informable": {}}', "c: this JSON file is not a corpus by itself."),
        (b'[{"dialogue_idx": 1, "dia', "c, line 1: this is not valid JSON"),
        (b"[" + b"1" * 5000 + b"]", "c: a number in it is too long."),
        (b"[" * 100_000, "c: this JSON is nested too deeply."),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_corpus(content, message, tmp_path):
    assert refusal(write(tmp_path, {"f": content}) / "f").startswith(message)


def test_a_path_that_is_no_corpus(tmp_path):
    assert refusal(tmp_path).startswith("c: there is no corpus in it.")
    assert refusal(tmp_path / "absent").startswith("c: No such file or directory.")
    assert refusal(tmp_path / ("x" * 300)).startswith("c: File name too long.")
    assert refusal("woz") == "woz has not been downloaded. Run `kgdst corpus get woz`."


def test_faulty_zips(tmp_path):
    path = tmp_path / "c.zip"
    whole = write_zip(path, made.table(), method=zipfile.ZIP_STORED).read_bytes()
    entry = whole.index(b"PK\x01\x02")

    def patched(offset, data):
        return whole[:offset] + data + whole[offset + len(data) :]

    for data, message in [
        (whole[:-30], "c: the zip is damaged or cut short"),
        (whole.replace(b"Thai", b"Thay"), "c/trips.csv: the zip is damaged or cut short (Bad CRC-32"),
        (patched(entry + 8, b"\x01"), "c: the zip has a password."),
        (
            patched(entry + 24, struct.pack("<I", 3 * 10**9)),
            "c: the zip unpacks to 3,000 MB and the limit is",
        ),
        (
            patched(entry + 24, struct.pack("<I", 2 * 10**8)),
            "c/trips.csv: the file is over the limit of 100 MB.",
        ),
        (patched(entry + 24, struct.pack("<I", 10)), "c/trips.csv: the zip is damaged"),
    ]:
        path.write_bytes(data)
        assert refusal(path).startswith(message)
    assert "Save the table as CSV" in refusal(write_zip(path, {"[Content_Types].xml": ""}))
    assert "c/inner.zip: this is still packed." in refusal(write_zip(path, {"inner.zip": whole}))


@pytest.mark.parametrize("name", FORMATS)
def test_limits_on_turns_and_files(name, tmp_path, monkeypatch):
    paths = write(tmp_path / "c", FORMATS[name]()), write_zip(tmp_path / "c.zip", FORMATS[name]())
    monkeypatch.setattr(assembly, "MAX_TURNS", 1)
    assert all("more than 1 turns, the limit" in refusal(path) for path in paths)
    monkeypatch.setattr(source, "MAX_FILES", 0)
    assert all("more than 0 files" in refusal(path) for path in paths)


def test_plain_text(tmp_path):
    write(tmp_path, {"a.txt": "\ufeffthai food\r\n\r\nsystem: Where?\n", "b.txt": "ok\n" + "x" * 2001})
    assert read_utterances(tmp_path / "a.txt") == (Turn("thai food"), Turn("Where?", "system"))
    with pytest.raises(InputError, match=r"b\.txt, line 2: This turn has 2,001 characters"):
        read_utterances(tmp_path / "b.txt")


def test_check_command(cli, tmp_path):
    found = json.loads(cli("corpus", "check", write(tmp_path / "c", made.dstc4()), "--json").out)
    assert found["format"] == "dstc4"
    assert {name: (s["dialogs"], s["scored_turns"]) for name, s in found["splits"].items()} == {
        "train": (1, 3),
        "test": (1, 3),
    }
    assert cli("corpus", "check", "sample").out.startswith("format: dstc4\n")
    failed = cli("corpus", "check", tmp_path / "absent")
    assert (failed.code, failed.out) == (2, "")


@pytest.mark.realdata
def test_the_public_corpora(shared, dstc2_folder, multiwoz_folder, sgd_folder):
    for folder, name, sizes in [
        (shared / "data" / "woz", "woz", {"train": (600, 2536), "dev": (200, 830), "test": (400, 1646)}),
        (dstc2_folder, "dstc2", {"train": (1612, 11677), "dev": (506, 3934)}),
        (multiwoz_folder, "multiwoz", {"train": (5756, 36224), "dev": (298, 2156)}),
        (sgd_folder, "sgd", {"train": (639, 5154), "dev": (384, 2900)}),
    ]:
        found = corpus_statistics(load_corpus(folder))
        assert found["format"] == name
        assert {split: (s["dialogs"], s["scored_turns"]) for split, s in found["splits"].items()} == sizes
