"""A run as plain data: what was asked, and how far it has come."""

import time
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

import msgspec

RunKind: TypeAlias = Literal["train", "induce", "download"]
FinalState: TypeAlias = Literal["done", "failed", "cancelled", "interrupted"]
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class RunStatus:
    """How far a running run has come."""

    step: str = ""  # such as "paper (3 of 5)"
    stage: str = "Starting"  # within the step
    done: int = 0
    total: int = 0
    seconds_left: float | None = None  # in this stage


@dataclass(frozen=True)
class Run:
    id: str
    owner: str
    number: int  # among its owner's runs, deleted ones included
    kind: RunKind
    title: str
    request: str  # JSON
    state: Literal["waiting", "running"] | FinalState
    message: str = ""  # why it did not finish
    created: float = 0.0
    started: float | None = None
    ended: float | None = None
    status: RunStatus | None = None  # None until the worker is up

    @property
    def active(self) -> bool:
        return self.state in {"waiting", "running"}

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started if self.started else 0.0

    @property
    def corpus_path(self) -> str | None:
        """The file or folder that the run reads, if it reads one. Every kind of request names it alike."""
        request = msgspec.json.decode(self.request) or {}
        return (request.get("corpus") or {}).get("path")

    def request_as(self, shape: type[Shape]) -> Shape:
        return msgspec.json.decode(self.request, type=shape)
