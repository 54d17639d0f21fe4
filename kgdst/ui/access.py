"""Who is visiting, and what a server that is shared with others lets them do."""

import hashlib
import ipaddress
import re
import secrets

import streamlit as st

from kgdst.settings import flag

OWNER = "owner"
"""The one visitor of a server that is not shared."""

_COOKIE = "kgdst_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600
_TOKEN = re.compile(r"[0-9a-f]{32}")


def is_shared() -> bool:
    """Whether other machines can reach this server, directly or (KGDST_SHARED=1) through a proxy."""
    return flag("KGDST_SHARED") or not _is_loopback(st.get_option("server.address"))


def visitor() -> str:
    """The name under which this browser's uploads, runs and models are kept. It gives away no secret."""
    return hashlib.sha256(_token().encode()).hexdigest()[:24] if is_shared() else OWNER


def remember_visitor() -> None:
    """Leave the visitor's token in a cookie: a reload loses session state, and URLs get passed round."""
    if is_shared():
        cookie = f"{_COOKIE}={_token()}; path=/; max-age={_COOKIE_SECONDS}; samesite=strict"
        secure = '(location.protocol === "https:" ? "; secure" : "")'
        st.html(f'<script>document.cookie = "{cookie}" + {secure}</script>', unsafe_allow_javascript=True)


def _token() -> str:
    if _COOKIE not in st.session_state:
        sent = st.context.cookies.get(_COOKIE)
        known = isinstance(sent, str) and _TOKEN.fullmatch(sent)
        st.session_state[_COOKIE] = sent if known else secrets.token_hex(16)
    return str(st.session_state[_COOKIE])


def _is_loopback(address: str | None) -> bool:
    """With no address, Streamlit listens on every interface.

    >>> [_is_loopback(address) for address in ("localhost", "::1", "0.0.0.0", None)]
    [True, True, False, False]
    """
    try:
        return address == "localhost" or ipaddress.ip_address((address or "").strip("[]")).is_loopback
    except ValueError:
        return False
