"""A part of a document that knows its place, so that every mistake can say where it is."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from kgdst.corpora.ontology.yaml_text import OnLine
from kgdst.errors import InputError
from kgdst.ontology import truth_of


class Entry:
    def __init__(self, value: Any, file: str, path: str = "", line: int | None = None) -> None:
        self.value, self.line = (value.value, value.line) if isinstance(value, OnLine) else (value, line)
        self.file, self.path = file, path

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list | tuple)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, Mapping)

    @property
    def given(self) -> bool:
        return self.value is not None

    def error(self, message: str) -> InputError:
        line = f", line {self.line}" if self.line else ""
        return InputError(f"{self.file}{line}{self.path}: {message}")

    def within(self, value: Any, part: str = "") -> "Entry":
        return Entry(value, self.file, f"{self.path}, {part[:90]}" if part else self.path, self.line)

    def __getitem__(self, key: str) -> "Entry":
        """What a key holds. A missing key holds None."""
        return self.within(self._mapping().get(key), f'"{key}"')

    def keys(self) -> list[str]:
        return [str(key) for key in self._mapping()]

    def named(self, noun: str, parent: "Entry | None" = None) -> dict[str, "Entry"]:
        """The parts of a mapping whose keys are the user's names. Their place follows the `parent`'s."""
        return {str(k): (parent or self).within(v, f"{noun} {k}") for k, v in self._mapping().items()}

    def items(self) -> list["Entry"]:
        if self.given and not self.is_list:
            raise self.error('expected a list. Write it as ["one", "another"].')
        return [self.within(item) for item in self.value or ()]

    def text(self) -> str:
        if self.is_list or self.is_mapping:
            mend = "Put it in quotes if it holds a colon or starts with a bracket"
            raise self.error(f"expected text, not {'a list' if self.is_list else 'keys and values'}. {mend}.")
        if not isinstance(self.value, str | int | float | None):
            raise self.error(f"expected text, not a {type(self.value).__name__}. Write it in quotes.")
        return str(self.value) if self.given else ""

    def texts(self) -> tuple[str, ...]:
        """A list of texts, or one. Blank ones are left out."""
        texts = map(Entry.text, self.items() if self.is_list else [self])
        return tuple(text for text in texts if text.strip())

    def flag(self, default: bool) -> bool:
        if not self.given:
            return default
        truth = truth_of(self.value) if self.line and isinstance(self.value, str) else self.value
        if truth not in (True, False):
            raise self.error(
                f"expected true or false. Write {'one of them' if self.line else 'it with no quotes'}."
            )
        return bool(truth)

    def allow(self, known: Collection[str], owner: str, ignored: Collection[str] = ()) -> None:
        """A misspelled key would otherwise leave its default in force."""
        for key, value in self._mapping().items():
            if key in known or key in ignored or str(key).startswith(("_", "$")):
                continue
            entry = self.within(value)
            if close := closest(str(key), known):
                mend = f'Write it as "{close}"'
            elif entry.line and not entry.given:  # in {a: one, two}, YAML takes "two" for a key
                mend = "If it is the end of a text that holds a comma, put that text in quotes"
            else:
                mend = f"Remove it, or start it with _ if it is a remark. The keys are {', '.join(known)}"
            raise entry.error(f'{owner} has no key "{str(key)[:80]}". {mend}.')

    def _mapping(self) -> Mapping[Any, Any]:
        if self.given and not self.is_mapping:
            example = "name: ..., on an indented line" if self.line else '{"name": ...}'
            raise self.error(
                f"expected {'keys and values' if self.line else 'an object'}. Write it as {example}."
            )
        return self.value or {}


def closest(word: str, known: Iterable[str]) -> str | None:
    """
    >>> closest("Valeus", ["type", "values"])
    'values'
    """
    by_lower = {name.lower(): name for name in known}
    return next((by_lower[name] for name in difflib.get_close_matches(word[:80].lower(), by_lower, 1)), None)
