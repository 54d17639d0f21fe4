"""An ontology's knowledge tables, and lists of values that take a column from one."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from kgdst.corpora.ontology.entry import Entry
from kgdst.corpora.spelling import slot_key
from kgdst.ontology import Row

Tables: TypeAlias = Mapping[str, tuple[Row, ...]]


def read_tables(document: Entry) -> Tables:
    return {
        name: tuple(
            {column: cell.texts() for column, cell in row.named("column").items()} for row in table.items()
        )
        for name, table in document["knowledge"].named("knowledge table", document).items()
    }


def listed_values(values: Entry, tables: Tables) -> Iterator[tuple[str, Entry]]:
    """Each value, with the entry that gave it."""
    for entry in [values] if values.is_mapping and values["source"].given else values.items():
        if isinstance(entry.value, str) and entry.value.strip():
            yield entry.value, entry
        elif not entry.is_mapping:
            yield from ((text, entry) for text in entry.texts())
        elif not entry["source"].given:
            raise entry.error(
                'a value holds keys. Quote it if it has a colon; its other names go under "aliases".'
            )
        elif (table := entry["source"].text()) in tables:
            yield from ((text, entry) for text in _column(tables[table], entry))
        else:
            raise entry.error(f'"knowledge" has no table {table[:80]}. Add it or mend the name.')


def _column(rows: tuple[Row, ...], reference: Entry) -> Iterator[str]:
    wanted = reference["slot"].text() or reference["column"].text()
    columns = dict.fromkeys(column for row in rows for column in row)
    meant = [column for column in columns if slot_key(column) == slot_key(wanted)]
    if rows and not meant:
        raise reference.error(
            f'its table has no column "{wanted[:80]}". Choose one of: {", ".join(columns)[:200]}.'
        )
    for row in rows:
        yield from row.get(wanted) or (cell for column in meant for cell in row.get(column, ()))
