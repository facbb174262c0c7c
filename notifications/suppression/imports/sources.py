"""An export, opened for reading."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from more_itertools import chunked

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.errors import Refused
from notifications.core.spreadsheets import read_table
from notifications.suppression.imports import layouts
from notifications.suppression.imports.findings import Finding, Reader

BATCH = 5000


class Source:
    def __init__(self, file: IO[bytes], name: str, reason: str = "") -> None:
        self.table = read_table(
            file, layouts.is_header, wanted=layouts.WANTED, bare_column=layouts.BARE_COLUMN
        )
        self.layout = layouts.recognise(self.table.columns, name)
        self._reader = Reader(
            self.layout,
            self.table.columns,
            reason=reason,
            country=Instance.country(),
            now=clock.now().timestamp(),
        )

    def batches(self, skip: int = 0) -> Iterator[list[Finding]]:
        return chunked(map(self._reader.read, islice(self.table.rows, skip, None)), BATCH)

    def addresses(self) -> dict[int, str]:
        """By row, whatever else it says. A row without one refuses the file."""
        found: dict[int, str] = {}
        for batch in self.batches():
            if bad := next((finding for finding in batch if not finding.address), None):
                raise Refused(f"Row {bad.row}: {bad.explanation} Nothing was changed.")
            found |= {finding.row: finding.address for finding in batch}
        return found

    def cautions(self) -> list[str]:
        """What the file leaves out. It is known once the rows have been read."""
        found = []
        if self.table.extras.get("nexttoken"):
            found.append(
                "The file has a NextToken, so it is only one page of the list. Import the others too."
            )
        if self.table.extras.get("sheets"):
            found.append(
                "Only the first sheet with addresses was read. Save each of the others as its own file."
            )
        if all(self.table.columns.keys() & names for names in (layouts.EMAIL_COLUMNS, layouts.PHONE_COLUMNS)):
            found.append(
                "Beside an email address, a phone number is not read. To include the numbers, save them as their"
                " own file."
            )
        return found
