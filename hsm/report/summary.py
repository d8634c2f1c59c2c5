"""What both pages show of a project, as JSON, and the page around it."""

from functools import cache

import jinja2

from hsm.io.ctm import SILENCE
from hsm.io.tables import read_rows
from hsm.project.project import Project
from hsm.report import charts
from hsm.report.inventory import Inventory, Json
from hsm.scoring.frames import PairedFrames
from hsm.scoring.metrics import score
from hsm.spelling.ipa import is_vowel

_MOST_SKIPPED = 200


def summary_of(project: Project, inventory: Inventory, frames: PairedFrames | None = None) -> Json:
    model, exp, data = project.model, project.run, project.target.data
    units, hints = inventory.units(), project.hints
    parts: dict[str, list[str]] = {}
    for part in model.inventory[1:]:
        parts.setdefault(model.names.get(part, part), []).append(part)
    shares = [one["share"] for one in units]
    places = charts.unit_map(model.acoustic, [parts[one["name"]][0] for one in units], shares)
    for unit, place in zip(units, places, strict=True):
        name, own = unit["name"], hints.get(unit["name"], [])
        symbol = own[0] if own and name in model.topology.units else name
        vowel = is_vowel(symbol) and (
            bool(own) or not project.found or name not in model.topology.units
        )
        unit |= {"parts": parts[name], "hints": own, "place": place, "vowel": vowel}

    folders = exp.target, exp.utterance_units.parent
    skipped = [
        row for path in exp.skipped_lists() if path.parent in folders for row in read_rows(path)
    ]
    return {
        "title": project.exp.root.resolve().name,
        "discovered": bool(project.found),
        "recordings": len(data.recordings),
        "speakers": len({one.speaker for one in data.utterances.values()}),
        "minutes": sum(segments[-1].end for segments in project.segments.values()) / 60,
        "spoken": inventory.seconds / 60,
        "units": units,
        "silenced": parts.get(SILENCE, []),
        "curve": charts.training_curve(exp.elbo),
        "skipped": [[row.key[:200], row.rest[:300]] for row in skipped[:_MOST_SKIPPED]],
        "skippedCount": len(skipped),
        "scores": frames and score(frames),
        "matrix": frames and charts.unit_phone_matrix(frames),
    }


def render_page(title: str, embedded: Json | None) -> str:
    """The report if it has data `embedded`, and else the page that asks hsm-browse for them."""
    return _environment().get_template("page.html").render(title=title, embedded=embedded)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("hsm.report", "pages")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["source_of"] = lambda name: loader.get_source(environment, name)[0]
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
