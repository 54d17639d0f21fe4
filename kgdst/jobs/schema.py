"""The tables of the store of runs, and how a file of an earlier format is brought up to date."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

# Format 1 stored the function that did the work, so a run broke when its module moved.
_KINDS_IN_FORMAT_1 = {
    "kgdst.evaluation.experiment:conduct": "train",
    "kgdst.induction.work:run": "induce",
    "kgdst.induction.work:download": "download",
}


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
    _record_gold_topics(db)


def _record_gold_topics(db: Database) -> None:
    """Format 1's trackers were given the topic of each turn that had one, but their scores did not say so."""
    results = db.table("results")
    for row in list(results.rows_where("part = 'setting'")):
        setup = json.loads(row["document"])
        statistics = setup["statistics"]
        topics = statistics["splits"].get(setup["split"], {}).get("topics", {})
        if statistics["ontology"]["topics"] > 1 and topics.keys() - {"GOAL"}:
            results.convert(
                "document", _with_gold_topic, where="run = ? AND part = 'outcome'", where_args=[row["run"]]
            )


def _with_gold_topic(document: str) -> str:
    return json.dumps(json.loads(document) | {"gold_topic": True})


MIGRATIONS = (_create_format_1, _migrate_to_format_2)
"""A file's format is the number of these that it has had."""
