"""Every tool as a whole process: its --help, and its work on four sizes of data."""

import math
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import (
    ROOT,
    Cost,
    cost_in_words,
    lengths_of,
    measure,
    print_heading,
    print_row,
)
from benchmarks.workload import Workload
from hsm.data.directory import DataDirectory

TOOLS = sorted(path.name for path in ROOT.glob("bin/hsm-*"))
# The first takes as long as its user likes, and the others are part of training a prior.
_UNTIMED = {"hsm-browse", "hsm-train-hints", "hsm-train-encoder"}
_UNTIMED |= {"hsm-write-codes", "hsm-serve"}  # it needs others' weights; it runs the other tools
_APART = "--cmd", "hsm-launch --scheduler local"  # so that each tool is a process of its own
_SIZES = ("one", "tenth", "all", "tenfold")
_PRETRAINED = "facebook/wav2vec2-base-960h"

Command = tuple[object, ...]


def time_help(_: Workload) -> None:
    def best(*command: object) -> float:
        return min(measure(*command).wall for _ in range(3))

    numpy = best(sys.executable, "-c", "import numpy")
    ratios = {tool: best(tool, "--help") / numpy for tool in TOOLS}
    slowest = max(ratios, key=ratios.__getitem__)
    print(f"\n--help takes at most {ratios[slowest]:.1f} times ({slowest}) numpy's {numpy:.2f} s")


def time_tools(work: Workload) -> None:
    """A tool that runs several times is shown by its slowest."""
    columns = {size: _costs(work, size) for size in ("tenth", "one", "all", "tenfold")}
    if missed := set(TOOLS).difference(_UNTIMED, *columns.values()):
        raise RuntimeError(f"nothing times {sorted(missed)}")
    print_heading(
        "CPU s / peak MB", *(_duration(work.folder / size / "exp/data/target") for size in _SIZES)
    )
    for tool in sorted(set(TOOLS) - _UNTIMED):
        costs = [columns[size].get(tool) for size in _SIZES]
        print_row(
            f"`{tool}`",
            *(f"{one.seconds:.1f} / {one.peak / 1e6:.0f}" if one else "" for one in costs),
        )


def _duration(data: Path) -> str:
    seconds = sum(lengths_of(data)) / 100
    power = min(int(math.log(max(seconds, 1), 60)), 2)
    return f"{seconds / 60**power:.3g} {('s', 'min', 'h')[power]}"


def _costs(work: Workload, size: str) -> dict[str, Cost]:
    folder, data = work.folder / size, work.data(size)
    exp, out, timings = folder / "exp", folder / "out", folder / "timings"
    for path in (exp, out):
        shutil.rmtree(path, ignore_errors=True)
    out.mkdir()
    timings.unlink(missing_ok=True)
    search_path = f"{ROOT}/benchmarks/probe:{os.environ.get('PYTHONPATH', '')}"
    env = os.environ | {"PYTHONPATH": search_path, "HSM_TIMINGS": str(timings)}

    # One utterance is too little to learn from, so that run applies the tenth's model.
    trained = ("--trained", work.folder / "tenth/exp/final.mdl")
    model = trained if size == "one" else ("--prior", "light")
    recipe = measure("hsm-run", "--nj", 1, *_APART, "--target", data, "--exp", exp, *model, env=env)
    print(
        f"\nThe recipe on {size}, report included:",
        cost_in_words(recipe.seconds, exp / "data/target"),
    )
    for command in _outside_the_recipe(work, size, exp, out):
        measure(*command, env=env)

    costs: dict[str, Cost] = {}
    costs |= {str(one[0]): measure(*one, env=env) for one in _of_a_project(work, size, exp, out)}
    for tool, seconds, peak in map(str.split, timings.read_text().splitlines()):
        before = costs.get(tool, Cost(0, 0))
        costs[tool] = Cost(max(before.seconds, float(seconds)), max(before.peak, float(peak)))
    # The launcher's own figures would take in its jobs'.
    launcher = measure("hsm-launch", "JOB=1:2", out / "JOB.log", "true")
    return costs | {"hsm-run": recipe, "hsm-launch": launcher}


def _outside_the_recipe(work: Workload, size: str, exp: Path, out: Path) -> Iterator[Command]:
    data, target, ctm = work.data(size), exp / "data/target", exp / "units.ctm"
    text, lexicon = data / "text", data / "lexicon.txt"
    yield "hsm-validate-data", data
    yield "hsm-lock-folder", exp / "stages/lock", 2, 1
    yield "hsm-compute-mfcc", data, "ark:/dev/null"
    yield "hsm-compute-feats", exp / "final.mdl", data, "ark:/dev/null"
    yield "hsm-describe-model", exp / "final.mdl"
    yield "hsm-digest-inputs", data
    yield "hsm-pool-data", data, out / "pooled"
    yield "hsm-score", ctm, ctm
    yield "hsm-score-words", "--lexicon", lexicon, text, text
    yield "hsm-convert-ctm", exp / "final.mdl", ctm, f"ark:{out}/units.ark"
    yield "hsm-place-units", target, ctm, out / "placed.ctm"
    yield "hsm-train-lm", "--lexicon", lexicon, text, out / "lm.arpa"
    yield "hsm-init-monophones", lexicon, f"scp:{target}/feats.scp", out / "flat.mdl"
    yield "hsm-make-graph", out / "flat.mdl", lexicon, out / "lm.arpa", out / "graph"
    (out / "audio").mkdir()
    for key, audio in DataDirectory.load(data).recordings.items():
        (out / "audio" / f"{key}.wav").symlink_to(audio)
    yield "hsm-find-speech", out / "audio", out / "speech.json"
    if size != "one":
        yield from _served(exp, out)
        yield "hsm-hold-out", data, out / "held"
        yield "hsm-divide-data", "--transcribed", data, 4, out / "parts"
        yield "hsm-train-kmeans", f"scp:{target}/feats.scp", out / "kmeans.mdl"
    if size != "tenfold":
        yield from _recogniser(work, size, out)
    if size == "one":
        yield "hsm-compute-layer", _PRETRAINED, data, f"ark:{out}/layer.ark"
        yield from _without_speech(work, out)


