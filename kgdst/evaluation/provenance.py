"""Where a run's knowledge comes from, and so where a corpus's words go."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from kgdst.corpora import DOWNLOADS, corpus_folder
from kgdst.dialog import Corpus
from kgdst.settings import DATA, Settings
from kgdst.wikidata.client import WIKIDATA_ENDPOINTS

# DSTC4 is under a licence, and people keep dialogs of their own in SGD's and ConvLab's formats.
_OPEN_FORMATS = ("woz", "dstc2")


@dataclass(frozen=True)
class KnowledgeUsed:
    endpoint: str | None  # only the host, as the rest of a URL may hold a password; None if none was asked
    offline: bool
    graph: bool  # False if the tracker reads no graph

    @classmethod
    def of(cls, settings: Settings, graph: bool = True) -> "KnowledgeUsed":
        return cls(_hosts(settings)[0] if graph and not settings.offline else None, settings.offline, graph)

    def __str__(self) -> str:
        if not self.graph:
            return "no graph"
        return "the cache alone, offline" if self.offline else f"the endpoint at {self.endpoint}"


def look_up_notice(what: str, settings: Settings) -> str | None:
    """What to tell a user before the words of `what`, such as "this table", are looked up, if they are."""
    if settings.offline:
        return None
    hosts = " or ".join(_hosts(settings))
    return f"The words and short phrases of {what} will be sent to {hosts}, to be looked up."


def is_open(corpus: Corpus) -> bool:
    """Whether its words are public already, so that looking them up gives nothing away."""
    public = (DATA, *map(corpus_folder, DOWNLOADS))
    ours = any(file.is_relative_to(folder) for file in corpus.files[:1] for folder in public)
    return ours or corpus.format in _OPEN_FORMATS


def _hosts(settings: Settings) -> list[str]:
    urls = [settings.endpoint] if settings.endpoint else WIKIDATA_ENDPOINTS
    return [urlsplit(url).netloc.rpartition("@")[2] for url in urls]
