"""The tables of the store of runs, and how a file of an earlier format is brought up to date."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT_VERSION = 2

# Format 1 stored the function that did the work, so a run broke when its module moved.
_KINDS_IN_FORMAT_1 = {
    "kgdst.evaluation.experiment:conduct": "train",
    "kgdst.induction.work:run": "induce",
    "kgdst.induction.work:download": "download",
}


def version_of(db: Database) -> int:
    """0 for a new file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: Database) -> None:
    """Call it within a write transaction, so that it happens once, and whole or not at all."""
    for step in (_create_format_1, _migrate_to_format_2)[version_of(db) :]:
        step(db)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _create_format_1(db: Database) -> None:
    required = {"id": str, "owner": str, "number": int, "work": str, "title": str, "request": str}
    required |= {"state": str, "message": str, "created": float}
    optional = {"started": float, "ended": float, "status": str}
    db.table("runs").create(required | optional, pk="id", not_null=required)
    columns = {"run": str, "part": str, "name": str, "document": str}
    db.table("results").create(
        columns, pk=("run", "part", "name"), not_null=columns, foreign_keys=[("run", "runs", "id")]
    )


def _migrate_to_format_2(db: Database) -> None:
    runs = db.table("runs").transform(rename={"work": "kind"})
    owners = db.table("owners").create({"owner": str, "last_number": int}, pk="owner")
    for run in list(runs.rows_where(select="id, owner, number, kind", order_by="number")):
        runs.update(run["id"], {"kind": _KINDS_IN_FORMAT_1.get(run["kind"], run["kind"])})
        owners.insert({"owner": run["owner"], "last_number": run["number"]}, replace=True)
