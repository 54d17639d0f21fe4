"""Sending SPARQLWrapper's request. All that we rely on inside that library is here."""

import ssl
from functools import cache
from http.client import HTTPResponse
from typing import Any
from urllib import request
from urllib.error import HTTPError

import certifi
from SPARQLWrapper import JSON, POST, SPARQLWrapper


class _NoRedirects(request.HTTPRedirectHandler):
    """urllib would repeat a POST as a GET, without its query."""

    def redirect_request(self, *_: Any) -> None:
        return None


class _Wrapper(SPARQLWrapper):
    """With an opener of our own, as SPARQLWrapper takes no certificates and drops an error's headers."""

    def _query(self) -> tuple[HTTPResponse, str]:
        opener = request.build_opener(request.HTTPSHandler(context=_certificates()), _NoRedirects)
        return opener.open(self._createRequest(), timeout=self.timeout), self.returnFormat


def post(endpoint: str, query: str, agent: str, timeout: int) -> HTTPResponse | HTTPError:
    """The reply, whatever its status. Its body is unread, and may be compressed."""
    wrapper = _Wrapper(endpoint, agent=agent, returnFormat=JSON)  # holds the query, so never shared
    wrapper.setMethod(POST)
    wrapper.setOnlyConneg(True)
    wrapper.setTimeout(timeout)
    wrapper.addCustomHttpHeader("Accept-Encoding", "gzip")
    wrapper.setQuery(query)
    try:
        return wrapper.query().response
    except HTTPError as error:
        return error


@cache
def _certificates() -> ssl.SSLContext:
    """The system's, and certifi's too, as python.org's macOS build comes with none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context
