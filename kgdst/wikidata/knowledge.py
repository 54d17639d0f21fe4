"""Where knowledge comes from: memory, then the cache, then the service."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Generic

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import InputError, UnresolvedError
from kgdst.settings import Settings
from kgdst.wikidata.cache import Cache, CacheError, Entry
from kgdst.wikidata.client import SparqlError
from kgdst.wikidata.queries import MEMBERS, Answer, Item, Question
from kgdst.wikidata.service import Service

MEMORY_BUDGET = 600_000  # keys plus the statements under them
LONGEST_WAIT = 180  # seconds for which a job sits out a Retry-After
MAX_SETBACKS = 12  # timeouts and waits in a row before a job gives up


@dataclass
class Lookup(Generic[Answer]):
    """A key is in `found` once some source has answered, if only that there is no such thing."""

    found: dict[str, tuple[Answer, ...]] = field(default_factory=dict)
    fetched: bool = False  # a request was answered
    problem: str | None = None  # for the user


class _Shared:
    """What all users of the same settings share. It holds no dialog."""

    def __init__(self, settings: Settings) -> None:
        self.cache = Cache(settings.home)
        self.service = Service(settings, self.cache)
        self.memory: dict[tuple[str, str], tuple[Any, ...]] = {}
        self._size = 0

    def keep(self, kind: str, key: str, answer: tuple[Any, ...]) -> None:
        self._size += 1 + len(answer)
        if self._size > MEMORY_BUDGET:
            self.memory, self._size = {}, 0
        self.memory[kind, key] = answer


_shared = lru_cache(maxsize=8)(_Shared)


class Knowledge:
    """Wikidata as one dialog or job sees it. Cheap to make.

    A `strict` one is for training and evaluation: it waits, retries, and raises UnresolvedError rather than
    go on without an answer. The other kind never keeps a person waiting long, and reports what is missing.
    """

    def __init__(self, settings: Settings, strict: bool = False) -> None:
        if settings.endpoint and not settings.endpoint.startswith(("http://", "https://")):
            raise InputError(
                f'KGDST_ENDPOINT: "{settings.endpoint}" is not a URL. Start it with http:// or https://.'
            )
        self.settings = settings
        self.strict = strict
        self._shared = _shared(settings)
        self._uncached: set[tuple[str, str]] = set()  # offline, these need not be sought twice

    @classmethod
    def from_env(cls, strict: bool = False) -> "Knowledge":
        return cls(Settings.from_env(), strict)

    def __reduce__(self) -> tuple[type, tuple[Settings, bool]]:
        return Knowledge, (self.settings, self.strict)

    def cached_only(self) -> "Knowledge":
        """A view that makes no request, for showing something at once. Uncached words stay unresolved."""
        return Knowledge(replace(self.settings, offline=True))

    @property
    def cache(self) -> Cache:
        return self._shared.cache

    @property
    def service(self) -> Service:
        return self._shared.service

    def members(self, class_id: str) -> Lookup[Item]:
        """Some instances and subclasses of a class, best known first."""
        return self.look_up(MEMBERS, [class_id])

    def look_up(
        self, question: Question[Answer], keys: Iterable[str], report: Report = silent
    ) -> Lookup[Answer]:
        result: Lookup[Answer] = Lookup()
        wanted = self._recall(question, sorted(set(keys)), result)
        if self.settings.offline:
            self._uncached.update((question.kind, key) for key in wanted)
            return result
        # A person's turn is one request, however many words it has.
        size = question.batch_size if self.strict or question.batch_size == 1 else max(1, len(wanted))
        batches = [wanted[start : start + size] for start in range(0, len(wanted), size)][::-1]
        done = setbacks = 0
        while batches:
            batch = batches.pop()
            report(Progress(f"Looking up {question.kind}", done, len(wanted)))
            if len(batch) > 1 and self.service.too_heavy(question, batch):
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                continue
            try:
                self._fetch(question, batch, result)
                done, setbacks = done + len(batch), 0
            except SparqlError as error:
                setbacks += 1
                if not self._may_retry(error, batch, setbacks):
                    self._fail(error, batch, result)
                    break
                for second in range(int(error.wait) + 1):
                    report(Progress("Waiting for Wikidata", second, int(error.wait) + 1))
                    time.sleep(min(1.0, error.wait))
                batches.append(batch)
        return result

    def _recall(self, question: Question[Answer], keys: Sequence[str], result: Lookup[Answer]) -> list[str]:
        """Fill in what is known already. Returns the keys that this source has yet to answer."""
        kind, memory, wanted = question.kind, self._shared.memory, []
        for key in keys:
            if (answer := memory.get((kind, key))) is not None:
                result.found[key] = answer
            elif (kind, key) not in self._uncached:
                wanted.append(key)
        entries: dict[str, list[Entry]] = defaultdict(list)
        try:
            for entry in self.cache.read(kind, wanted) if wanted else ():
                entries[entry.key].append(entry)
        except CacheError as error:
            self._cache_failed(error, result)
        own, settled = self.service.sources, set()
        for key, choices in entries.items():
            # A miss at one source must not hide a hit at another.
            best = max(choices, key=lambda entry: (bool(entry.answer), entry.source in own, entry.fetched))
            result.found[key] = best.answer
            if self.settings.offline or any(entry.source in own for entry in choices):
                self._shared.keep(kind, key, best.answer)
                settled.add(key)
        return [key for key in wanted if key not in settled]

    def _fetch(self, question: Question[Answer], batch: Sequence[str], result: Lookup[Answer]) -> None:
        with self.service.turn:
            keys = self._recall(question, batch, result)  # another visitor may have asked meanwhile
            if not keys:
                return
            if self.service.too_heavy(question, keys) and len(keys) == 1:
                raise SparqlError("heavy", "the query timed out")
            source, answers = self.service.ask(question, keys, patient=self.strict)
            result.fetched = True
            for key, answer in answers.items():
                result.found[key] = answer or result.found.get(key, ())
                self._shared.keep(question.kind, key, result.found[key])
            try:
                self.cache.write(question.kind, source, answers)
            except CacheError as error:
                self._cache_failed(error, result)

    def _may_retry(self, error: SparqlError, batch: Sequence[str], setbacks: int) -> bool:
        if not self.strict or setbacks > MAX_SETBACKS:
            return False
        return (
            error.wait <= LONGEST_WAIT
            if error.fault == "throttled"
            else error.fault == "heavy" and len(batch) > 1
        )

    def _fail(self, error: SparqlError, batch: Sequence[str], result: Lookup[Answer]) -> None:
        result.problem = f"Wikidata did not answer: {error}."
        if error.fault == "throttled":
            result.problem += f" We may ask again in {math.ceil(error.wait / 60)} min."
        if self.strict:
            keys = ", ".join(batch[:5]) + " and more" * (len(batch) > 5)
            raise UnresolvedError(
                f"{result.problem} Unresolved: {keys}. What came before is cached, so run this again later, "
                "or set KGDST_OFFLINE=1 to use the cache alone."
            ) from error

    def _cache_failed(self, error: CacheError, result: Lookup[Answer]) -> None:
        if self.strict:
            raise error
        result.problem = str(error)
