"""Errors whose message is written for the user."""


class KgdstError(Exception):
    """Shown as it is, with no traceback."""


class InputError(KgdstError, ValueError):
    """Bad input. The message names the file, the place and the mend."""


class UnresolvedError(KgdstError):
    """Wikidata could not be asked, so going on would give a wrong result."""


class UnresolvedWarning(UserWarning):
    """Some words were tracked without Wikidata, so the result may be worse than it should be."""
