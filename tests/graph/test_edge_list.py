import networkx as nx
import pandas as pd
import pytest

from kgdst.errors import InputError
from kgdst.graph.user_graph import parse_graph, plain_graph

EDGES = [("laksa", "soup", 2.0), ("soup", "dish", 0.5)]
PLAIN = "laksa\tsoup\t2\nsoup\tdish\t0.5\n"
FRAME = nx.to_pandas_edgelist(nx.DiGraph([(a, b, {"weight": w}) for a, b, w in EDGES]))
SAVED = {
    "pandas": FRAME.to_csv(),
    "pandas with no index": FRAME.to_csv(index=False),
    "pandas with no names": pd.DataFrame(EDGES).to_csv(),
    "pandas with tabs": FRAME[["weight", "target", "source"]].to_csv(sep="\t"),
    "a decimal comma": FRAME.to_csv(sep=";", decimal=",", index=False),
    "Gephi": (
        "Source,Target,Type,Id,Label,timeset,Weight\n"
        "laksa,soup,Undirected,7,,,2.0\nsoup,dish,Undirected,8,,,0.5\n"
    ),
    "node1 and node2": "node1,node2,weight\n" + PLAIN.replace("\t", ","),
    "its own names": "food\tkind\tstrength\n" + PLAIN,
    "a relation": "source,relation,target,weight\nlaksa,is,soup,2\nsoup,is,dish,0.5\n",
    "comments": "# Soups; by me\n#\n# From\tTo\n" + PLAIN.replace("2\n", "2\n#later\n  # more, more\n"),
    "a tab only in a comment": "# a\tb\n" + PLAIN.replace("\t", ","),
    "a header as a comment": "#source\ttarget\tweight\n" + PLAIN,
    "CR line ends": PLAIN.replace("\n", "\r"),
}


def read(text):
    return [
        (edge.source, edge.target, edge.weight)
        for edge in plain_graph(parse_graph(text.encode(), "edges")).edges
    ]


@pytest.mark.parametrize("name", SAVED)
def test_an_edge_list_saved_another_way_is_the_same_graph(name):
    assert read(SAVED[name]) == EDGES


def test_a_column_that_is_no_weight_is_not_read_as_one():
    assert read("node1,node2\na,b\n") == read("Source,Target,Id\na,b,7\n") == [("a", "b", 1)]
    assert read("source,relation,target\na,is,b\n") == [("a", "b", 1)]


def test_the_separator_is_the_mark_that_most_lines_have():
    assert read("a,b\nfish &amp; chips,b\n") == [("a", "b", 1), ("fish &amp; chips", "b", 1)]


def test_signs_and_quotes_are_part_of_a_label():
    found = read('C\tC++\nC#\t"#1"\n"Thai" food\tO-\n')
    assert [edge[:2] for edge in found] == [("C", "C++"), ("C#", "#1"), ('"Thai" food', "O-")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\n#tag\tb\n", "line 2: this could be an edge or a comment."),
        ("a;b;1,500\n", 'line 1: "1,500" is not a weight'),
        ("\ta\tb\n\tb\tc\n", "line 1: expected two labels"),
        ("target,weight\nsoup,2\n", "the header has one column of labels"),
        ("a,b,Directed,0\n", "add a header that names source and target"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
