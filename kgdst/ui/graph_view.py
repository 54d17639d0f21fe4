"""pyvis's network, drawn in place: it keeps its layout and zoom, and loads nothing from outside."""

from collections.abc import Callable

from kgdst.ui.components import mount
from kgdst.ui.internals import vis_script_url
from kgdst.ui.picture import VIRIDIS, Picture


def graph_view(
    picture: Picture,
    *,
    key: str,
    height: int = 480,
    on_click: Callable[[str], None] | None = None,
    empty: str = "",
) -> None:
    """`on_click` is called before the next run, with the id of the node clicked or chosen by keyboard."""
    data = {
        "script": vis_script_url(),
        "nodes": picture.vis_nodes(),
        "edges": picture.vis_edges(),
        "caption": picture.caption,
        "legend": picture.legend,
        "scale": {"name": picture.scale_name, "top": picture.scale_top, "colours": VIRIDIS},
        "height": height,
        "empty": empty,
    }
    mount("graph", ("layout.js", "graph.js"), data, key=key, on_event=on_click)
