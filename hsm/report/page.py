"""The page, from the files of a finished run."""

from itertools import zip_longest

import jinja2

from hsm.data.directory import DataDirectory
from hsm.experiment.folder import Experiment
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
    exp: Experiment, frames: PairedFrames | None, *, speech: bool, channel: int | None = None
) -> str:
    model, data = Model.load(exp.model), DataDirectory.load(exp.target)
    decoded = read_ctm(exp.utterance_units)
    units = inventory(data, decoded)
    shown = excerpts(data, decoded) if speech else []
    # Every unit gets its first example before any gets its second.
    examples = [clip for rank in zip_longest(*(one.examples for one in units)) for clip in rank]
    wanted = [*shown, *filter(None, examples)][:_MOST_CLIPS] if speech else []
    # The run's channel: another may hold someone who is not to be heard.
    samples = media.cut_clips(wanted, data.recordings, channel or int(exp.setting("channel") or 0))
    sounds, room = {}, SOUND_BYTES
    for clip in filter(samples.__contains__, wanted):
        sound = media.sound_uri(samples[clip])
        if (room := room - len(sound)) >= 0:
            sounds[clip] = sound

    lists = [
        one for one in exp.skipped_lists() if one.parent in (exp.target, exp.utterance_units.parent)
    ]
    skipped = [row for path in lists for row in read_rows(path)]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hsm.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        title=exp.root.resolve().name,
        recordings=len(data.recordings),
        minutes=sum(segments[-1].end for segments in decoded.values()) / 60,
        units=units,
        hints=model.hints,
        sounds=sounds,
        spectrograms={one: media.spectrogram_uri(samples[one]) for one in shown if one in sounds},
        places=charts.unit_map(model.acoustic, units),
        curve=charts.training_curve(exp.elbo),
        skipped=skipped[:_MOST_SKIPPED],
        skipped_count=len(skipped),
        scores=frames and score(frames),
        matrix=frames and charts.unit_phone_matrix(frames),
    )
