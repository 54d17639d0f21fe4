"""Time label propagation on a fixed graph beside scipy's `splu`, and its `cg` with Jacobi.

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
from scipy.sparse.linalg import cg, splu

from kgdst.corpora import load_corpus
from kgdst.graph.fixed_graph import FixedGraph
from kgdst.graph.propagation import Vector, system_matrix
from kgdst.linking.text import tokenize

SMOOTHING = 1.0
TURNS = 320
AT_ONCE = 32  # in bulk, as a training solves its words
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


def milliseconds(solve: Callable[[Vector], Vector], cases: Sequence[Vector]) -> float:
    started = time.process_time()
    for y in cases:
        solve(y)
    return 1000 * (time.process_time() - started) / TURNS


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

    spoken = [turn for turn in turns if turn]
    chosen = np.random.default_rng(0).choice(len(spoken), TURNS)
    alone = [np.bincount(spoken[i], minlength=size).astype(float) for i in chosen]
    bulk = [np.column_stack(alone[start : start + AT_ONCE]) for start in range(0, TURNS, AT_ONCE)]
    plain = milliseconds(lambda y: cg(system, y, rtol=1e-6, M=jacobi)[0], alone)
    print(f"cg: {plain:.2f} ms a turn")
    symmetric = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    solvers = {
        "splu": lambda: splu(system.tocsc(), **symmetric),
        "FixedGraph": lambda: FixedGraph([str(node) for node in range(size)], adjacency, SMOOTHING),
    }
    for name, factorise in solvers.items():
        started = time.process_time()
        solve = factorise().solve
        seconds, residual = time.process_time() - started, np.abs(system @ solve(bulk[0]) - bulk[0]).max()
        print(
            f"{name}: {seconds:.2f} s to factorise, {milliseconds(solve, alone):.2f} ms a turn, "
            f"{milliseconds(solve, bulk):.2f} ms in bulk; largest residual {residual:.0e}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
