"""Tables as CSV, in which a user's text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dogbench.storage import as_spreadsheet_text, write_atomically


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_spreadsheet_text, columns))
    writer.writerows([as_spreadsheet_text(row.get(column)) for column in columns] for row in rows)
    write_atomically(path, text.getvalue())
