"""Where knowledge comes from: memory, then the cache, then the service."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic

from kgdst.dialog import Progress, Report, silent
from kgdst.errors import InputError, UnresolvedError
from kgdst.settings import Settings
from kgdst.wikidata.cache import Cache, CachedAnswer, CacheError
from kgdst.wikidata.client import SparqlError
from kgdst.wikidata.digests import Digest, unnamed
from kgdst.wikidata.queries import ITEMS, MEMBERS, SENSES, Answer, Item, Question
from kgdst.wikidata.service import Service

MEMORY_BUDGET = 600_000  # keys plus the statements under them
LONGEST_WAIT = 180  # seconds for which a job sits out a Retry-After
JOB_SETBACKS = 12  # timeouts and waits in a row before a job gives up
PAGE_SETBACKS = 2  # a person waits only for a batch to be halved
SILENCE_SETBACKS = 4  # what one silence counts as, since it takes over a minute
MISS_LIFETIME = 7 * 86_400  # seconds after which "no such item" is asked again
_MEMORY_LIFETIME = 3600  # so that misses expire in a server that never stops


@dataclass
class Lookup(Generic[Answer]):
    """A key is in `found` once some source has answered, if only that there is no such thing."""

    found: dict[str, tuple[Answer, ...]] = field(default_factory=dict)
    fetched: bool = False  # a request was answered
    problem: str | None = None  # for the user
    pending: set[str] = field(default_factory=set)  # in a preview, the keys that have yet to be asked

    def settles(self, keys: Iterable[str]) -> bool:
        return all(key in self.found and key not in self.pending for key in keys)


class _Shared:
    """What all users of the same settings share. It holds no dialog."""

    def __init__(self, settings: Settings) -> None:
        self.cache = Cache(settings.home)
        self.service = Service(settings, self.cache)
        self._digests: tuple[int, set[Digest]] = 0, set()
        self._forget()

    @property
    def memory(self) -> dict[tuple[str, str], tuple[Any, ...]]:
        if self._size > MEMORY_BUDGET or time.time() - self._since > _MEMORY_LIFETIME:
            self._forget()
        return self._memory

    def keep(self, kind: str, key: str, answer: tuple[Any, ...]) -> None:
        self._size += 1 + len(answer)
        self._memory[kind, key] = answer

    def digests(self) -> set[Digest]:
        """Read again only when the file has changed."""
        with suppress(OSError):
            if (changed := self.cache.path.stat().st_mtime_ns) != self._digests[0]:
                self._digests = changed, self.cache.digests()
        return self._digests[1]

    def _forget(self) -> None:
        self._memory: dict[tuple[str, str], tuple[Any, ...]] = {}
        self._size, self._since = 0, time.time()


class _Undescribed(Exception):
    """The edges came but their labels did not, so there is no answer to keep."""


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
        self._preview = False  # a look-up that may ask will follow

    @classmethod
    def from_env(cls, strict: bool = False) -> "Knowledge":
        return cls(Settings.from_env(), strict)

    def __reduce__(self) -> tuple[type, tuple[Settings, bool]]:
        return Knowledge, (self.settings, self.strict)

    def cached_only(self) -> "Knowledge":
        """A view that makes no request, for showing something at once. Uncached words stay unresolved."""
        view = Knowledge(self.settings)
        view._preview = not self.settings.offline
        return view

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
        if self._preview:
            result.pending.update(wanted)
            return result
        if not self.settings.offline:
            self._ask(question, wanted, result, report)
        if question is SENSES:
            self._recall_unnamed([key for key in wanted if key not in result.found], result)
        if self.settings.offline:
            self._uncached.update((question.kind, key) for key in wanted if key not in result.found)
        return result

    def _ask(
        self, question: Question[Answer], keys: list[str], result: Lookup[Answer], report: Report
    ) -> None:
        size = question.batch_size
        batches = [keys[start : start + size] for start in range(0, len(keys), size)][::-1]
        done = setbacks = 0
        while batches:
            batch = batches.pop()
            report(Progress(f"Looking up {question.kind}", done, len(keys)))
            if len(batch) > 1 and self.service.too_heavy(question, batch):
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                continue
            try:
                self._fetch(question, batch, result)
                done, setbacks = done + len(batch), 0
            except _Undescribed:
                return
            except SparqlError as error:
                setbacks += SILENCE_SETBACKS if error.fault == "silent" else 1
                if not self._may_retry(error, batch, setbacks):
                    self._fail(error, batch, result)
                    return
                for second in range(math.ceil(error.wait)):
                    report(Progress("Waiting for Wikidata", second, math.ceil(error.wait)))
                    time.sleep(1)
                batches.append(batch)

    def _recall(self, question: Question[Answer], keys: Sequence[str], result: Lookup[Answer]) -> list[str]:
        """Fill in what is known already. Returns the keys that this source has yet to answer."""
        kind, memory, wanted = question.kind, self._shared.memory, []
        for key in keys:
            if (answer := memory.get((kind, key))) is not None:
                result.found[key] = answer
            elif (kind, key) not in self._uncached:
                wanted.append(key)
        entries: dict[str, list[CachedAnswer]] = defaultdict(list)
        try:
            for entry in self.cache.read(kind, wanted) if wanted else ():
                entries[entry.key].append(entry)
        except CacheError as error:
            self._cache_failed(error, result)
        own, settled, expired = self.service.sources, set(), time.time() - MISS_LIFETIME
        for key, choices in entries.items():
            # A miss at one source must not hide a hit at another.
            best = max(choices, key=lambda entry: (bool(entry.answer), entry.source in own, entry.fetched))
            result.found[key] = best.answer
            asked = (entry.source in own and (entry.answer or entry.fetched > expired) for entry in choices)
            if self.settings.offline or any(asked):
                self._shared.keep(kind, key, best.answer)
                settled.add(key)
        return [key for key in wanted if key not in settled]

    def _recall_unnamed(self, names: Sequence[str], result: Lookup[Answer]) -> None:
        """An import does not list the names that named nothing, but it can tell them when it meets them."""
        try:
            for name in unnamed(self._shared.digests(), names) if names else ():
                result.found[name] = ()
        except CacheError as error:
            self._cache_failed(error, result)

    def _fetch(self, question: Question[Answer], batch: Sequence[str], result: Lookup[Answer]) -> None:
        with self.service.turn:
            keys = self._recall(question, batch, result)  # another visitor may have asked meanwhile
            if not keys:
                return
            if self.service.too_heavy(question, keys) and len(keys) == 1:
                raise SparqlError("heavy", "the query timed out")
            source, answers = self.service.ask(question, keys, patient=self.strict)
            result.fetched = True
            if question.complete:
                answers = question.complete(answers, lambda ids: self._describe(ids, result))
            for key, answer in answers.items():
                result.found[key] = answer or result.found.get(key, ())
                self._shared.keep(question.kind, key, result.found[key])
            try:
                self.cache.write(question.kind, source, answers)
            except CacheError as error:
                self._cache_failed(error, result)

    def _describe(self, ids: set[str], result: Lookup[Answer]) -> dict[str, tuple[Item, ...]]:
        items = self.look_up(ITEMS, ids)
        result.problem = items.problem or result.problem
        if len(items.found) < len(ids):
            raise _Undescribed
        return items.found

    def _may_retry(self, error: SparqlError, batch: Sequence[str], setbacks: int) -> bool:
        if setbacks > (JOB_SETBACKS if self.strict else PAGE_SETBACKS):
            return False
        if error.fault == "heavy":
            return len(batch) > 1
        return (
            self.strict
            and error.fault in {"silent", "overloaded", "throttled"}
            and error.wait <= LONGEST_WAIT
        )

    def _fail(self, error: SparqlError, batch: Sequence[str], result: Lookup[Answer]) -> None:
        result.problem = f"Wikidata did not answer: {error}."
        if error.fault in {"throttled", "overloaded"}:
            result.problem += f" We may ask again in {math.ceil(error.wait / 60)} min."
        elif error.fault == "heavy":
            self.service.rest(error)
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
