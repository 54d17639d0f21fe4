"""A query service on loopback: a real SPARQL engine over made-up statements, which fails on request."""

import gzip
import json
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph

HOSTILE = (
    '<img src="http://127.0.0.2:9/x" onerror="window.pwned=1"> ![a](http://127.0.0.2:9/y) **b** href</script>'
)
RESULTS = "application/sparql-results+json"

PREFIXES = """
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wb: <http://wikiba.se/ontology#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix schema: <http://schema.org/> .
"""
# The items from Q9000001 on are invented.
TURTLE = f"""{PREFIXES}
wd:P31 wb:directClaim wdt:P31 ; rdfs:label "instance of"@en .
wd:P30 wb:directClaim wdt:P30 ; rdfs:label "continent"@en .
wd:P47 wb:directClaim wdt:P47 ; rdfs:label "shares border with"@en .
wd:P495 wb:directClaim wdt:P495 ; rdfs:label "country of origin"@en .
wd:Q9000001 rdfs:label "Zembla"@mul ; wb:sitelinks 90 ; wdt:P1549 "Zemblan"@en ; wdt:P30 wd:Q9000002 ;
    schema:description "a distant northern land"@en ; skos:altLabel "ZB"@en ;
    wdt:P47 <http://www.wikidata.org/.well-known/genid/1>,
        {", ".join(f"wd:Q{9100000 + n}" for n in range(60))} .
wd:Q9000002 rdfs:label "Borealia"@mul, "Boreal Continent"@en ; wb:sitelinks 70 ; wdt:P31 wd:Q9000003 .
wd:Q9000003 rdfs:label "landmass"@en ; wb:sitelinks 50 .
wd:Q9000004 rdfs:label "Zembla"@en ; wb:sitelinks 120 ; wdt:P31 wd:Q11424 ;
    schema:description "1974 film"@en .
wd:Q9000005 rdfs:label "Zembla"@en ; wb:sitelinks 500 ; wdt:P31 wd:Q4167410 .
wd:Q9000006 rdfs:label "glimmer dumpling"@en ; skos:altLabel "glimlet"@en ; wb:sitelinks 0 ;
    wdt:P495 wd:Q9000001 .
wd:Q9000007 rdfs:label "trapdoor"@en ; wb:sitelinks 5 ; wdt:P31 wd:Q9000008 ;
    schema:description {json.dumps(HOSTILE)}@en .
wd:Q9000008 rdfs:label {json.dumps(HOSTILE)}@en ; wb:sitelinks 5 .
wd:Q9000009 rdfs:label "東京"@mul ; wb:sitelinks 5 .
"""


class MockService(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, upstream=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"
        self.upstream = upstream  # an endpoint to pass queries on to, in place of the made-up statements
        self.queries, self.agents, self.faults = [], [], []
        self.busy = self.most_at_once = 0
        self.store = pyoxigraph.Store()
        self.store.load(TURTLE, pyoxigraph.RdfFormat.TURTLE)

    def answer(self, query):
        if self.upstream is None:
            return self.store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        headers = {"Content-Type": "application/sparql-query", "Accept": RESULTS}
        with urllib.request.urlopen(urllib.request.Request(self.upstream, query.encode(), headers)) as reply:
            return reply.read()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"][0]
        service.queries.append(query)
        service.agents.append(self.headers["User-Agent"])
        service.busy += 1
        service.most_at_once = max(service.most_at_once, service.busy)
        fault = service.faults.pop(0) if service.faults else None
        if not fault and "gzip" in self.headers.get("Accept-Encoding", ""):
            fault = reply(200, gzip.compress(service.answer(query), 1), RESULTS, Content_Encoding="gzip")
        fault = fault or reply(200, service.answer(query), RESULTS)
        service.busy -= 1
        with suppress(ConnectionError):
            fault(self)

    def do_GET(self):
        reply(400, "no query")(self)

    def log_message(self, *_):
        pass


def reply(status, body="", content_type="text/plain", length=None, **headers):
    data = body if isinstance(body, bytes) else body.encode()

    def send(handler):
        handler.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": length or len(data),
            **headers,
        }.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return send


def _trickle(handler):
    reply(200, "", RESULTS, length=1000)(handler)
    for _ in range(40):
        handler.wfile.write(b" ")
        time.sleep(0.1)


_CUT = '{"head": {"vars": ["item"]}, "results": {"bindings": [{"item": {"ty'
FAULTS = {
    "timeout before output": reply(500, "SPARQL-QUERY: ...\njava.util.concurrent.TimeoutException"),
    "timeout during output": reply(200, _CUT + "SPARQL-QUERY: queryStr=...\njava.util.concurrent", RESULTS),
    "empty 200": reply(200, "", RESULTS),
    "gateway timeout": reply(504, '{"errorType": "gateway_timeout"}', "application/json"),
    "body cut short": reply(200, _CUT, RESULTS, length=5000),
    "timeout as 429": reply(429, '{"exception": "Operation timed out"}', "application/json"),
    "out of memory": reply(500, '{"exception": "Tried to allocate 9 GB, but only 2 GB were available"}'),
    "throttled": reply(429, "slow down", Retry_After=120),
    "too many connections": reply(429, "<html>too many</html>", "text/html"),
    "banned": reply(403, "You have been banned until 2999-01-01T00:00:00.000Z, please respect throttling."),
    "overloaded": reply(503),
    "unlisted agent": reply(403, "Unauthorized User-Agent"),
    "generic agent": reply(403, "Please set a user-agent and respect our robot policy"),
    "gone": reply(410),
    "not found": reply(404),
    "bad gateway": reply(502),
    "syntax error": reply(400, '{"errorType": "syntax"}', "application/json"),
    "server error": reply(500, "oops"),
    "too large": reply(413),
    "uri too long": reply(414),
    "headers too large": reply(431),
    "portal": reply(200, "<html>Sign in to the Wi-Fi</html>", "text/html"),
    "other JSON": reply(200, '{"error": 1}', "application/json"),
    "other rows": reply(200, '{"results": {"bindings": [{"x": {"value": "1"}}]}}', RESULTS),
    "broken gzip": reply(200, b"not packed at all", RESULTS, Content_Encoding="gzip"),
    "redirect to another host": reply(302, Location="http://localhost:9/sparql"),
    "closed without reply": lambda handler: None,
    "silence": lambda handler: time.sleep(1.5),
    "trickle": _trickle,
}


@contextmanager
def mock_service(upstream=None):
    with MockService(upstream) as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        service.shutdown()
