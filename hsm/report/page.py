"""The page, from the files of a finished run."""

import re
from itertools import zip_longest
from pathlib import Path

import jinja2

from hsm.data.directory import DataDirectory
from hsm.io.ctm import read_ctm
from hsm.io.tables import read_rows
from hsm.model import Model
from hsm.report import charts, media
from hsm.report.inventory import excerpts, inventory
from hsm.scoring.frames import PairedFrames
from hsm.scoring.metrics import score

# With every list on the page cut to a fixed length, this keeps the file under 15 MB.
SOUND_BYTES = 9_000_000
_MOST_CLIPS = 600
_MOST_SKIPPED = 200


def render_report(
    exp: Path, frames: PairedFrames | None, *, speech: bool, channel: int | None = None
) -> str:
    model, data = Model.load(exp / "final.mdl"), DataDirectory.load(exp / "data/target")
    decoded = read_ctm(exp / "decode/utterances.ctm")
    units = inventory(data, decoded)
    shown = excerpts(data, decoded) if speech else []
    # Every unit gets its first example before any gets its second.
    examples = [clip for rank in zip_longest(*(one.examples for one in units)) for clip in rank]
    wanted = [*shown, *filter(None, examples)][:_MOST_CLIPS] if speech else []
    samples = media.cut_clips(wanted, data.recordings, channel or _channel_of(exp))
    sounds, room = {}, SOUND_BYTES
    for clip in filter(samples.__contains__, wanted):
        sound = media.sound_uri(samples[clip])
        if (room := room - len(sound)) >= 0:
            sounds[clip] = sound

    lists = [*sorted(exp.glob("data/target/skipped*.txt")), exp / "decode/skipped.txt"]
    skipped = [row for path in lists for row in read_rows(path)]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hsm.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        title=exp.resolve().name,
        recordings=len(data.recordings),
        minutes=sum(segments[-1].end for segments in decoded.values()) / 60,
        units=units,
        hints=model.settings.get("hints", {}),
        sounds=sounds,
        spectrograms={one: media.spectrogram_uri(samples[one]) for one in shown if one in sounds},
        places=charts.unit_map(model, units),
        curve=charts.training_curve(exp / "elbo.txt"),
        skipped=skipped[:_MOST_SKIPPED],
        skipped_count=len(skipped),
        scores=frames and score(frames),
        matrix=frames and charts.unit_phone_matrix(frames),
    )


def _channel_of(exp: Path) -> int | None:
    """The one that the run was given: another may hold someone who is not to be heard."""
    records = b"".join(path.read_bytes() for path in exp.glob("stages/*.done"))
    found = re.search(rb"^channel=(\d+)$", records, re.MULTILINE)
    return int(found[1]) if found else None
