"""One SPARQL request, and what each way of failing means."""

import json
import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Literal, TypeAlias
from urllib.error import HTTPError, URLError

from kgdst.settings import VERSION

WIKIDATA_ENDPOINTS = ("https://query.wikidata.org/sparql", "https://query-next.wikidata.org/sparql")
MAX_REPLY_BYTES = 100_000_000

Rows: TypeAlias = list[dict[str, str]]
Fault: TypeAlias = Literal[
    "absent",  # nothing usable at this address: the other endpoint may serve
    "silent",  # no answer in time
    "heavy",  # the service gave up on this query: a smaller one may pass
    "throttled",  # we were told to stay away until some time
    "broken",  # anything else
]


class SparqlError(Exception):
    def __init__(self, fault: Fault, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.fault = fault
        self.wait = wait  # seconds, when throttled


def user_agent(contact: str | None) -> str:
    """Wikimedia's format. Only printable ASCII is safe in a header.

    >>> user_agent("me@example.org\\r\\nX: y").split(" ", 1)[1]
    '(me@example.orgX: y) SPARQLWrapper/2.0'
    """
    who = re.sub(r"[^ -~]|[()]", "", contact or "") or "dialog state tracking demo; no contact set"
    return f"kgdst/{VERSION} ({who}) SPARQLWrapper/2.0"


def select(endpoint: str, query: str, agent: str, timeout: int) -> Rows:
    """Run a SELECT query within `timeout` seconds. Anything but a whole result raises SparqlError."""
    from SPARQLWrapper import JSON, POST, SPARQLWrapper
    from SPARQLWrapper.SPARQLExceptions import EndPointNotFound, SPARQLWrapperException

    wrapper = SPARQLWrapper(endpoint, agent=agent, returnFormat=JSON)  # holds the query, so never shared
    wrapper.setMethod(POST)
    wrapper.setOnlyConneg(True)
    wrapper.setTimeout(timeout)
    wrapper.setQuery(query)
    deadline = time.monotonic() + timeout
    try:
        with wrapper.query().response as response:
            return _rows(_read(response, deadline), response.headers.get_content_type())
    except HTTPError as error:
        raise _refusal(error, deadline) from error
    except EndPointNotFound as error:
        raise SparqlError("absent", "the address was not found (404)") from error
    except SPARQLWrapperException as error:
        if "TimeoutException" in str(error):
            raise SparqlError("heavy", "the query timed out") from error
        raise SparqlError("broken", f"the service refused the query ({type(error).__name__})") from error
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error.reason if isinstance(error, URLError) else error, TimeoutError):
            raise SparqlError("silent", f"no answer came in {timeout} seconds") from error
        raise SparqlError("absent", "the service could not be reached") from error


def _read(response: HTTPResponse | HTTPError, deadline: float) -> bytes:
    """The socket's limit is per read, so a trickling reply needs a deadline of our own."""
    body = bytearray()
    while chunk := response.read1(1 << 16):
        body += chunk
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
    try:
        with error:
            body = _read(error, deadline).decode(errors="replace")
    except (OSError, HTTPException):
        body = ""  # the status says enough
    if error.code in {413, 431, 504} or (error.code == 429 and '"exception"' in body and "timed out" in body):
        return SparqlError("heavy", f"the query was too heavy ({error.code})")
    if error.code == 403 and (ban := re.search(r"banned until (\S*\d[Z]?)?", body)):
        return SparqlError("throttled", "this address is banned for now", _seconds_until(ban[1], 86_400))
    if error.code in {429, 503}:
        wait = _seconds_until(error.headers.get("Retry-After"), 60)
        return SparqlError("throttled", f"the service asked us to wait ({error.code})", wait)
    if error.code == 502 or (error.code == 403 and "Unauthorized User-Agent" in body):
        return SparqlError("absent", f"the service turned us away ({error.code})")
    return SparqlError("broken", f"the service answered {error.code}")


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
