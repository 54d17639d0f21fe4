"""Bringing a ranker of format 1 up to date. Its weights stay; some of its features have new names."""

import re
from collections.abc import Iterable

from kgdst.linking.text import name_words, stem
from kgdst.trackers.ranker.inventory import Inventory

# Format 1 knew a path's strength. These propagated scores cut the sample's candidates in the same places.
_LEVELS = {0.5: 0.38, 0.35: 0.35, 0.25: 0.32, 0.15: 0.24, 0.08: 0.17}
_RENAMED = {
    r"^hears ": "turn gate ",
    r"^reads ": "context gate ",
    r"^waved ": "dontcare ",
    r" qualifier (?=latest=|age \d$|True$|False$)": " domain ",
    **{f"^weaker than {old}$": f"score under {new}" for old, new in _LEVELS.items()},
}
_KEY = re.compile(r"^((?:value|phrase for|(?:past )?words .* =) .* )(\S+)$|^(\S+) against (\S+)$")


def rename_features(names: Iterable[str], inventory: Inventory) -> list[str]:
    """Format 1 named a value by its stems, run together."""
    keys = {"".join(map(stem, name_words(value))): key for value, key in inventory.key_of.items()}

    def rekey(match: re.Match[str]) -> str:
        start, key, one, other = (keys.get(part, part) for part in match.groups())
        return start + key if start else f"{one} against {other}"

    renamed = [_KEY.sub(rekey, name) for name in names]
    for old, new in _RENAMED.items():
        renamed = [re.sub(old, new, name) for name in renamed]
    return renamed
