"""What format version 1 stored, in today's terms. Its statistics and graphs are as they were."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

type Named = dict[str, Any]

# Where each tensor went, by the start of its name
_TENSORS = {
    "posterior/centre": "parameters/standardiser/centre",
    "posterior/scale": "parameters/standardiser/scale",
    "posterior/sticks/": "parameters/loop/sticks/",
    "posterior/transitions": "parameters/loop/durations",
    "posterior/": "parameters/",
}


class OldModel(NamedTuple):
    header: Named
    tensors: Named
    # What its front end is made from
    features: Named | None
    network: Named
    encoder: Named


def model_of_format_1(header: Named, tensors: Named) -> OldModel:
    settings, kind = header["settings"], header["settings"]["kind"]
    if kind in ("shmm", "hshmm"):
        kind = "prior" if "languages" in settings else "subspace"
    elif "denominator/power" in tensors:
        kind = "mmi"
    merging = {
        "at": settings.get("merge_at"),
        "threshold": settings.get("merge_threshold"),
        "wanted_units": settings.get("wanted_units"),
    }
    kept = ("acoustic_scale", "mapping", "finetune", "state_embeddings")
    parameters = {name: settings[name] for name in kept if name in settings} | {
        "kind": kind,
        "learns_durations": settings.get("durations") == "learned",
        "language_phones": settings.get("languages"),
        "loop": {"merging": merging if merging["at"] else None},
    }
    new_header = {
        "units": header["units"],
        "iteration": header["iteration"],
        "hints": settings.get("hints", {}),
        "parameters": parameters,
        "front_end": {"name": "given"},
        "decoding": {
            name: settings[name] for name in ("energy_slope", "search") if name in settings
        },
    }
    new_tensors = {}
    for name, tensor in tensors.items():
        old = next((start for start in _TENSORS if name.startswith(start)), "")
        new_tensors[_TENSORS.get(old, "") + name.removeprefix(old)] = tensor
    if kind == "mmi":
        new_header["denominator"] = {"power": float(new_tensors.pop("denominator/power"))}
    network, encoder = (
        {name.removeprefix(start): one for name, one in tensors.items() if name.startswith(start)}
        for start in ("network/", "encoder/")
    )
    return OldModel(new_header, new_tensors, header["features"], network, encoder)


def offset_of_format_1(links: Iterable[tuple[list[str], int]], audio: str) -> int:
    """recordings.json held none. Its utterances have that of the link that names the audio."""
    named = (at for urls, at in links if Path(unquote("".join(urls[-1:]))).name == Path(audio).name)
    return next(named, 0)


def home_of_format_1(exp: Path) -> str | None:
    """Where an experiment was made. That was not recorded, but its tables show it."""
    for table in sorted(exp.glob("data/*/mfcc.scp")):
        with table.open(errors="surrogateescape") as lines:
            if found := re.match(r"\S+ (.*)/data/[^/]+/mfcc/\d+/mfcc\.ark:", lines.readline()):
                return found[1]
    return None


def records_of_format_1(done: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """The finished stages' settings. One stage of the recogniser did the work of several."""
    records = {key: dict(settings) for key, settings in done.items()}
    if "train_digest" not in done.get("0", {}):
        if "3" in records:
            records["3"].setdefault("hierarchy", "full")
        if "4" in records:
            records["4"].setdefault("feature_extractor_digest", "")
        if "5" in records:
            records["5"] = {"finetune": "false", "sharp_edges": "false"} | records["5"]
        if "6" in records:
            records["6"].setdefault("groups", "false")
        return records
    records["0"].setdefault("feature_extractor_digest", "")
    records |= {f"{key}.tune": {} for key in "456" if key in done}
    systems = records.pop("8", {}).get("systems", "").split()
    scored = records.pop("9", None)
    for system in systems:
        records[f"8.{system}"] = {}
        if scored:
            records[f"9.{system}"] = scored
    return records
