"""Whether a word stands for its thing, or is only a verb or a part of some other noun, by its neighbours."""

from kgdst.linking.senses import PREPOSITIONS, Context, is_proper
from kgdst.linking.text import STOP_WORDS, root
from kgdst.wikidata.queries import Sense

_BEFORE_A_VERB = frozenset(
    "i we you they he she i'm we're you're they're can could will would let's don't".split()
)
_AFTER_A_VERB = frozenset("up out off into it them me us my our your the a an".split())
_BEFORE_A_PERSON = frozenset(
    "mr mrs ms miss dr friend colleague wife husband son daughter brother sister".split()
)
# Content words that often follow a name, and make no compound with it.
_NO_NOUNS = frozenset(
    """next last early late soon today tonight tomorrow first looks seems works suits feels appeals
    beats costs starts comes makes""".split()
)


def is_mentioned_itself(sense: Sense, context: Context, cues: frozenset[str], ordinary: bool) -> bool:
    """Not so in "we squash them", "nail polish" and "bermuda shorts". `ordinary`: it is a common word too."""
    before, after = context.before, context.after
    if before in _BEFORE_A_PERSON:
        return False
    plain = not context.capital and " " not in sense.name
    if plain and ordinary and (before in _BEFORE_A_VERB or after in _AFTER_A_VERB):
        return False
    if root(before) in cues or root(after) in cues:
        return True
    if plain and is_proper(sense) and context.counted:  # "a hot bath"
        return False
    if _is_noun(after) and (ordinary or before not in PREPOSITIONS):
        return " " in sense.name or (context.capital and not ordinary and not context.capital_after)
    return not (_is_noun(before) and ordinary and plain)


def _is_noun(word: str) -> bool:
    """Or any other content word that can be part of a compound."""
    return word.isalpha() and word not in STOP_WORDS and word not in _NO_NOUNS and not word.endswith("ly")
