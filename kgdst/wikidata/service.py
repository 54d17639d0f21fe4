"""Good manners toward the query service: one request at a time, and none while we are told to wait."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kgdst.settings import Settings
from kgdst.wikidata.cache import Cache, CacheError
from kgdst.wikidata.client import WIKIDATA_ENDPOINTS, SparqlError, select, user_agent
from kgdst.wikidata.queries import ROW_LIMIT, Question

PAGE_TIMEOUT = 8  # seconds that a person waits for one request
JOB_TIMEOUT = 70  # past the service's own limit of 60
REST_AFTER_FAILURE = 300
REST_AFTER_ERROR = 20  # the service bans clients that cause 30 errors a minute
WIKIDATA_SPACING = 0.3  # it allows about 240 requests a minute


class Service:
    """Shared by everything in a process that has the same settings. Hold `turn` around `ask`."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self.endpoints = [settings.endpoint] if settings.endpoint else list(WIKIDATA_ENDPOINTS)
        self.sources = frozenset(self.endpoints)
        self.turn = threading.Lock()
        self.requests = 0
        self._name = self.endpoints[0]
        self._cache = cache
        self._agent = user_agent(settings.contact)
        self._spacing = WIKIDATA_SPACING if self.sources & set(WIKIDATA_ENDPOINTS) else 0.0
        self._last_request = 0.0
        self._ordered_pause = (0.0, "")  # the service's, which we must keep
        self._own_pause = (0.0, "")  # ours, after a failure, which the user may cut short
        self._too_heavy: dict[int, float] = {}  # a batch's hash -> when it failed

    def wake(self) -> None:
        """Try an unreachable service again now. A wait that it ordered still stands."""
        self._own_pause = (0.0, "")

    def too_heavy(self, question: Question[Any], keys: Sequence[str]) -> bool:
        """Whether this very query timed out lately, and so must not be repeated."""
        return time.time() - self._too_heavy.get(hash((question.kind, *keys)), 0) < 3600

    def ask(
        self, question: Question[Any], keys: Sequence[str], patient: bool
    ) -> tuple[str, dict[str, tuple[Any, ...]]]:
        """The endpoint that answered and its answer for each key, or SparqlError."""
        self._check_pauses()
        try:
            endpoint, rows = self._first_answer(
                question.query(keys), JOB_TIMEOUT if patient else PAGE_TIMEOUT
            )
            if len(rows) >= ROW_LIMIT and len(keys) > 1:
                raise SparqlError("heavy", "the reply was too long")
            try:
                return endpoint, question.parse(keys, rows)
            except (KeyError, ValueError) as error:
                raise SparqlError("broken", "the reply did not fit the question") from error
        except SparqlError as error:
            self._learn(error, hash((question.kind, *keys)), patient)
            raise

    def _first_answer(self, query: str, timeout: int) -> tuple[str, list[dict[str, str]]]:
        for endpoint in self.endpoints[:-1]:
            try:
                return endpoint, self._select(endpoint, query, timeout)
            except SparqlError as error:
                if error.fault != "absent":
                    raise
        endpoint = self.endpoints[-1]
        rows = self._select(endpoint, query, timeout)
        self.endpoints.insert(0, self.endpoints.pop())  # start with the one that works next time
        return endpoint, rows

    def _select(self, endpoint: str, query: str, timeout: int) -> list[dict[str, str]]:
        time.sleep(max(0.0, self._last_request + self._spacing - time.monotonic()))
        self._last_request = time.monotonic()
        self.requests += 1
        return select(endpoint, query, self._agent, timeout)

    def _check_pauses(self) -> None:
        with suppress(CacheError):  # the caller has met and reported it
            self._ordered_pause = max(self._ordered_pause, self._cache.paused(self._name))
        for (until, reason), ordered in ((self._ordered_pause, True), (self._own_pause, False)):
            if until > time.time():
                raise SparqlError("throttled" if ordered else "absent", reason, until - time.time())

    def _learn(self, error: SparqlError, batch: int, patient: bool) -> None:
        now = time.time()
        if error.fault == "throttled":
            self._ordered_pause = (now + error.wait, str(error))
            with suppress(CacheError):
                self._cache.pause(self._name, *self._ordered_pause)
        elif error.fault == "heavy":
            self._too_heavy[batch] = now
            if not patient:
                self._own_pause = (now + REST_AFTER_ERROR, str(error))
        else:
            self._own_pause = (
                now + (REST_AFTER_ERROR if error.fault == "broken" else REST_AFTER_FAILURE),
                str(error),
            )
            if error.fault == "silent":
                self._too_heavy[batch] = now
