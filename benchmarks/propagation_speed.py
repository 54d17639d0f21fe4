"""Time label propagation on a fixed graph beside scipy's `cg` with a Jacobi preconditioner.

python benchmarks/propagation_speed.py EXTRACT.nt.gz CORPUS [NODES]

The graph is the corpus's words, the items that they name, those items' neighbours in either direction, and
every statement among them. Neighbours are left out at random to bring it down to NODES, or 25,000.
Times are CPU time.
"""

import gzip
import re
import sys
import time
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from kgdst.corpora import load_corpus
from kgdst.graph.fixed_graph import FixedGraph
from kgdst.graph.propagation import Vector, system_matrix
from kgdst.linking.text import tokenize

SMOOTHING = 1.0
TURNS = 300  # timed one by one
_NAME = re.compile(r'<[^>]*/(Q\d+)> <[^>]*#(?:label|altLabel)> "(.*)"@')
_STATEMENT = re.compile(r"<[^>]*/(Q\d+)> <[^>]*/direct/P\d+> <[^>]*/(Q\d+)>")


def subgraph(extract: str, words: Sequence[str], size: int) -> sparse.csr_array:
    """The adjacency, with the words as its first nodes."""
    number, names, statements = {word: i for i, word in enumerate(words)}, [], []
    with gzip.open(extract, "rt", encoding="utf-8") as lines:
        for line in lines:
            if found := _STATEMENT.match(line):
                statements.append((found[1], found[2]))
            elif (found := _NAME.match(line)) and found[2].lower() in number:
                names.append((found[2].lower(), found[1]))
    named = {item for _, item in names}
    neighbours = sorted({item for pair in statements if not named.isdisjoint(pair) for item in pair} - named)
    for item in [*sorted(named), *np.random.default_rng(0).permutation(neighbours).tolist()][
        : size - len(words)
    ]:
        number[item] = len(number)
    ends = np.array(
        [(number[a], number[b]) for a, b in names + statements if a in number and b in number and a != b]
    )
    matrix = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(number), len(number)))
    return sparse.csr_array((matrix + matrix.T > 0).astype(float))


def milliseconds(work: Callable[[list[int]], Vector], turns: Sequence[list[int]]) -> float:
    started = time.process_time()
    for turn in turns:
        work(turn)
    return 1000 * (time.process_time() - started) / len(turns)


def main(extract: str, corpus: str, nodes: str = "25000") -> None:
    dialogs = [dialog for split in load_corpus(corpus).splits.values() for dialog in split]
    words: dict[str, int] = {}
    turns = [
        sorted({words.setdefault(token.word, len(words)) for token in tokenize(turn.text) if not token.stop})
        for dialog in dialogs
        for turn in dialog.turns
    ]
    adjacency = subgraph(extract, list(words), int(nodes))
    size, system = adjacency.shape[0], system_matrix(adjacency, SMOOTHING)
    jacobi = sparse.diags_array(1 / system.diagonal()).tocsr()
    print(f"{size:,} nodes, {adjacency.nnz // 2:,} edges, {len(words):,} words, {len(turns):,} turns")

    def indicator(turn: list[int]) -> Vector:
        return np.bincount(turn, minlength=size).astype(float)

    def baseline(turn: list[int]) -> Vector:
        return np.asarray(cg(system, indicator(turn), rtol=1e-6, M=jacobi)[0])

    started = time.process_time()
    graph = FixedGraph(adjacency, SMOOTHING)
    factorising = time.process_time() - started

    def seen(turn: list[int]) -> Vector:
        return graph.propagate(dict.fromkeys(turn, 1.0))

    def new(turn: list[int]) -> Vector:
        graph.column.cache_clear()
        return seen(turn)

    spoken = [turn for turn in turns if turn]
    some = [spoken[i] for i in np.random.default_rng(0).choice(len(spoken), min(TURNS, len(spoken)), False)]
    plain, cold = milliseconds(baseline, some), milliseconds(new, some)
    milliseconds(seen, some)
    warm = milliseconds(seen, some)
    residuals = [
        max(np.abs(system @ work(turn) - indicator(turn)).max() for turn in some[:20])
        for work in (baseline, seen)
    ]
    print(
        f"Factorising: {factorising:.2f} s. Largest residual: cg {residuals[0]:.0e}, ours {residuals[1]:.0e}"
    )
    print(f"A turn of {np.mean([len(turn) for turn in some]):.1f} words with cg: {plain:.2f} ms")
    print(f"  every word new:  {cold:.2f} ms, {plain / cold:.1f}x")
    print(f"  every word seen: {warm:.3f} ms, {plain / warm:.0f}x")

    graph.column.cache_clear()
    whole = factorising + milliseconds(seen, turns) * len(turns) / 1000
    scaled = plain * len(spoken) / 1000
    print(f"Every turn, with factorising: {whole:.1f} s; cg, scaled: {scaled:.0f} s; {scaled / whole:.0f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
