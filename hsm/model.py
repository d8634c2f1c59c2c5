"""A model as its named parts, and its file."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import msgspec
import numpy as np

from hsm.acoustic import RETIRED, Acoustic, Denominator, Topology
from hsm.errors import HsmError
from hsm.frontends.base import FrontEnd, Given
from hsm.frontends.perceptron import Perceptron
from hsm.frontends.table import FRONT_ENDS, front_end_of, with_network
from hsm.io.sidecar import Settings
from hsm.io.tensors import (
    Contents,
    Tensors,
    checksum,
    load_tensors,
    put_together,
    save_tensors,
    taken_apart,
)
from hsm.update.base import Parameters, Step, Trainable
from hsm.update.table import KINDS
lazy from hsm.features.archives import FeatureReader, check_settings
lazy from hsm.format1 import model_of_format_1
lazy from hsm.frontends.bottleneck import Bottleneck
lazy from hsm.frontends.pretrained import Pretrained
lazy from hsm.settings.values import layer_named
lazy from hsm.stats import Stats

_ROWS_AND_MOVES = ("natural_parameters", "log_transitions", "log_unit_weights")


@dataclass(frozen=True)
class Search:
    """The settings of the beam search for words."""

    acoustic_scale: float = 0.1  # the weight of the frames against the language model
    beam: float = 8.0  # paths that are this much worse than the best, in nats, are dropped
    max_active: int = 2000  # and all but so many


@dataclass(frozen=True)
class Decoding:
    energy_slope: int | None = None  # the feature by which sounds keep their decays
    first_delta: int | None = None  # of the 13 by which edges move to where the spectrum changes
    variants: dict[str, str] = field(default_factory=dict)  # units that are given another's name
    search: Search = Search()


@dataclass(frozen=True, eq=False)
class Model:
    acoustic: Acoustic
    parameters: Parameters
    front_end: FrontEnd = field(default_factory=Given)
    decoding: Decoding = field(default_factory=Decoding)
    hints: dict[str, list[str]] = field(default_factory=dict)  # each unit's IPA, best first
    iteration: int = 0  # how many updates it has had
    phone_classifier: Perceptron | None = None  # a prior's: from features to its units' logits
    names: dict[str, str] = field(default_factory=dict)  # the user's, for some of its units

    @property
    def topology(self) -> Topology:
        return self.acoustic.topology

    @cached_property
    def inventory(self) -> tuple[str, ...]:
        """The units that are written, silence first. They are a posteriorgram's columns."""
        return tuple(unit for unit in self.topology.units if unit not in self.decoding.variants)

    @cached_property
    def heads(self) -> np.ndarray:
        """(U,) the place in `inventory` of the unit as which each is written."""
        numbers = {unit: number for number, unit in enumerate(self.inventory)}
        written = (self.decoding.variants.get(unit, unit) for unit in self.topology.units)
        return np.array([numbers[unit] for unit in written])

    @property
    def units_in_use(self) -> int:
        """Without silence, and those that have left the loop."""
        return len({*self.heads[self.acoustic.log_unit_weights > RETIRED].tolist()} - {0})

    @property
    def numbers(self) -> dict[str, int]:
        """Of the units, and of each of the user's names, which has that of its first unit."""
        numbers = {unit: number for number, unit in enumerate(self.inventory)}
        named = {self.names.get(unit, unit): numbers[unit] for unit in reversed(numbers)}
        return numbers | named

    @cached_property
    def fingerprint(self) -> str:
        """The checksum of its file."""
        return checksum(*self._contents())

    def options(self) -> dict[str, object]:
        """The settings of the recipe that it fixes."""
        shape = {
            "states": self.topology.unit_states[-1],
            "gaussians": self.topology.state_gaussians[-1],
            "silence_states": self.topology.unit_states[0],
            "silence_gaussians": self.topology.state_gaussians[0],
        }
        return self.parameters.options() | shape | self.front_end.options

    def parameters_as[Kind: Trainable](self, kind: type[Kind], place: object) -> Kind:
        """They must be of this kind, and give finite rows of the model's size."""
        if not isinstance(self.parameters, kind):
            needed = " or ".join(
                name for name, one in KINDS.items() if issubclass(resolve_name(one), kind)
            )
            raise HsmError(
                f"{place}: is of the kind {self.parameters.kind}, where {needed} is needed"
            )
        try:
            rows = self.parameters.rows(self.topology)
            sound = rows.shape == self.acoustic.natural_parameters.shape and np.isfinite(rows).all()
            sound &= np.isfinite(self.parameters.divergence())
        except IndexError, TypeError, ValueError, RuntimeError:
            sound = False
        if not sound:
            raise HsmError(f"{place}: its parameters are damaged, so it cannot be trained")
        return self.parameters

    def updated(self, stats: Stats, step: Step) -> Self:
        assert isinstance(self.parameters, Trainable)
        step = replace(step, iteration=self.iteration)
        parameters, moves = self.parameters.update(self.acoustic, stats, step)
        acoustic = parameters.acoustic(self.topology, moves)
        acoustic = replace(acoustic, denominator=self.acoustic.denominator)
        return replace(self, acoustic=acoustic, parameters=parameters, iteration=self.iteration + 1)

    def save(self, path: Path) -> None:
        self.acoustic.check(f"{path}: not written, as the model")
        save_tensors(path, "model", *self._contents())

    @classmethod
    def load(cls, path: Path) -> Self:
        contents = load_tensors(path, "model")
        try:
            model = cls._of_format_1(contents) if contents.version == 1 else cls._of(*contents[:2])
            model.heads  # noqa: B018
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise HsmError(
                f"{path}: lacks parts of a model, or they are damaged ({error})"
            ) from None
        model.acoustic.check(f"{path}:")
        vars(model)["fingerprint"] = contents.checksum  # which its statistics carry
        return model

    @classmethod
    def _of(cls, header: dict[str, Any], tensors: Tensors) -> Self:
        def part[T](kind: type[T], name: str) -> T:
            return put_together(kind, header[name], tensors, name)

        units = msgspec.convert(header["units"], tuple[str, ...])
        rows, transitions, weights = (tensors[name] for name in _ROWS_AND_MOVES)
        return cls(
            Acoustic(
                Topology(units, tensors["unit_states"], tensors["state_gaussians"]),
                rows,
                transitions,
                weights,
                part(Denominator, "denominator") if "denominator" in header else None,
            ),
            part(resolve_name(KINDS[header["parameters"]["kind"]]), "parameters"),
            _front_end_in(header, tensors),
            part(Decoding, "decoding"),
            msgspec.convert(header["hints"], dict[str, list[str]]),
            msgspec.convert(header["iteration"], int),
            part(Perceptron, "phone_classifier") if "phone_classifier" in header else None,
            msgspec.convert(header.get("names", {}), dict[str, str]),
        )

    @classmethod
    def _of_format_1(cls, contents: Contents) -> Self:
        old = model_of_format_1(contents.header, contents.tensors)
        front_end = (
            with_network(old.features, Perceptron(old.network))
            if old.network
            else front_end_of(old.features)
        )
        return replace(
            cls._of(old.header, old.tensors), front_end=replace(front_end, vq_encoder=old.encoder)
        )

    def _contents(self) -> tuple[dict[str, Any], Tensors]:
        acoustic, topology = self.acoustic, self.topology
        header: dict[str, Any] = {
            "units": topology.units,
            "hints": self.hints,
            "iteration": self.iteration,
        } | ({"names": self.names} if self.names else {})
        tensors = {name: getattr(acoustic, name) for name in _ROWS_AND_MOVES}
        tensors |= {
            "unit_states": topology.unit_states,
            "state_gaussians": topology.state_gaussians,
        }
        parts = {
            name: getattr(self, name)
            for name in ("parameters", "front_end", "decoding", "phone_classifier")
        }
        for name, part in (parts | {"denominator": acoustic.denominator}).items():
            if part:
                header[name], arrays = taken_apart(part, name)
                tensors |= arrays
        header["parameters"]["kind"] = self.parameters.kind
        header["front_end"]["name"] = self.front_end.name
        return header, tensors


