"""Plain text, one utterance a line, for slot induction."""

from pathlib import Path

from kgdst.corpora.source import read_limited
from kgdst.dialog import Turn
from kgdst.errors import InputError
from kgdst.files import plain_text


def read_utterances(path: Path | str) -> tuple[Turn, ...]:
    return parse_utterances(read_limited(Path(path), str(path)), str(path))


def parse_utterances(data: bytes, name: str) -> tuple[Turn, ...]:
    """Each line is the user's turn unless it starts with `system:` or `guide:`. Empty lines are skipped."""
    turns = []
    for number, line in enumerate(plain_text(data, name).split("\n"), 1):
        try:
            turns.append(Turn.parse(line))
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from error
    if not any(turn.text for turn in turns):
        raise InputError(f"{name}: it holds no utterances. Write one on each line.")
    return tuple(turn for turn in turns if turn.text)
