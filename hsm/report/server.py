"""The server of hsm-browse. It answers only its own page, and only with this project's data."""

import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from hsm.errors import HsmError, Unusable
from hsm.experiment.recipe import ROOT, recipe_environment
from hsm.io.ctm import SILENCE
from hsm.names import format_names
from hsm.project.project import Project
from hsm.project.searching import Searcher
from hsm.report.inventory import Inventory, Json, sample_measures, under_names
from hsm.report.summary import render_page, summary_of
from hsm.report.timeline import Timelines

_PAGE = 24  # tokens
_HITS = 48
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Workbench:
    """Each method of CALLS answers the page; its arguments come as JSON."""

    CALLS = (
        "summary",
        "measures",
        "tokens",
        "recordings",
        "outline",
        "tiers",
        "sound",
        "search",
        "name",
    )

    def __init__(self, project: Project) -> None:
        self._project, self._searcher, self._naming = project, Searcher(project), threading.Lock()
        self._timelines, self._inventory = Timelines(project), Inventory(project)
        self._summary = summary_of(project, self._inventory)
        background = ThreadPoolExecutor(1)
        self._measures = background.submit(sample_measures, project)
        self._index = background.submit(lambda: self._searcher.index)
        self.outline, self.tiers = self._timelines.outline, self._timelines.tiers
        self.sound, self.recordings = self._timelines.sound, self._timelines.listing

    def summary(self) -> Json:
        return self._summary

    def measures(self) -> Json:
        return under_names(self._measures.result(), self._project.model.names)

    def tokens(self, unit: str, page: int, typical: bool) -> list[Json]:
        return self._inventory.tokens(
            unit, slice(page * _PAGE, (page + 1) * _PAGE), typical=typical
        )

    def search(self, recording: str, start: float, end: float) -> list[Json]:
        self._index.result()
        target = self._project.target
        utterances = target.data.utterances
        own = [(key, utterances[key].start) for key in target.utterances_of[recording]]
        hits = []
        for key, first, last, score in self._searcher.by_stretch(own, start, end, _HITS):
            one = utterances[key]
            place = {
                "recording": one.recording,
                "start": one.start + first,
                "end": one.start + last,
            }
            hits.append(place | {"speaker": one.speaker, "score": score})
        return hits

    def name(self, units: list[str], name: str) -> Json:
        """An empty name takes theirs away."""
        if any(len(one.split()) != 1 for one in (*units, name or SILENCE)):
            raise HsmError("a name cannot hold a space")
        with self._naming, tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            self._project.follow_names()
            file.write(
                format_names(self._project.model.names | {unit: name or unit for unit in units})
            )
            file.flush()
            command = [str(ROOT / "bin/hsm-name-units"), str(self._project.exp.root), file.name]
            done = subprocess.run(
                ["bash", *command], capture_output=True, text=True, env=recipe_environment()
            )
            self._project.follow_names()
            self._inventory = Inventory(self._project)
            self._summary = summary_of(self._project, self._inventory)
        if done.returncode:
            raise HsmError(done.stderr.strip().rpartition("\n")[2].rpartition(f"{file.name}:")[2])
        return self._summary


def application(root: Path, secret: str) -> Starlette:
    """Every path starts with `secret`, which keeps out other users of the machine too."""
    workbench = Workbench(Project(root))

    def page(_: Request) -> Response:
        return HTMLResponse(render_page(root.resolve().name, None), headers=_HEADERS)

    async def call(request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return PlainTextResponse("only hsm-browse's own page may ask", 403)
        if (name := request.path_params["name"]) not in workbench.CALLS:
            return PlainTextResponse("no such call", 404)
        return await run_in_threadpool(_answer, getattr(workbench, name), await request.body())

    def elsewhere(_: Request) -> Response:
        return PlainTextResponse("Open the whole address that hsm-browse printed.", 403)

    routes = [Route(f"/{secret}/", page), Route(f"/{secret}/{{name}}", call, methods=["POST"])]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=[*routes, Route("/", elsewhere)], middleware=[hosts])


def _answer(method: Callable[..., Any], body: bytes) -> Response:
    try:
        kinds = [kind for name, kind in method.__annotations__.items() if name != "return"]
        result = method(*msgspec.json.decode(body, type=tuple[*kinds]))  # type: ignore[valid-type]
    except (HsmError, Unusable, OSError, msgspec.MsgspecError) as error:
        return PlainTextResponse(str(error), 400, _HEADERS)
    except KeyError as error:
        return PlainTextResponse(f"this project has no {error}", 404, _HEADERS)
    if isinstance(result, bytes):
        return Response(result, headers=_HEADERS, media_type="application/octet-stream")
    return Response(msgspec.json.encode(result), headers=_HEADERS, media_type="application/json")
