"""One SPARQL request, and what each way of failing means."""

import json
import re
import time
import zlib
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Literal, TypeAlias
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin, urlsplit

from kgdst.settings import VERSION

WIKIDATA_ENDPOINTS = ("https://query.wikidata.org/sparql", "https://query-next.wikidata.org/sparql")
MAX_REPLY_BYTES = 100_000_000
MAX_REDIRECTS = 3

# How Blazegraph says that a query took too long, and QLever that it took too much memory or time.
_GAVE_UP = re.compile(r'TimeoutException|Tried to allocate|"exception".*timed out', re.DOTALL)

Rows: TypeAlias = list[dict[str, str]]
Fault: TypeAlias = Literal[
    "absent",  # nothing usable at this address: the other endpoint may serve
    "silent",  # no answer in time
    "overloaded",  # this endpoint wants a rest, and the other may serve
    "heavy",  # the service gave up on this query: a smaller one may pass
    "throttled",  # we were told to stay away, from every endpoint, until some time
    "broken",  # anything else
]


class SparqlError(Exception):
    def __init__(self, fault: Fault, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.fault = fault
        self.wait = wait  # seconds until we may ask again


def user_agent(contact: str | None) -> str:
    """Wikimedia's format. Only printable ASCII is safe in a header.

    >>> user_agent("me@example.org\\r\\nX: y").split(" ", 1)[1]
    '(me@example.orgX: y) SPARQLWrapper/2.0'
    """
    who = re.sub(r"[^ -~]|[()]", "", contact or "") or "dialog state tracking demo; no contact set"
    return f"kgdst/{VERSION} ({who}) SPARQLWrapper/2.0"


def select(endpoint: str, query: str, agent: str, timeout: int) -> Rows:
    """Run a SELECT query within `timeout` seconds. Anything but a whole result raises SparqlError."""
    from kgdst.wikidata.transport import post  # SPARQLWrapper loads rdflib

    deadline = time.monotonic() + timeout
    try:
        for redirects in range(MAX_REDIRECTS + 1):
            with post(endpoint, query, agent, timeout) as response:
                if not 300 <= (response.status or 0) < 400:
                    return _result(response, deadline, moved=redirects > 0)
                endpoint = _follow(endpoint, response.headers.get("Location", ""))
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error.reason if isinstance(error, URLError) else error, TimeoutError):
            raise SparqlError("silent", f"no answer came in {timeout} seconds") from error
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise SparqlError(
                "absent", "its certificate is not trusted; a proxy may be in the way"
            ) from error
        raise SparqlError("absent", "the service could not be reached") from error
    raise SparqlError("absent", "the service redirects in a circle")


def _follow(endpoint: str, location: str) -> str:
    """Where to send the query again. It holds a user's words, so it never goes to a stranger.

    >>> _follow("https://query.wikidata.org/sparql", "//next.wikidata.org/q")
    'https://next.wikidata.org/q'
    """
    target = urljoin(endpoint, location)
    old, new = urlsplit(endpoint), urlsplit(target)
    wikimedia = all((url.hostname or "").endswith(".wikidata.org") for url in (old, new))
    if new.scheme in {old.scheme, "https"} and (wikimedia or new.hostname == old.hostname):
        return target
    raise SparqlError(
        "absent",
        f"it redirects to {new.scheme}://{new.hostname}. If you trust that, set KGDST_ENDPOINT to it",
    )


def _result(response: HTTPResponse | HTTPError, deadline: float, moved: bool) -> Rows:
    try:
        if isinstance(response, HTTPError):
            raise _refusal(response, deadline)
        return _rows(_read(response, deadline), response.headers.get_content_type())
    except SparqlError as error:
        if moved and error.fault == "broken":  # such as a page that says the service has closed
            raise SparqlError("absent", "it redirects to something that is no query service") from error
        raise


def _read(response: HTTPResponse | HTTPError, deadline: float) -> bytes:
    """The socket's limit is per read, so a trickling reply needs a deadline of our own."""
    packed = response.headers.get("Content-Encoding") == "gzip"
    body, gzip = bytearray(), zlib.decompressobj(wbits=31)
    while chunk := response.read1(1 << 16):
        try:
            body += gzip.decompress(chunk, MAX_REPLY_BYTES + 1) if packed else chunk
        except zlib.error as error:
            raise SparqlError("broken", "the reply could not be unpacked") from error
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > MAX_REPLY_BYTES:
            raise SparqlError("heavy", "the reply was too large")
    return bytes(body)


def _rows(body: bytes, content_type: str) -> Rows:
    try:
        bindings = json.loads(body)["results"]["bindings"]
        return [{name: str(cell["value"]) for name, cell in row.items()} for row in bindings]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        if isinstance(error, ValueError) and (not body or "json" in content_type):
            raise SparqlError("heavy", "the reply was cut short") from error
        raise SparqlError("broken", "the reply was not SPARQL results; a proxy may be in the way") from error


def _refusal(error: HTTPError, deadline: float) -> SparqlError:
    code = error.code
    try:
        body = _read(error, deadline).decode(errors="replace")
    except (OSError, HTTPException, SparqlError):
        body = ""  # the status says enough
    if code in {413, 431, 504} or (code in {429, 500} and _GAVE_UP.search(body)):
        return SparqlError("heavy", f"the query was too heavy ({code})")
    if code == 403 and (ban := re.search(r"banned until (\S*\d[Z]?)?", body)):
        return SparqlError("throttled", "this address is banned for now", _seconds_until(ban[1], 86_400))
    if code == 403:
        return SparqlError(
            "absent", "it refused our User-Agent (403). Set KGDST_CONTACT to your e-mail address or URL"
        )
    if code in {429, 503}:
        wait = _seconds_until(error.headers.get("Retry-After"), 60)
        fault: Fault = "throttled" if code == 429 else "overloaded"
        return SparqlError(fault, f"the service asked us to wait ({code})", wait)
    if code in {404, 410, 502}:
        return SparqlError("absent", f"there is no service at that address ({code})")
    return SparqlError("broken", f"the service answered {code}")


def _seconds_until(moment: str | None, default: float) -> float:
    """Read whole seconds, an ISO time or an HTTP date."""
    moment = (moment or "").strip()
    if moment.isdecimal():
        return float(moment)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            when = parse(moment)
        except ValueError:
            continue
        return max(1.0, when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time())
    return default
