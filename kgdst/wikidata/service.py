"""Good manners toward the query service: one request at a time, and none while we are told to wait."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kgdst.settings import Settings
from kgdst.wikidata.cache import Cache, CacheError
from kgdst.wikidata.client import WIKIDATA_ENDPOINTS, Rows, SparqlError, select, user_agent
from kgdst.wikidata.queries import KNOWN_QUERY, ROW_LIMIT, Question

PAGE_TIMEOUT = 8  # seconds that a person waits for one request; doubled while the endpoint stays silent
JOB_TIMEOUT = 70  # past the service's own limit of 60
FIRST_REST = 5  # seconds after a failure; doubled with each further one
LONGEST_REST = 300
WIKIDATA_SPACING = 0.3  # it allows about 240 requests a minute


@dataclass
class _Endpoint:
    url: str
    failures: int = 0  # in a row
    rest: tuple[float, SparqlError] | None = None  # until when we leave it alone, and why
    ordered: tuple[float, str] = (0.0, "")  # a wait that the service asked for, which no user may cut short

    def check_ready(self) -> None:
        until, reason = self.ordered
        if until > time.time():
            raise SparqlError("overloaded", reason, until - time.time())
        if self.rest and self.rest[0] > time.time():
            until, error = self.rest
            raise SparqlError(
                "silent" if error.fault == "silent" else "absent", str(error), until - time.time()
            )

    def timeout(self, patient: bool) -> int:
        slow = self.rest is not None and self.rest[1].fault == "silent"
        return JOB_TIMEOUT if patient else min(JOB_TIMEOUT, PAGE_TIMEOUT << self.failures * slow)

    def fail(self, error: SparqlError) -> None:
        error.wait = min(LONGEST_REST, FIRST_REST << self.failures)
        self.failures, self.rest = self.failures + 1, (time.time() + error.wait, error)


class Service:
    """Shared by everything in a process that has the same settings. `turn` keeps others from asking."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self.sources = (settings.endpoint,) if settings.endpoint else WIKIDATA_ENDPOINTS
        self.turn = threading.RLock()
        self.requests = 0
        self._endpoints = [_Endpoint(url) for url in self.sources]
        self._cache = cache
        self._agent = user_agent(settings.contact)
        self._spacing = WIKIDATA_SPACING if set(self.sources) & set(WIKIDATA_ENDPOINTS) else 0.0
        self._last_request = 0.0
        self._too_heavy: dict[int, float] = {}  # a batch's hash -> when it failed

    def wake(self) -> None:
        """Try an unreachable service again now. A wait that it ordered still stands."""
        for endpoint in self._endpoints:
            endpoint.rest = endpoint.rest and (0.0, endpoint.rest[1])

    def rest(self, error: SparqlError) -> None:
        """Leave the service alone for a while. It bans clients that cause 30 errors a minute."""
        for endpoint in self._endpoints:
            endpoint.fail(error)

    def too_heavy(self, question: Question[Any], keys: Sequence[str]) -> bool:
        """Whether this very query timed out lately, and so must not be repeated."""
        return time.time() - self._too_heavy.get(hash((question.kind, *keys)), 0) < 3600

    def ask(
        self, question: Question[Any], keys: Sequence[str], patient: bool
    ) -> tuple[str, dict[str, tuple[Any, ...]]]:
        """The first endpoint that answers and its answer for each key, or SparqlError."""
        with self.turn:
            return self._first_answer(question, keys, patient)

    def _first_answer(
        self, question: Question[Any], keys: Sequence[str], patient: bool
    ) -> tuple[str, dict[str, tuple[Any, ...]]]:
        errors = []
        for endpoint in list(self._endpoints):
            try:
                with suppress(CacheError):  # the caller has met and reported it
                    endpoint.ordered = max(endpoint.ordered, self._cache.paused(endpoint.url))
                endpoint.check_ready()
                answers = self._ask(endpoint, question, keys, patient)
            except SparqlError as error:
                if error.fault in {"heavy", "throttled"}:  # the other endpoint is no way round these
                    raise
                errors.append(error)
            else:
                self._endpoints.sort(key=lambda other: other is not endpoint)  # start there next time
                return endpoint.url, answers
        soonest = min(errors, key=lambda error: (error.fault in {"absent", "broken"}, error.wait))
        raise SparqlError(soonest.fault, "; ".join(dict.fromkeys(map(str, errors))), soonest.wait)

    def _ask(
        self, endpoint: _Endpoint, question: Question[Any], keys: Sequence[str], patient: bool
    ) -> dict[str, tuple[Any, ...]]:
        try:
            rows = self._select(endpoint, question.query(keys), patient)
            if len(rows) >= ROW_LIMIT and len(keys) > 1:
                raise SparqlError("heavy", "the reply was too long")
            # A service that is being reloaded knows nothing, and that must not pass for "no such item".
            if not rows and not self._select(endpoint, KNOWN_QUERY, patient):
                raise SparqlError("absent", "it holds none of Wikidata's data just now")
            try:
                answers = question.parse(keys, rows)
            except (KeyError, ValueError) as error:
                raise SparqlError("broken", "the reply did not fit the question") from error
        except SparqlError as error:
            if error.fault == "heavy" or (error.fault == "silent" and len(keys) > 1):
                self._too_heavy[hash((question.kind, *keys))] = time.time()
            self._back_off(endpoint, error)
            raise
        endpoint.failures, endpoint.rest = 0, None
        return answers

    def _select(self, endpoint: _Endpoint, query: str, patient: bool) -> Rows:
        time.sleep(max(0.0, self._last_request + self._spacing - time.monotonic()))
        self._last_request = time.monotonic()
        self.requests += 1
        return select(endpoint.url, query, self._agent, endpoint.timeout(patient))

    def _back_off(self, endpoint: _Endpoint, error: SparqlError) -> None:
        if error.fault in {"throttled", "overloaded"}:
            for paused in self._endpoints if error.fault == "throttled" else [endpoint]:
                paused.ordered = (time.time() + error.wait, str(error))
                with suppress(CacheError):
                    self._cache.pause(paused.url, *paused.ordered)
        elif error.fault != "heavy":
            endpoint.fail(error)
