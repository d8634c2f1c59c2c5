"""The kinds of front end."""

from dataclasses import fields
from pkgutil import resolve_name

import msgspec

from hsm.features.mfcc import Mfcc
from hsm.frontends.base import FrontEnd, Given
from hsm.io.sidecar import Settings
lazy from hsm.frontends.bottleneck import Bottleneck
lazy from hsm.frontends.perceptron import Perceptron

FRONT_ENDS = {
    "given": "hsm.frontends.base:Given",
    "cepstra": "hsm.frontends.cepstral:Cepstra",
    "deltas": "hsm.frontends.cepstral:Deltas",
    "network": "hsm.frontends.bottleneck:Bottleneck",
    "encoder": "hsm.frontends.encoder:Encoder",
    "pretrained": "hsm.frontends.pretrained:Pretrained",
}


def front_end_of(settings: Settings | None) -> FrontEnd:
    """The one that made an archive, as far as the settings beside it can tell."""
    for kind in map(resolve_name, FRONT_ENDS.values()):
        try:
            front_end = msgspec.convert(_as_fields(settings), kind)
        except msgspec.ValidationError:
            continue
        if front_end.settings == settings:
            return front_end
    return Given(settings)


def with_network(settings: Settings | None, network: Perceptron) -> Bottleneck:
    """On the cepstra that these settings describe."""
    bins = len(network.tensors["projection"])
    known = _as_fields({"num_ceps": bins, "num_mel_bins": bins} | (settings or {}))
    return Bottleneck(Mfcc(**known["mfcc"]), known.get("normalise", "speaker"), network)


def _as_fields(settings: Settings | None) -> Settings:
    flat = settings or {}
    return flat | {"mfcc": {one.name: flat[one.name] for one in fields(Mfcc) if one.name in flat}}
