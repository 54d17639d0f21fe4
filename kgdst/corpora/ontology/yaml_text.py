"""YAML in which every scalar is text, so `no` and `10:15` stay as written, and every part knows its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from kgdst.errors import InputError
from kgdst.files import plain_text

MAX_DEPTH = 20
MAX_REPEATED = 2_000_000  # characters and parts that aliases may add in all

_CURLY_QUOTED = re.compile("^[“‘]([^“”‘]*)[”’]$")  # a word processor's quotes, which YAML takes for text
_QUOTE = "Check the indentation, and quote any text that holds one of : , # [ ] { } or starts with a sign"


@dataclass(frozen=True, slots=True)
class OnLine:
    value: Any  # text, None where nothing is written, or a list or dict of these parts
    line: int
    size: int = 1  # with every alias written out


def parse_yaml(data: bytes, name: str) -> OnLine:
    """Built from the parser's events, so no tag can construct an object.

    >>> parse_yaml(b"leaves: 10:15", "o.yaml").value["leaves"].value
    '10:15'
    """
    text = plain_text(data, name).replace("\xa0", " ")  # as a web page's spaces are pasted
    try:
        return _Builder(yaml.parse(text, yaml.CBaseLoader), name).document()
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote shows only later, so its opening is the place to look.
        opened = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if opened else error.problem_mark
        line = mark.line + 1 if mark else 1
        sign = "".join(text.split("\n")[line - 1 : line]).lstrip(" ")[:1]
        mend = {"\t": "Indent with spaces, not tabs", "`": "Remove the ``` lines"}.get(sign, _QUOTE)
        raise InputError(f"{name}, line {line}: this is not valid YAML ({error.problem}). {mend}.") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"{name}, line {line}: it holds a control character. Remove it.") from error


class _Builder:
    def __init__(self, events: Iterator[Any], name: str) -> None:
        self._events, self._name = events, name
        self._anchors: dict[str, OnLine] = {}
        self._repeated = 0

    def document(self) -> OnLine:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (part := self._part(event, 0)).value is not None:
                documents.append(part)
        if len(documents) > 1:
            raise self._error(documents[1].line, "a second document starts here. Remove the --- above it.")
        return documents[0] if documents else OnLine(None, 1)

    def _part(self, event: Any, depth: int) -> OnLine:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event.anchor or "", line)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(line, "YAML takes a word that starts with ! for a tag. Quote it or remove it.")
        if depth > MAX_DEPTH:
            raise self._error(line, "this is nested too deeply. Check that it is the right file.")
        if isinstance(event, yaml.ScalarEvent):
            text = event.value if event.style else _CURLY_QUOTED.sub(r"\1", event.value) or None
            part = OnLine(text, line, 1 + len(event.value))
        else:
            parts = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                parts.append(self._part(inner, depth + 1))
            value = self._mapping(parts) if isinstance(event, yaml.MappingStartEvent) else parts
            part = OnLine(value, line, 1 + sum(part.size for part in parts))
        if event.anchor:
            self._anchors[event.anchor] = part
        return part

    def _repeat(self, anchor: str, line: int) -> OnLine:
        if anchor not in self._anchors:
            raise self._error(
                line, f"*{anchor[:80]} refers to nothing complete above. Quote it if it is text."
            )
        self._repeated += self._anchors[anchor].size
        if self._repeated > MAX_REPEATED:
            raise self._error(line, f"*{anchor[:80]} repeats too much. Use fewer aliases.")
        return self._anchors[anchor]

    def _mapping(self, parts: list[OnLine]) -> dict[str, OnLine]:
        own: dict[str, OnLine] = {}
        for key, part in zip(parts[::2], parts[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error(key.line, "a key must be text. Put it in quotes.")
            if key.value in own:
                first = own[key.value].line
                raise self._error(key.line, f'"{key.value[:80]}" is already on line {first}. Merge the two.')
            own[key.value] = OnLine(part.value, key.line, part.size)
        merged = own.pop("<<", OnLine([], 0))  # YAML's way to copy the keys of other mappings
        shared: dict[str, OnLine] = {}
        for other in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(other.value, dict):
                raise self._error(merged.line, "<< copies keys and values. Write it as <<: *name.")
            shared = other.value | shared
        return shared | own

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self._name}, line {line}: {message}")
