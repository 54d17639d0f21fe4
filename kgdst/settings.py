"""Settings, read from the environment."""

import os
from dataclasses import dataclass
from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"
IN_CHECKOUT = (PACKAGE.parent / "cache" / "README.md").is_file()


@dataclass(frozen=True)
class Settings:
    home: Path
    endpoint: str | None = None  # None stands for Wikidata's own endpoints
    offline: bool = False
    contact: str | None = None

    @classmethod
    def from_env(cls) -> "Settings":
        return cls(
            home=Path(os.environ.get("KGDST_HOME") or _default_home()).expanduser(),
            endpoint=os.environ.get("KGDST_ENDPOINT", "").strip() or None,
            offline=flag("KGDST_OFFLINE"),
            contact=os.environ.get("KGDST_CONTACT", "").strip() or None,
        )


def flag(name: str) -> bool:
    """Whether an environment variable is switched on."""
    return os.environ.get(name, "").strip().lower() not in {"", "0", "false", "no", "off"}


def _default_home() -> Path:
    if IN_CHECKOUT:
        return PACKAGE.parent / "cache"
    from platformdirs import user_data_path

    return user_data_path("kgdst", appauthor=False)
