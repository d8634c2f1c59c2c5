"""Kaldi's text tables: one record a line, the key first."""

import io
import math
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from hsm.errors import HsmError
from hsm.io.atomic import write_text
from hsm.io.places import mover_for
from hsm.io.streams import is_file_name, open_input


def nfc(text: str) -> str:
    """Composed accents, so that two spellings of one word compare equal."""
    return unicodedata.normalize("NFC", text)


class Row(NamedTuple):
    place: str  # file:line, for messages
    key: str
    rest: str  # as written, since it may be a path

    @property
    def fields(self) -> list[str]:
        return nfc(self.rest).split()

    def number(self, field: str) -> float:
        try:
            value = float(field)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise HsmError(f'{self.place}: "{field}" is not a number such as 1.25')
        return value


def read_rows(name: Path | str) -> Iterator[Row]:
    """The lines that are not blank. `name` may be `-` or `command |`."""
    with open_input(str(name)) as stream:
        return rows_of(stream.read(), name)


def rows_of(data: bytes, name: Path | str) -> Iterator[Row]:
    for line_number, line in enumerate(lines_of(data, name), 1):
        # Files joined with cat keep a byte-order mark at each seam.
        if parts := line.replace("\ufeff", "").split(None, 1):
            yield Row(f"{name}:{line_number}", nfc(parts[0]), "".join(parts[1:]).rstrip())


def lines_of(data: bytes, name: Path | str) -> Iterator[str]:
    try:
        data.decode()  # only to check it: a fault is found before any row is used
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise HsmError(f"{name}:{line_number}: not UTF-8 text; save the file as UTF-8") from None
    if b"\0" in data:
        raise HsmError(f"{name}:1: not UTF-8 text; save the file as UTF-8")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def read_scp(name: Path | str) -> Iterator[Row]:
    """A table of paths, which are put right if it is part of an experiment that has moved."""
    moved = mover_for(name) if is_file_name(str(name)) else str
    return (Row(place, key, moved(rest)) for place, key, rest in read_rows(name))


def read_table(name: Path | str) -> dict[str, Row]:
    """Rows by key, in file order; a repeated key is an error."""
    table: dict[str, Row] = {}
    for row in read_scp(name) if str(name).endswith(".scp") else read_rows(name):
        first = table.setdefault(row.key, row)
        if first is not row:
            raise HsmError(f'{row.place}: "{row.key}" is already at {first.place}; ids must differ')
    return table


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Sorted by code point, which for UTF-8 is the C-locale order that Kaldi wants."""
    write_text(path, "".join(f"{key} {table[key]}\n" for key in sorted(table)))
