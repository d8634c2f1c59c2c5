"""ARPA files, plain or gzipped."""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.tables import Row, nfc, rows_of
from hsm.recognition.ngrams import END, NEVER, START, Entry, LanguageModel

MAX_NGRAMS = 10_000_000
_MAX_BYTES = 1 << 30


def read_arpa(path: Path) -> LanguageModel:
    rows = rows_of(_contents(path), path)
    if not any(row.key == "\\data\\" for row in rows):
        raise HsmError(f"{path}: has no line \\data\\, so it is not an ARPA file")
    promised, row = _header(rows, path)
    model: LanguageModel = {}
    for order, count in enumerate(promised, 1):
        if row.key != f"\\{order}-grams:":
            raise HsmError(f"{row.place}: expected \\{order}-grams:")
        heading, spelt = row, set[str]()
        while not (row := _next(rows, path)).key.startswith("\\"):
            _add(model, row, order, spelt)
        if (found := len(spelt)) != count:
            raise HsmError(f"{heading.place}: {found} n-grams follow, where the header has {count}")
    if row.key != "\\end\\":
        raise HsmError(f"{row.place}: expected \\end\\")
    for word in (START, END):
        if (word,) not in model:
            raise HsmError(f"{path}: has no unigram {word}")
    return model


def format_arpa(model: LanguageModel) -> str:
    sections: list[list[str]] = [[] for _ in range(max(map(len, model)))]
    for ngram, (probability, backoff) in model.items():
        tail = f"\t{backoff:.6f}" if backoff and len(ngram) < len(sections) else ""
        sections[len(ngram) - 1].append(f"{probability:.6f}\t{' '.join(ngram)}{tail}\n")
    header = "".join(f"ngram {n}={len(lines)}\n" for n, lines in enumerate(sections, 1))
    body = "".join(f"\n\\{n}-grams:\n{''.join(lines)}" for n, lines in enumerate(sections, 1))
    return f"\\data\\\n{header}{body}\n\\end\\\n"


def _contents(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise HsmError(f"{path}: is not a gzip file, or is truncated") from None
    if len(data) > _MAX_BYTES:
        raise HsmError(f"{path}: is over the limit of 1 GiB; prune the model")
    return data


def _next(rows: Iterator[Row], path: Path) -> Row:
    if (row := next(rows, None)) is None:
        raise HsmError(f"{path}: ends before its line \\end\\, so it is truncated")
    return row


def _header(rows: Iterator[Row], path: Path) -> tuple[list[int], Row]:
    """How many n-grams of each order there are, and the row after those lines."""
    counts: list[int] = []
    while not ((row := _next(rows, path)).key.startswith("\\") and counts):
        numbers = re.fullmatch(rf"ngram {len(counts) + 1}\s*=\s*(\d+)", f"{row.key} {row.rest}")
        if not numbers:
            raise HsmError(f"{row.place}: expected `ngram {len(counts) + 1}=COUNT`")
        counts.append(int(numbers[1]))
    if sum(counts) > MAX_NGRAMS:
        raise HsmError(f"{path}: has {sum(counts)} n-grams, over the limit of {MAX_NGRAMS}")
    return counts, row


def _add(model: LanguageModel, row: Row, order: int, spelt: set[str]) -> None:
    """`spelt` gathers the n-grams as written. Only spaces and tabs end a word, as in Kaldi."""
    written = re.split("[ \t]+", row.rest)
    fields = list(map(nfc, written))
    if len(fields) not in (order, order + 1):
        raise HsmError(f"{row.place}: expected a log probability, {order} word(s), and a back-off")
    ngram = tuple(fields[:order])
    logs = (
        NEVER if one.lower() == "-inf" else row.number(one) for one in [row.key, *fields[order:]]
    )
    entry = Entry(*logs)
    if entry.probability > 1e-3:
        raise HsmError(f"{row.place}: {row.key} is above 0, so it is not a log probability")
    if entry.backoff > -NEVER:
        raise HsmError(f"{row.place}: {fields[-1]} is too large for a back-off")
    if (spelling := " ".join(written[:order])) in spelt:
        raise HsmError(f'{row.place}: "{" ".join(ngram)}" is listed twice')
    spelt.add(spelling)
    if order > 1 and (strays := [word for word in ngram if (word,) not in model]):
        raise HsmError(f'{row.place}: "{strays[0]}" is not among the unigrams')
    if other := model.get(ngram):  # the same words, with their accents coded another way
        total = math.log10(10**entry.probability + 10**other.probability)
        entry = Entry(min(total, 0), max(entry, other).backoff)
    model[ngram] = entry