def _of_a_project(work: Workload, size: str, exp: Path, out: Path) -> Iterator[Command]:
    """What follows hsm-run. The encoder's recipes are timed on the two small sizes."""
    data, aligned = work.data(size), out / "aligned"
    key = next(iter(DataDirectory.load(data).utterances))
    (out / "queries").write_text(f"word {key} 1 1.5\n")
    (out / "names").write_text("")
    yield "hsm-search", exp, out / "queries"
    yield "hsm-measure", "--nj", 1, exp, out / "table.csv"
    yield "hsm-inspect", exp, out / "learned"
    yield "hsm-export-benchmark", exp, out / "benchmark"
    yield "hsm-store-names", exp, out / "names"
    yield "hsm-name-units", "--nj", 1, exp, out / "names"
    decoded = exp / "final.mdl", exp / "data/target", exp / "decode/utterances.ctm"
    yield "hsm-export-annotations", *decoded, out / "textgrid", out / "eaf"
    yield "hsm-import-data", data, out / "given"
    yield "hsm-import-feats", exp / "data/target", out / "given"
    yield "hsm-select-new", exp
    if size in ("one", "tenth"):
        for recipe in ("hsm-align", "hsm-transcribe"):
            yield recipe, "--nj", 1, *_APART, "--target", data, "--exp", aligned
    if size == "tenth":
        target, model = aligned / "alignment/data/target", aligned / "alignment/final.mdl"
        frames = (f"scp:{target}/{name}.scp" for name in ("cmvn", "mfcc"))
        yield (
            "hsm-draft-words",
            model,
            model.with_name("drafter") / "final.mdl",
            *frames,
            out / "draft",
        )


def _served(exp: Path, out: Path) -> Iterator[Command]:
    """What the recipe ran inside hsm-serve, on the subset that it searched."""
    feats, *cepstra = (f"scp:{exp}/search/0/data/{name}.scp" for name in ("feats", "cmvn", "mfcc"))
    prior, found = ROOT / "hsm/priors/default.mdl", exp / "search/0/final.mdl"
    yield "hsm-init-units", "--prior", prior, feats, out / "0.mdl"
    yield "hsm-adapt-network", found, feats, *cepstra, out / "adapted.mdl"
    yield "hsm-number-units", found, feats, out / "numbered.mdl"
    yield "hsm-add-hints", prior, found, feats, out / "hinted.mdl"


def _recogniser(work: Workload, size: str, out: Path) -> Iterator[Command]:
    """And the networks, for one epoch."""
    data, model = work.features(size), work.monophones()
    text, lexicon, feats = data / "text", data / "lexicon.txt", f"scp:{data}/feats.scp"
    yield "hsm-recognise", "--beam", 6, model, out / "graph", feats, out / "hyp.txt"
    measure("hsm-decode", "--text", text, "--lexicon", lexicon, model, feats, out / "phones.ctm")
    yield "hsm-init-mmi", model, out / "phones.ctm", out / "mmi.mdl"
    if size != "all":
        yield "hsm-tune-search", model, out / "graph", text, feats, out / "tuned.mdl"
        cepstra = f"scp:{data}/cmvn.scp", f"scp:{data}/mfcc.scp"
        yield (
            "hsm-train-network",
            "--epochs",
            1,
            model,
            text,
            lexicon,
            feats,
            *cepstra,
            out / "network",
        )
        yield "hsm-train-vqvae", "--epochs", 1, data / "utt2spk", feats, out / "vqvae.mdl"


def _without_speech(work: Workload, out: Path) -> Iterator[Command]:
    """The tools whose work does not grow with the speech."""
    model, feats = (
        work.folder / "tenth/exp/final.mdl",
        f"scp:{out.parent}/exp/data/target/feats.scp",
    )
    measure("hsm-acc-stats", model, feats, out / "1.stats")
    yield "hsm-sum-stats", out / "all.stats", out / "1.stats"
    yield "hsm-update", model, out / "all.stats", out / "next.mdl"
    yield "hsm-split-gaussians", "--total", 2000, work.monophones(), out / "split.mdl"
    yield "hsm-make-demo", "--scale", 0.05, out / "demo"
    (out / "system/0").mkdir(parents=True)
    measure(
        "bash", "-c", 'hsm-score "$0" "$0" >"$1"', out / "phones.ctm", out / "system/0/scores.json"
    )
    yield "hsm-make-table", out / "system", out / "table.md", out / "table.csv"
    sources = "--sources", " ".join(map(str, sorted(out.glob("demo/sources/*"))[:2]))
    script, tiny = ROOT / "local/run_language_embeddings.sh", ROOT / "tests/tiny.conf"
    measure(script, *sources, "--exp", out / "languages", "--", "--config", tiny)
    yield "hsm-plot-languages", out / "languages", out / "languages.png"
    yield "hsm-init-prior", out / "languages/prior/monophones/final.mdl", out / "prior.mdl"
