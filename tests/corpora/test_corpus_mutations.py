"""Whatever is done to a corpus or a track file, it is read or it is refused with an InputError."""

import json
import os
import random
from contextlib import suppress

import corpus_files as made
import pytest

from kgdst.corpora import corpus_statistics, load_corpus, write_table
from kgdst.corpora.recognition import read_corpus
from kgdst.corpora.source import CorpusFiles
from kgdst.errors import InputError
from kgdst.evaluation.dstc4_files import Track, format_track, official_csv, parse_track
from kgdst.trackers import fuzzy

ROUNDS = int(os.environ.get("KGDST_TEST_MUTATIONS", 400))
ODD_VALUES = [
    None,
    True,
    -1,
    1e308,
    -1e308,
    float("nan"),
    10**400,
    "",
    " ",
    "\ud800",
    "x" * 3000,
    [],
    {},
    [[]],
]
ODD_BYTES = [b"", b"\0", b"\xff", b"\n", b"\r", b"../", *(bytes([c]) for c in b"\"',;|=\\[]{}?\t")]


def mutate_bytes(data, draw):
    for _ in range(draw.randint(1, 3)):
        at, other = draw.randint(0, len(data)), draw.randint(0, len(data))
        insert = draw.choice([draw.choice(ODD_BYTES), draw.randbytes(1), data[other : other + 40]])
        data = data[:at] + insert + data[at + draw.choice([0, len(insert), len(insert), 20, len(data)]) :]
    return data


def mutate_tree(node, draw):
    if not isinstance(node, dict | list) or not node or draw.random() < 0.1:
        return draw.choice(ODD_VALUES)
    node = node.copy()
    key = draw.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if draw.random() < 0.15:
        del node[key]
    else:
        node[key] = mutate_tree(node[key], draw)
    return node


def mutate(content, draw):
    if isinstance(content, dict | list) and draw.random() < 0.7:
        return json.dumps(mutate_tree(content, draw)).encode()
    return mutate_bytes(made.as_bytes(content), draw)


def read(files, single=False):
    data = {name: made.as_bytes(content) for name, content in files.items()}
    return read_corpus(CorpusFiles("c", tuple(sorted(data)), data.__getitem__, single), False, None)


def some_are_refused(attempt, seed):
    draw, passed = random.Random(seed), 0
    for _ in range(ROUNDS):
        with suppress(InputError):
            attempt(draw)
            passed += 1
    return 0 < passed < ROUNDS


@pytest.mark.parametrize("name", made.FORMATS)
def test_mutated_corpora(name):
    def attempt(draw):
        files = made.FORMATS[name]()
        file = draw.choice(list(files))
        files[file] = mutate(files[file], draw)
        if draw.random() < 0.1:
            del files[draw.choice(list(files))]
        corpus = read({file: files[file]}, True) if file in files and draw.random() < 0.1 else read(files)
        # What is read must be usable.
        json.dumps(corpus_statistics(corpus))
        write_table(dialog for split in corpus.splits.values() for dialog in split).encode()
        fuzzy.build(corpus.ontology)

    assert some_are_refused(attempt, name)


def test_mutated_zips(tmp_path):
    path = tmp_path / "c.zip"
    whole = made.write_zip(path, made.multiwoz()).read_bytes()

    def attempt(draw):
        path.write_bytes(mutate_bytes(whole, draw))
        load_corpus(path)

    assert some_are_refused(attempt, 0)


def test_mutated_track_files():
    corpus = read(made.dstc4())
    dialogs = corpus.split("test")
    track = json.loads(format_track(dialogs, Track("d", 1.0, [[{"DISH": ("Satay",)}] * 4])))

    def attempt(draw):
        official_csv(dialogs, corpus.ontology, parse_track(mutate(track, draw), "t.json", dialogs)).encode()

    assert some_are_refused(attempt, 0)
