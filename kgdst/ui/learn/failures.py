"""Step 6: where the method fails, and what was measured about when the graph helps."""

from itertools import pairwise

import streamlit as st

from kgdst.graph.graph import WORD, Edge, Graph, Node
from kgdst.graph.propagation import Vector, propagate
from kgdst.linking.presets import Edits
from kgdst.linking.relations import PROPERTIES, find_relation
from kgdst.ui import shell
from kgdst.ui.learn import evidence, lesson, views
from kgdst.ui.learn.material import Offline, hear
from kgdst.ui.learn.senses import describe, sense_picture, sense_table
from kgdst.ui.learn.state import value_score
from kgdst.ui.picture import DrawnEdge, DrawnNode, Picture, dialog_picture

SENSE_TURNS = {
    "a trip": "We are flying to Java.",
    "a job": "Our team is moving to Java.",
    "a film": "We watched Casablanca.",
}
SENSE_OPTIONS = ("Java (island)", "Java (language)", "coffee")
LIKELIEST = "The one with most points"
SENSE_TEXT = """
A sense's points come from its fame and a few cues in the turn. Once a wrong sense is chosen, the scores
spread from it as confidently as from a right one. On the Dialog page you can click a word and correct it.
"""


def _senses() -> None:
    formula = r"\text{sense} = \arg\max_s\ \text{points}(s \mid \text{word})"
    left, bench = lesson.begin("Where it fails: wrong senses", SENSE_TEXT, formula)
    with left:
        question = f"“{SENSE_TURNS['a job']}” Which example sense wins?"
        lesson.predict("sense", question, SENSE_OPTIONS, sense_answer, {"sense-turn": SENSE_TURNS["a job"]})
    with bench:
        text = lesson.turn_box("sense-turn", SENSE_TURNS)
        # The examples come first here, as the lesson needs a word with several senses.
        knowledge = Offline(cached=False, examples=True)
        heard = hear(text, knowledge=knowledge).graph
        if not any(mention.senses for mention in heard.reading().mentions):
            knowledge = Offline()
            heard = hear(text, knowledge=knowledge).graph
        mention = max(heard.reading().mentions, key=lambda mention: len(mention.senses), default=None)
        if mention is None:
            shell.note("Every word was dropped. Type a turn that names something.")
            return
        picture, numbers = (column.container(gap="xsmall") for column in st.columns([45, 55]))
        with numbers:
            items = {ranked.sense.item.id: describe(ranked.sense.item) for ranked in mention.senses}
            chosen = st.selectbox(
                "Sense to use", [LIKELIEST, *items], format_func=lambda id_: items.get(id_, id_)
            )
            if chosen in items:
                edits, start = Edits({mention.node.removeprefix(WORD): chosen}), mention.start
                heard = hear(text, knowledge=knowledge, edits=edits).graph
                mention = next(m for m in heard.reading().mentions if m.start == start and m.senses)
            sense_table("wrong-senses", mention)
        with picture:
            views.graph("sense-graph", sense_picture(heard, mention), height=290)


def sense_answer() -> lesson.Answer:
    heard = hear(SENSE_TURNS["a job"], knowledge=Offline(cached=False, examples=True))
    best, second, *_ = max(heard.graph.reading().mentions, key=lambda mention: len(mention.senses)).senses
    why = f"It has {best.score:.1f} points against {second.score:.1f}. No word speaks of programming."
    return lesson.Answer(best.sense.item.label, why)


FEW, MANY = 2, 100
DRAWN = 4  # of the crowd
WORD_NODE, DISH, HUB, CUISINE = f"{WORD}laksa", "Laksa", "Malaysia", "Malaysian cuisine"
HUB_PLACES = {WORD_NODE: (0.0, 0.0), DISH: (0.0, 0.5), HUB: (0.45, 0.5), CUISINE: (0.2, 1.0)}
HUB_OPTIONS = ("It rises", "It stays", "It falls")
HUB_TEXT = """
A country is linked to its rivers, treaties and neighbours: it is a **hub**. Scores only move and are never
made, so all that the crowd takes is lost to the value we want.

kgdst gives dull properties light edges, and caps a hub's total weight.
"""


def hub_scores(crowd: int, mended: bool) -> tuple[Graph, Vector]:
    """A toy graph, in which a dish leads to its cuisine through a country."""
    others = [f"other {number}" for number in range(1, crowd + 1)]
    edges = [
        Edge(WORD_NODE, "name", DISH, 1.0, "file"),
        Edge(DISH, "origin", HUB, 1.0, "file"),
        Edge(HUB, "cuisine", CUISINE, 1.0, "file"),
        *(Edge(HUB, "", other, find_relation(PROPERTIES, "other").weight, "file") for other in others),
    ]
    graph = Graph((Node(id_, id_.removeprefix(WORD), ("file",)) for id_ in (*HUB_PLACES, *others)), edges)
    adjacency = graph.adjacency(weighted=mended, damp_hubs=mended)
    return graph, propagate(adjacency, graph.words().astype(float), smoothing=1.0)


