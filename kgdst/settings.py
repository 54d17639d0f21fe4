"""Settings, read from the environment."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kgdst.files import replacing

VERSION = "0.2.0"
PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"
IN_CHECKOUT = (PACKAGE.parent / "cache" / "README.md").is_file()
_CONTACT_FILE = "contact.txt"


@dataclass(frozen=True)
class Settings:
    home: Path
    endpoint: str | None = None  # None stands for Wikidata's own endpoints
    offline: bool = False
    contact: str | None = None

    @classmethod
    def from_env(cls) -> "Settings":
        home = Path(os.environ.get("KGDST_HOME") or _default_home()).expanduser()
        return cls(
            home=home,
            endpoint=os.environ.get("KGDST_ENDPOINT", "").strip() or None,
            offline=flag("KGDST_OFFLINE"),
            contact=os.environ.get("KGDST_CONTACT", "").strip() or _saved_contact(home),
        )


def save_contact(home: Path, contact: str) -> None:
    """Keep the operator's contact for when KGDST_CONTACT is not set. An empty one removes it."""
    with replacing(home / _CONTACT_FILE) as scratch:
        scratch.write_text(contact.strip(), "utf-8")


def _saved_contact(home: Path) -> str | None:
    with suppress(OSError):
        return (home / _CONTACT_FILE).read_text("utf-8", errors="replace").strip() or None
    return None


def flag(name: str) -> bool:
    """Whether an environment variable is switched on."""
    return os.environ.get(name, "").strip().lower() not in {"", "0", "false", "no", "off"}


def _default_home() -> Path:
    if IN_CHECKOUT:
        return PACKAGE.parent / "cache"
    from platformdirs import user_data_path

    return user_data_path("kgdst", appauthor=False)


def alias_lists() -> dict[str, Path]:
    """The built-in lists of aliases, by name. None is used unless an ontology or a command names it."""
    return {path.stem: path for path in sorted((DATA / "aliases").glob("*.tsv"))}
