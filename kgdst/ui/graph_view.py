"""pyvis's network, drawn in place: it keeps its layout and zoom, and loads nothing from outside."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from streamlit.components import v1

from kgdst.ui.components import mount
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
    # Served as a file, the 470 kB script is fetched once; inline, it would travel with every turn.
    library = v1.declare_component("vis", path=_vis_folder())
    data = {
        "script": f"component/{library.name}/vis-network.min.js",
        "nodes": picture.vis_nodes(),
        "edges": picture.vis_edges(),
        "caption": picture.caption,
        "legend": picture.legend,
        "scale": {"name": picture.scale_name, "top": picture.scale_top, "colours": VIRIDIS},
        "height": height,
        "empty": empty,
    }
    mount("graph", ("layout.js", "graph.js"), data, key=key, on_event=on_click)


def _vis_folder() -> Path:
    """Found without importing pyvis, which would load IPython."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return Path(spec.origin).parent / "templates" / "lib" / "vis-9.1.2"
