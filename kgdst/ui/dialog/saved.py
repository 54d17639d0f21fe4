"""A dialog as a file and as a link. Neither runs code, and both are checked as they are read."""

import base64
import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

import msgspec

from kgdst.dialog import Frame, Turn
from kgdst.errors import InputError
from kgdst.files import parse_json
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Ontology
from kgdst.settings import DATA
from kgdst.ui.dialog.corrections import Correction
from kgdst.ui.dialog.history import Work

FORMAT_VERSION = 2
DEFAULT_TRACKER = "zero-shot"
MAX_TURNS = 2000
MAX_CORRECTIONS = 10_000
MAX_FILE_BYTES = 20_000_000
MAX_LINK_LENGTH = 6000  # servers and chat programs cut longer ones


class SavedDialog(msgspec.Struct, frozen=True):
    format: Literal["kgdst-dialog"]
    version: int
    turns: tuple[Turn, ...]
    tracker: str = DEFAULT_TRACKER
    tuning: Tuning = Tuning()
    edits: Edits = msgspec.field(default_factory=Edits)
    corrections: tuple[Correction, ...] = ()
    gold: dict[int, Frame] = {}  # whole frames by turn; the page turns them into corrections
    frames: tuple[Frame, ...] = ()  # as tracked when it was saved, to check a reopening against
    ontology: dict[str, Any] | None = None  # None is the embedded one


def from_work(
    work: Work, frames: tuple[Frame, ...] = (), ontology: dict[str, Any] | None = None
) -> SavedDialog:
    settings = (work.tracker or DEFAULT_TRACKER, work.tuning, work.edits)
    return SavedDialog(
        "kgdst-dialog",
        FORMAT_VERSION,
        work.turns,
        *settings,
        work.corrections,
        dict(work.gold),
        frames,
        ontology,
    )


def to_work(saved: SavedDialog, ontology: Ontology) -> Work:
    return Work(
        saved.turns, saved.corrections, saved.gold, saved.edits, ontology, saved.tracker, saved.tuning
    )


def encode_file(saved: SavedDialog) -> bytes:
    return msgspec.json.format(msgspec.json.encode(saved), indent=1)


def parse_file(data: bytes, name: str) -> SavedDialog:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_FILE_BYTES // 10**6} MB for a saved dialog.")
    document = parse_json(data, name)
    if not isinstance(document, dict) or document.get("format") != "kgdst-dialog":
        raise InputError(f'{name}: this is not a saved dialog. Choose a file made with "Save dialog".')
    if isinstance(document.get("version"), int) and document["version"] > FORMAT_VERSION:
        raise InputError(f"{name} was saved by a newer kgdst. Upgrade kgdst to open it.")
    if document.get("version") == 1:  # its corrections were whole frames
        document |= {"version": 2, "gold": document.get("corrections", {}), "corrections": []}
    try:
        saved = msgspec.convert(document, SavedDialog, str_keys=True)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{name}: this saved dialog is damaged ({error}). Save it again.") from error
    if len(saved.turns) > MAX_TURNS:
        raise InputError(f"{name} has {len(saved.turns):,} turns and the limit is {MAX_TURNS:,}. Split it.")
    if max(len(saved.corrections), len(saved.gold)) > MAX_CORRECTIONS:
        raise InputError(f"{name} has more than {MAX_CORRECTIONS:,} corrections. Split it.")
    return saved


def encode_link(saved: SavedDialog) -> str:
    text = base64.urlsafe_b64encode(zlib.compress(msgspec.json.encode(saved), 9)).decode().rstrip("=")
    if len(text) > MAX_LINK_LENGTH:
        raise InputError(
            'This dialog and its ontology are too long for a link. Use "Save dialog" and send the file.'
        )
    return text


def parse_link(text: str) -> SavedDialog:
    damaged = InputError("The dialog in this link is cut short or damaged. Ask for the link again.")
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(text[:MAX_LINK_LENGTH] + "=="), 1_000_000)
    except (ValueError, zlib.error) as error:
        raise damaged from error
    if not unpacker.eof:
        raise damaged
    return parse_file(data, "The link")


@cache
def examples() -> Mapping[str, tuple[Turn, ...]]:
    """The embedded, model-written examples, by title."""
    document = msgspec.json.decode((DATA / "examples.json").read_bytes())
    return {example["title"]: tuple(map(Turn.parse, example["turns"])) for example in document["examples"]}
