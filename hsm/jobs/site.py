"""A cluster's own options, read from a file such as conf/slurm.toml."""

import math
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from hsm.errors import HsmError
from hsm.jobs.batch import Resources


@dataclass(frozen=True)
class Site:
    """docs/cluster.md describes each field. Empty flags mean the scheduler's usual ones."""

    scheduler: str = ""
    options: str = ""
    memory: str = ""
    threads: str = ""
    gpu: str = ""
    time: str = ""
    prefix: str = ""
    minutes: int = 0
    retries: int = 3
    max_array_size: int = 1000
    poll_seconds: float = 15.0
    file_delay_seconds: float = 90.0
    outage_seconds: float = 900.0

    @classmethod
    def load(cls, path: Path, step: str = "") -> Site:
        """With the settings of the table [steps.STEP] in place of the general ones."""
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise HsmError(f"{path}: not TOML ({error}); start from conf/slurm.toml") from error
        defaults, steps = (
            {field.name: field.default for field in fields(cls)},
            settings.pop("steps", {}),
        )
        if not isinstance(steps, dict) or not all(isinstance(one, dict) for one in steps.values()):
            raise HsmError(f"{path}: steps must be tables, such as [steps.decode]")
        for key, value in (item for table in (settings, *steps.values()) for item in table.items()):
            if key not in defaults:
                raise HsmError(f"{path}: unknown setting {key}; choose from {', '.join(defaults)}")
            if isinstance(defaults[key], str):
                valid, expected = isinstance(value, str), "text in quotes"
            else:
                least = 1 if key == "max_array_size" else 0
                valid = type(value) in (int, type(defaults[key])) and least <= value < math.inf
                expected = f"a number such as {defaults[key]}"
            if not valid:
                raise HsmError(f"{path}: {key} must be {expected}")
        return cls(**settings | steps.get(step, {}))


def fill_in(flags: str, resources: Resources) -> str:
    """Put a job's needs in place of {megabytes} and the like."""
    amounts = {
        "megabytes": resources.megabytes,
        "megabytes_per_thread": math.ceil(resources.megabytes / resources.threads),
        "threads": resources.threads,
        "gpus": resources.gpus,
        "minutes": resources.minutes,
        "seconds": 60 * resources.minutes,
    }
    for name, amount in amounts.items():
        flags = flags.replace(f"{{{name}}}", str(amount))
    return flags
