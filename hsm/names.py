"""The user's names for a model's units. Units that have one name are one."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from hsm.errors import HsmError
from hsm.io.ctm import SILENCE, Segment
from hsm.io.tables import read_rows
from hsm.model import Model

_LONGEST = 40  # characters


def read_names(path: Path, model: Model) -> dict[str, str]:
    """From lines of `unit name`. A unit may be called by the name that it has now."""
    units, names = set(model.inventory), dict[str, str]()
    for row in read_rows(path):
        if row.key.startswith("#"):
            continue
        name, *rest = row.fields or [row.key]
        if (rest and not rest[0].startswith("#")) or len(name) > _LONGEST or not name.isprintable():
            raise HsmError(
                f"{row.place}: expected `unit name`, with a short name and no space in it"
            )
        meant = (
            [row.key]
            if row.key in units
            else [u for u, old in model.names.items() if old == row.key]
        )
        if row.key == SILENCE or not meant:
            raise HsmError(
                f'{row.place}: "{row.key}" is not a unit that can be named; see report.html'
            )
        for unit in meant:
            if names.setdefault(unit, name) != name:
                raise HsmError(f'{row.place}: {unit} is already named "{names[unit]}" above')
    return {unit: name for unit, name in names.items() if name != unit}


def format_names(names: Mapping[str, str]) -> str:
    return "".join(
        f"{unit} {names[unit]}\n" for unit in sorted(names, key=lambda one: (len(one), one))
    )


def renamed(segments: Iterable[Segment], names: Mapping[str, str]) -> list[Segment]:
    """Neighbours that were different units, and now have one name, become one segment."""
    result: list[Segment] = []
    before = ""
    for start, end, unit, confidence in segments:
        one = Segment(start, end, names.get(unit, unit), confidence)
        if (
            result
            and result[-1].label == one.label
            and unit != before
            and start - result[-1].end < 1e-6
        ):
            one = result.pop().joined(one)
        result.append(one)
        before = unit
    return result


def named_hints(model: Model) -> dict[str, list[str]]:
    """A name has the hints of its commonest unit."""
    weights = dict(zip(model.topology.units, model.acoustic.log_unit_weights, strict=True))
    rarest_first = sorted(model.hints, key=lambda unit: weights.get(unit, 0))
    hints = {model.names.get(unit, unit): model.hints[unit] for unit in rarest_first}
    return {name: own for name, own in hints.items() if name != SILENCE}
