"""Starting the app's server."""

import socket
import threading
from pathlib import Path

from kgdst.errors import InputError
from kgdst.settings import IN_CHECKOUT, PACKAGE

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def app_script() -> Path:
    """In a wheel the scripts have a folder of their own, since that folder goes first on `sys.path`."""
    return (PACKAGE.parent if IN_CHECKOUT else PACKAGE / "_app") / "app.py"


def serve(host: str, port: int, open_browser: bool) -> None:
    """Run until interrupted. The other settings are in .streamlit/config.toml, beside the script."""
    from kgdst.ui.internals import run_streamlit

    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host."
        ) from error
    options = [
        f"--server.address={host}",
        f"--server.port={port}",
        "--browser.gatherUsageStats=false",
        "--server.showEmailPrompt=false",
    ]
    if host not in LOOPBACK:
        # Naming the address keeps Streamlit from asking an outside service for it.
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        options += ["--server.allowedHosts=*", f"--browser.serverAddress={name}"]
    if not open_browser:
        options += ["--server.headless=true"]
    threading.Thread(target=_warm_up, daemon=True).start()
    run_streamlit(app_script(), options)


def _warm_up() -> None:
    """Load the tokenizer and the base graph while the browser is still loading the page."""
    from kgdst.corpora.ontology import default_ontology
    from kgdst.linking.base_graph import base_graph
    from kgdst.linking.text import tokenize

    base_graph(default_ontology(), True)
    tokenize("")