def load_front_end(path: Path, settings: Settings | None = None) -> FrontEnd:
    """A model's, one saved alone, or that of a network file on cepstra made with `settings`.

    In place of a file, NAME:LAYER is that layer of a pretrained model.
    """
    if not path.exists() and (named := layer_named(str(path))):
        return Pretrained(*named)
    with suppress(HsmError):
        return with_network(settings, Perceptron.load(path))
    with suppress(HsmError):
        return _front_end_in(*load_tensors(path, "front-end")[:2])
    return Model.load(path).front_end


def front_end_of_model(
    reader: FeatureReader, frame_shift: float | None, holder: str | None = None
) -> FrontEnd:
    """For a new model of the features that have been read: that of `holder`, if they are its."""
    if holder:
        front_end = load_front_end(Path(holder), reader.settings)
        check_settings(reader.settings, front_end.settings, reader.rspecifier)
        return front_end
    front_end, shift = front_end_of(reader.settings), frame_shift or reader.frame_shift()
    if not shift or shift == front_end.frame_shift:
        return front_end
    return Given(reader.settings, frame_shift=shift)


def save_front_end(path: Path, front_end: FrontEnd) -> None:
    fields, tensors = taken_apart(front_end, "front_end")
    save_tensors(path, "front-end", {"front_end": fields | {"name": front_end.name}}, tensors)


def _front_end_in(header: dict[str, Any], tensors: Tensors) -> FrontEnd:
    fields = header["front_end"]
    return put_together(resolve_name(FRONT_ENDS[fields["name"]]), fields, tensors, "front_end")


def load_network(path: Path) -> Perceptron:
    if not isinstance(front_end := load_front_end(path), Bottleneck):
        raise HsmError(f"{path}: holds no network, as its front end is {front_end.name}")
    return front_end.network
