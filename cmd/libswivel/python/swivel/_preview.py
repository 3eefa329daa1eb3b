"""Lays out the first rows of a result. Whatever a name or a value holds is shown as text."""

import html
import re
import shutil
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

ROWS = 10
_MOST_COLUMNS = 50
_WIDEST_CELL = 40
_GUTTER = "  "
# These move the cursor, break the line or reorder text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"null|[-+]?[\d.]+(e[-+]?\d+)?")


@dataclass
class Preview:
    """A header and up to one more than ROWS rows, or the reason why there are none."""

    rows: Sequence[Sequence[str | None]] = ()
    reason: str = ""

    def text(self) -> str:
        if self.reason:
            return f"<{escape(self.reason)}>"
        columns: list[list[str]] = []
        room = shutil.get_terminal_size().columns + len(_GUTTER)
        for column in self._columns():
            width = max(map(_width, column))
            room -= width + len(_GUTTER)
            if room < 0 and columns:
                break
            is_numeric = all(map(_NUMBER.fullmatch, column[1:]))
            columns.append([_pad(cell, width, is_numeric) for cell in column])
        lines = [_GUTTER.join(row).rstrip() for row in zip(*columns, strict=True)]
        return "\n".join([*lines, self._footer(len(columns))])

    def html(self) -> str:
        if self.reason:
            return f"<pre>{html.escape(self.text())}</pre>"
        columns = self._columns()
        rows = [_html_row(row, "td" if i else "th") for i, row in enumerate(zip(*columns, strict=True))]
        table = f"<table><thead>{''.join(rows[:1])}</thead><tbody>{''.join(rows[1:])}</tbody></table>"
        # The classes stop a notebook from taking text between dollar signs for a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{self._footer(len(columns))}</small></div>'

    def _columns(self) -> list[list[str]]:
        rows = [row[:_MOST_COLUMNS] for row in self.rows[: 1 + ROWS]]
        return [list(map(_cell, column)) for column in zip(*rows, strict=True)]

    def _footer(self, shown: int) -> str:
        rows, columns = len(self.rows) - 1, len(self.rows[0])
        text = f"the first {ROWS} rows" if rows > ROWS else f"{rows} row{'s' * (rows != 1)}"
        return f"({text}; {shown} of {columns} columns)" if shown < columns else f"({text})"


def escape(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _cell(value: str | None) -> str:
    if value is None:
        return "null"
    if value in ("", "null"):
        return f'"{value}"'
    text = escape(value[: _WIDEST_CELL + 1])
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _pad(text: str, width: int, to_right: bool) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if to_right else text + spaces


def _html_row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