def _hubs() -> None:
    left, bench = lesson.begin("Where it fails: hubs", HUB_TEXT, r"\textstyle\sum_i f_i = \sum_i y_i")
    with left:
        question = (
            f"Give Malaysia {MANY} other neighbours in place of {FEW}. What happens to its cuisine's score?"
        )
        lesson.predict("hub", question, HUB_OPTIONS, hub_answer, {"crowd": MANY, "mended": False})
    with bench:
        first, second = st.columns([55, 45], vertical_alignment="center")
        crowd = first.slider("Malaysia's other neighbours", 0, 200, **lesson.kept("crowd", FEW))
        mended = second.toggle("Weigh the edges and damp hubs", **lesson.kept("mended", False))
        graph, f = hub_scores(crowd, mended)
        nodes, named = graph.nodes[: len(HUB_PLACES) + DRAWN], len(HUB_PLACES)
        dots = [
            DrawnNode(
                node.id,
                node.label,
                float(f[i]),
                "box" if node.is_word else "dot",
                f"{node.label}\nf = {f[i]:.4f}",
                place=HUB_PLACES.get(node.id, (1.0, (i - named) / (DRAWN - 1))),
            )
            for i, node in enumerate(nodes)
        ]
        links = [DrawnEdge(edge.source, edge.target, edge.relation) for edge in graph.edges[: len(nodes) - 1]]
        caption = f"A toy graph. Showing {len(nodes)} of {len(graph)} nodes."
        picture, numbers = st.columns([55, 45])
        with picture:
            views.graph("hub-graph", Picture(dots, links, caption, (("box", "said"), ("dot", "item"))), 320)
        with numbers:
            rows = [
                (f"“{dot.label}”" if dot.shape == "box" else dot.label, dot.score) for dot in dots[:named]
            ]
            views.table("hub", ("Node", "Score f"), [*rows, (f"All {crowd} others", float(f[named:].sum()))])


def hub_answer() -> lesson.Answer:
    few, many, mended = (
        float(f[graph.index[CUISINE]])
        for graph, f in (hub_scores(FEW, False), hub_scores(MANY, False), hub_scores(MANY, True))
    )
    why = f"It goes from {few:.4f} to {many:.4f}, like each of the crowd. With weights: {mended:.4f}."
    return lesson.Answer(lesson.compared(many, few, HUB_OPTIONS), why)


THAI = "Thai cuisine"
NEGATION_TURNS = {
    "want": "I want Thai food.",
    "don't want": "I don't want Thai food.",
    "not for me": "Thai food is not for me.",
    "never tire": "I never get tired of Thai food.",
}
NEGATION_OPTIONS = ("It rises", "It stays", "It falls")
NEGATION_TEXT = """
The graph sees which concepts were said, and not what was said about them. “Not” is a stop word, and $y$ is
never negative.

So the `zero-shot` tracker looks for cues such as “don't” just before a value. Can you fool that rule?
"""


def _negation() -> None:
    formula = r"y \ge 0 \;\Rightarrow\; f \ge 0"
    left, bench = lesson.begin("Where it fails: negation", NEGATION_TEXT, formula)
    with left:
        question = f"Change “I want” to “I don't want”. What happens to the score $f$ of {THAI}?"
        scene = {"negation-turn": NEGATION_TURNS["don't want"]}
        lesson.predict("negation", question, NEGATION_OPTIONS, negation_answer, scene)
    with bench:
        text = lesson.turn_box("negation-turn", NEGATION_TURNS)
        tried: list[str] = st.session_state.setdefault(lesson.key("tried"), [])
        tried[:] = [text, *(other for other in tried if other != text)][:8]
        rows = []
        for turn in filter(str.strip, tried):
            heard = hear(turn, "FOOD")
            frame = "; ".join(f"{belief.slot} = {belief.value}" for belief in heard.states[-1].beliefs)
            rows.append((turn, value_score(heard, THAI), frame or "empty"))
        picture, numbers = st.columns([42, 58])
        with picture:
            heard = hear(text, "FOOD")
            views.graph("negation-graph", dialog_picture(heard.graph.scores, limit=6), height=270)
        with numbers:
            views.table("negation", ("Turns you have tried", f"f of {THAI}", "Frame"), rows)


def negation_answer() -> lesson.Answer:
    wanted, refused = (
        value_score(hear(NEGATION_TURNS[name], "FOOD"), THAI) for name in ("want", "don't want")
    )
    why = f"It is {wanted:.4f} before and {refused:.4f} after. Only a rule can keep it out of the frame."
    return lesson.Answer(lesson.compared(refused, wanted, NEGATION_OPTIONS), why)


CASES = {"Wrong senses": _senses, "Hubs": _hubs, "Negation": _negation, "Does it help?": evidence.show}


def show() -> None:
    start = lesson.kept("case", next(iter(CASES)))
    CASES[str(st.pills("Case", CASES, required=True, label_visibility="collapsed", wrap=True, **start))]()


def next_case() -> str | None:
    return dict(pairwise(CASES)).get(st.session_state[lesson.key("case")])
