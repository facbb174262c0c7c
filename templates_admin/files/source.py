"""A TOML file's text, and the line in it of each problem."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from notifications.content.checks.problems import Problem

_HEADER = re.compile(r"\s*\[\[?([^\[\]]+)\]\]?\s*(?:#.*)?")
_KEY = re.compile(r"""\s*([\w."' -]+?)\s*=\s*('''|\"\"\")?(.*)""")


@dataclass(frozen=True)
class Source:
    path: Path = Path()
    text: str = ""

    @cached_property
    def _starting_lines(self) -> dict[str, int]:
        """The line on which each table and each value's text starts. No TOML library reports these."""
        lines: dict[str, int] = {}
        table, open_quotes = "", ""
        for number, line in enumerate(self.text.split("\n"), start=1):
            if open_quotes:
                open_quotes = "" if open_quotes in line else open_quotes
            elif header := _HEADER.fullmatch(line):
                table = _plain(header[1]) + "."
                lines.setdefault(table[:-1], number)
            elif key := _KEY.match(line):
                quotes, rest = key[2] or "", key[3]
                open_quotes = quotes if quotes not in rest else ""
                lines[table + _plain(key[1])] = number + bool(quotes and not rest)
        return lines

    def place(self, part: str, line: int | None = None) -> str:
        wanted, lines = _plain(part), self._starting_lines
        while wanted and wanted not in lines and not any(known.startswith(f"{wanted}.") for known in lines):
            wanted, line = wanted.rpartition(".")[0], None
        start = lines.get(wanted) or next(
            (n for known, n in lines.items() if known.startswith(f"{wanted}.")), 1
        )
        return f"{self.path}:{start + (line or 1) - 1}: {part}"

    def describe(self, problem: Problem) -> str:
        return f"{self.place(problem.part, problem.line)}: {problem.message}"


def _plain(path: str) -> str:
    return re.sub(r"""["'\s]""", "", path).replace("_", "-").lower()
