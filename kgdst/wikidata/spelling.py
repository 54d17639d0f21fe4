"""Matching on Wikidata is exact, so a lower-case name is sent in each letter case that it may have there."""

import re

_SMALL_WORDS = frozenset("a and au by de du in la of on the with".split())
_LONGEST_ACRONYM = 6  # standing alone; within a name, 3
_LONGEST_COMPOUND = 10


def spellings(name: str) -> list[str]:
    """A name that has a capital is sent as it is.

    >>> spellings("statue of liberty")
    ['statue of liberty', 'Statue of liberty', 'Statue of Liberty']
    >>> spellings("ebay"), spellings("lille osc")[2:]
    (['ebay', 'Ebay', 'EBAY', 'eBay'], ['Lille Osc', 'Lille OSC'])
    >>> "PayPal" in spellings("paypal"), "McDonald's" in spellings("mcdonald's"), spellings("MoMA")
    (True, True, ['MoMA'])
    """
    if name != name.lower():
        return [name]
    title = re.sub(
        r"[^\s-]+", lambda word: word[0] if word[0] in _SMALL_WORDS else word[0].capitalize(), name
    )
    title = _capital_at(title, 0)
    found = [name, name.capitalize(), title]
    if " " in name:
        first, *middle, last = title.split(" ")
        found += [" ".join([first.upper(), *middle, last])] * (len(first) <= 3)
        found += [" ".join([first, *middle, last.upper()])] * (len(last) <= 3)
    elif (letters := len(name.removesuffix("'s"))) <= _LONGEST_COMPOUND:
        found += [name.upper()] * (letters <= _LONGEST_ACRONYM)
        found += [_capital_at(name, 1)] * name.startswith(("e", "i"))
        joins = [2] if name.startswith("mc") else range(3, letters - 2)  # each part has three letters or more
        found += [_capital_at(title, join) for join in joins]
    return list(dict.fromkeys(found))


def _capital_at(text: str, position: int) -> str:
    return text[:position] + text[position : position + 1].upper() + text[position + 1 :]
