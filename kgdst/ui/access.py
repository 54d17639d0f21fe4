"""Who is visiting, and what a server that is shared with others lets them do."""

import hashlib
import ipaddress
import re
import secrets

import streamlit as st

from kgdst.settings import flag
from kgdst.ui import internals

OWNER = "owner"
"""The one visitor of a server that is not shared."""

_COOKIE = "kgdst_visitor"
_COOKIE_SECONDS = 30 * 24 * 3600
_TOKEN = re.compile(r"[0-9a-f]{32}")
_SETTLED = "visitor-settled"

# A token that the browser already holds always wins. Two tabs may still write at the same instant, so each
# reads the cookie back a moment later. Where cookies are refused, the offered token lasts the session.
_KEEP_COOKIE = """
export default function ({ data, setStateValue }) {
  const held = () => document.cookie.match(`(?:^|; )${data.name}=([0-9a-f]{32})(?:;|$)`)?.[1] ?? data.token;
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `${data.name}=${held()}; path=/; max-age=${data.seconds}; samesite=strict${secure}`;
  setTimeout(() => (!data.settled || held() !== data.token) && setStateValue("token", held()), 100);
}
"""


def is_shared() -> bool:
    """Whether other machines can reach this server, directly or (KGDST_SHARED=1) through a proxy."""
    return flag("KGDST_SHARED") or not _is_loopback(st.get_option("server.address"))


def visitor() -> str:
    """The name under which this browser's uploads, runs and models are kept. It gives away no secret."""
    return hashlib.sha256(_token().encode()).hexdigest()[:24] if is_shared() else OWNER


def remember_visitor() -> None:
    """Keep the visitor's token in a cookie: a reload loses session state, and URLs get passed round.

    Tabs that open together all come without one, so each waits here to hear which token the browser kept.
    """
    if not is_shared():
        return
    # A script test has no URL, and no browser to ask.
    settled = _SETTLED in st.session_state or _is_token(st.context.cookies.get(_COOKIE)) or not st.context.url
    keep = st.components.v2.component("kgdst_visitor", js=_KEEP_COOKIE)
    offer = {"name": _COOKIE, "token": _token(), "seconds": _COOKIE_SECONDS, "settled": settled}
    with st.container(key=f"{internals.HIDDEN}-visitor"):
        kept = keep(key="visitor", data=offer, on_token_change=lambda: None).get("token")
    if _is_token(kept):
        st.session_state[_COOKIE], st.session_state[_SETTLED] = kept, True
    elif not settled:
        st.stop()


def _token() -> str:
    if _COOKIE not in st.session_state:
        sent = st.context.cookies.get(_COOKIE)
        st.session_state[_COOKIE] = sent if _is_token(sent) else secrets.token_hex(16)
    return str(st.session_state[_COOKIE])


def _is_token(sent: object) -> bool:
    return isinstance(sent, str) and _TOKEN.fullmatch(sent) is not None


def _is_loopback(address: str | None) -> bool:
    """With no address, Streamlit listens on every interface.

    >>> [_is_loopback(address) for address in ("localhost", "::1", "0.0.0.0", None)]
    [True, True, False, False]
    """
    try:
        return address == "localhost" or ipaddress.ip_address((address or "").strip("[]")).is_loopback
    except ValueError:
        return False
