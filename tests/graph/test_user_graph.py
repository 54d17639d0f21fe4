import random

import networkx as nx
import pandas as pd
import pytest
import rdflib

from kgdst.errors import InputError
from kgdst.graph.user_graph import parse_graph, plain_graph
from kgdst.linking.labels import LabelFinder

FACTS = {("Golden Mile", "cuisine", "Thai"), ("Golden Mile", "alias", "GM"), ("Thai", "region", "Asia")}
TURTLE = """# A menu
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:r1 a skos:Concept ; rdfs:label "Golden Mile"@en, "Milla de Oro"@es ; skos:altLabel "GM" ; :p1 :Thai ;
    rdfs:comment "Noisy" .
:p1 rdfs:label "cuisine" ; rdfs:range :Cuisine .
:Thai :region "Asia" .
"""
EDGES = pd.DataFrame(sorted(FACTS), columns=["source", "relation", "target"])


def graphml():
    graph = nx.DiGraph([("n0", "n1", {"relation": "cuisine"}), ("n1", "Asia", {"label": "region"})])
    graph.add_nodes_from(
        [("n0", {"label": "Golden Mile", "alias": "GM", "x": 3.5}), ("n1", {"name": "Thai"})]
    )
    return "\n".join(nx.generate_graphml(graph))


SAVED = {
    "CSV": EDGES.to_csv(index=False),
    "pandas": EDGES[["target", "source", "relation"]].to_csv(sep="\t"),
    "triples": EDGES.to_csv(header=["Subject", "Predicate", "Object"], index=False, sep=";"),
    "its own name for the relation": EDGES.to_csv(header=["from", "how", "to"], index=False),
    "Gephi": EDGES.rename(columns={"relation": "Label"}).assign(Type="Directed").to_csv(index_label="Id"),
    "a catalogue": "\ufeffid,Name,cuisine,region,alias\r\n1,Golden Mile,Thai,,GM\r\n2,thai,,Asia\r\n",
    "a catalogue of products": "product,alias,cuisine,region\nGolden Mile,GM,Thai\nThai,,,Asia\n",
    "a catalogue of anything": "venue,cuisine,region,alias\nGolden Mile,Thai,,GM\nThai,,Asia\n",
    "GraphML": graphml(),
    "Turtle": TURTLE,
    "N-Triples": rdflib.Graph().parse(data=TURTLE).serialize(format="nt"),
    "RDF/XML": rdflib.Graph().parse(data=TURTLE).serialize(format="xml"),
}


def read(text, name="graph", **options):
    return {fact[:3] for fact in parse_graph(text.encode(), name, **options)}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_facts(name):
    assert read(SAVED[name]) == FACTS


def test_only_an_edge_with_no_direction_has_no_relation():
    assert read("Source,Target,Type,Label\na,b,Directed,\nb,c,Undirected,near\n") == {
        ("a", "implies", "b"),
        ("b", "", "c"),
    }
    assert read("\n".join(nx.generate_graphml(nx.Graph([("a", "b")])))) == {("a", "", "b")}
    assert read("\n".join(nx.generate_graphml(nx.DiGraph([("a", "b")])))) == {("a", "implies", "b")}


def test_a_catalogue_may_have_the_columns_of_an_edge_list():
    assert read("name,from,to\nBA1,Leeds,Oslo|Bergen\n") == {
        ("BA1", "from", "Leeds"),
        ("BA1", "to", "Oslo"),
        ("BA1", "to", "Bergen"),
    }
    assert read("name,weight,colour\nanvil,50,black\n") == {
        ("anvil", "weight", "50"),
        ("anvil", "colour", "black"),
    }
    assert read("item,tag,weight\nanvil,iron,2\n") == {("anvil", "", "iron")}


def test_rdf_is_read_by_what_its_terms_mean():
    body = ':Soup skos:narrower :pho_ga . :GoldenMile a :Mall ; :address [ :town "Kallang" ] .'
    assert read(TURTLE.partition(":r1")[0] + body) == {
        ("pho ga", "broader", "Soup"),
        ("Golden Mile", "instance of", "Mall"),
        ("Golden Mile", "town", "Kallang"),
    }


def test_rdf_fetches_nothing_that_it_names(service):
    url = service.url
    imports = f"<{url}#a> <http://www.w3.org/2002/07/owl#imports> <{url}> . <{url}#a> <{url}#is> <{url}#b> ."
    xml = rdflib.Graph().parse(data=imports).serialize(format="xml")
    with_dtd = xml.replace("<rdf:RDF", f'<!DOCTYPE rdf:RDF SYSTEM "{url}">\n<rdf:RDF')
    assert read(imports) == read(with_dtd) == {("a", "is", "b")}
    assert not service.agents


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '<!DOCTYPE graphml [<!ENTITY e "soup">]><graphml>&e;</graphml>',
            "graph: this XML declares entities",
        ),
        ('<?xml version="1.0"?><gexf/>', "this XML is <gexf>"),
        (graphml()[:-20], "this GraphML cannot be read"),
        (TURTLE + ":a :b ; .\n", "graph, line 9: this is not valid RDF"),
        ('{"nodes": []}', "this is JSON"),
        ("laksa,is a,soup\n", "as source,relation,target does, or call the first column of a catalogue name"),
        ("name,colour\nanvil,black,white\n", "line 2: it has more cells than the header"),
        ("name,colour\n,black\n", 'line 2: its "name" is empty'),
        (
            "source,relation,target,weight\na,is,b,1\nA,is,B,2\n",
            "line 3: this edge was already given another",
        ),
        ("source,relation,target,weight\na,is,b,nan\n", '"nan" is not a weight'),
        ("name,colour\n", "graph has no edges"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("name", SAVED)
def test_a_damaged_or_overlarge_file_gets_a_message(name):
    with pytest.raises(InputError, match="more than 2 edges"):
        read(SAVED[name], max_edges=2)
    draw, data = random.Random(0), SAVED[name].encode()
    for _ in range(60):
        at = draw.randrange(len(data))
        try:
            facts = parse_graph(data[:at] + draw.randbytes(1) + data[at + draw.randrange(4) :], "graph")
        except InputError as error:
            assert str(error).startswith("graph")
        else:
            assert all(fact.source and fact.target for fact in facts)


def test_for_propagation_an_alias_says_its_node_and_is_no_node():
    facts = parse_graph(SAVED["CSV"].encode() + b"Thai,served at,Golden Mile\n", "graph")
    graph = plain_graph(facts)
    assert graph.adjacency().toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert LabelFinder(graph.nodes, facts).said("Is GM in Asia?") == ["Golden Mile", "Asia"]
