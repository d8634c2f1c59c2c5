"""Kaldi's programs, set up with our lexicons, language models and features."""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.timing import measure
from hsm.acoustic import Topology
from hsm.data.lexicon import read_lexicon
from hsm.io.tables import read_table, write_table
from hsm.model import Model
from hsm.recognition.arpa import read_arpa
from hsm.recognition.compose import grammar_fst, lexicon_fst

# The settings of Kaldi's own monophone recipe
_SCALES = "--transition-scale=1", "--acoustic-scale=0.1", "--self-loop-scale=0.1"
_ITERATIONS, _GROWING = 40, 30
_REALIGNING = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
_SILENCE_TARGETS = [(0, 1, 2, 3), *[(1, 2, 3, 4)] * 3]


def _start(model: Model, folder: Path, *options: str, ergodic: bool = False) -> None:
    """FOLDER/0.mdl and FOLDER/tree. Unit u is the phone u + 1; `ergodic` is Kaldi's own silence."""
    entries = []
    for unit, count in enumerate(model.topology.unit_states):
        moves = [{state: 0.75, state + 1: 0.25} for state in range(count)]
        if ergodic and not unit:
            moves[:4] = [dict.fromkeys(targets, 0.25) for targets in _SILENCE_TARGETS]
        states = "".join(
            f"<State> {state} <PdfClass> {state} "
            + "".join(f"<Transition> {target} {share} " for target, share in listed.items())
            + "</State> "
            for state, listed in enumerate(moves)
        )
        entries.append(
            f"<TopologyEntry> <ForPhones> {unit + 1} </ForPhones> {states}"
            f"<State> {count} </State> </TopologyEntry>"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "topo").write_text(f"<Topology> {' '.join(entries)} </Topology>\n")
    outputs = folder / "0.mdl", folder / "tree"
    measure(
        "gmm-init-mono",
        "--binary=false",
        *options,
        folder / "topo",
        model.acoustic.dimension,
        *outputs,
    )


def convert_model(model: Model, folder: Path) -> Path:
    """Our Gaussians as FOLDER/final.mdl, so that both toolkits do the same work."""
    _start(model, folder)
    rows = model.acoustic.natural_parameters.astype(np.float64)
    mixtures = map(_mixture, np.split(rows, model.topology.first_gaussian[1:]))
    flat = (folder / "0.mdl").read_text()
    (folder / "final.txt").write_text(flat.partition("<DiagGMM>")[0] + "".join(mixtures))
    measure("gmm-copy", folder / "final.txt", folder / "final.mdl")
    return folder / "final.mdl"


def write_loop(model: Model, path: Path) -> Path:
    """Our phone loop as a graph for gmm-decode-faster."""
    arcs = ["0"]
    for unit, weight in enumerate(model.acoustic.log_unit_weights):
        states = model.topology.states_by_unit[model.topology.units[unit]]
        # State s is node s + 1, with the transition ids 2s + 1 to stay and 2s + 2 to leave.
        arcs.append(f"0 {states[0] + 1} 0 {unit + 1} {-weight}")
        for state in states:
            stay, leave = -model.acoustic.log_transitions[state]
            following = state + 2 if state < states[-1] else 0
            arcs.append(f"{state + 1} {state + 1} {2 * state + 1} 0 {stay}")
            arcs.append(f"{state + 1} {following} {2 * state + 2} 0 {leave}")
    subprocess.run(["fstcompile", "-", path], input="\n".join(arcs).encode(), check=True)
    return path


def _write_lexicon(topology: Topology, lexicon: Path, folder: Path) -> tuple[str, list[str]]:
    """FOLDER/L.fst. Returns the option that names its markers, and its words."""
    words = read_lexicon(lexicon)
    fst, markers = lexicon_fst(topology, words)
    fst.write(str(folder / "unsorted.fst"))
    measure("fstarcsort", "--sort_type=olabel", folder / "unsorted.fst", folder / "L.fst")
    (folder / "markers").write_text("".join(f"{marker}\n" for marker in markers))
    return f"--read-disambig-syms={folder}/markers", list(words)


def compile_transcripts(topology: Topology, data: Path, folder: Path) -> None:
    """FOLDER/graphs.ark, for the utterances of DATA/feats.scp."""
    markers, words = _write_lexicon(topology, data / "lexicon.txt", folder)
    number, text = (
        {word: str(index) for index, word in enumerate(words, 1)},
        read_table(data / "text"),
    )
    keys = read_table(data / "feats.scp")
    write_table(
        folder / "text", {key: " ".join(number[word] for word in text[key].fields) for key in keys}
    )
    inputs = folder / "tree", folder / "0.mdl", folder / "L.fst", f"ark:{folder}/text"
    measure("compile-train-graphs", markers, *inputs, f"ark:{folder}/graphs.ark")


def training_pass(model: Path, data: Path, folder: Path, beam: int | None = 10) -> float:
    """The CPU seconds to align, unless there is no beam, and to accumulate FOLDER/acc."""
    feats, alignments, seconds = f"scp:{data}/feats.scp", f"ark:{folder}/ali.ark", 0.0
    if beam:
        aligner = "gmm-align-compiled", *_SCALES, f"--beam={beam}", f"--retry-beam={4 * beam}"
        seconds = measure(*aligner, model, f"ark:{folder}/graphs.ark", feats, alignments).seconds
    return seconds + measure("gmm-acc-stats-ali", model, feats, alignments, folder / "acc").seconds


def train_monophones(ours: Model, data: Path, folder: Path) -> Path:
    """From a flat start, to as many Gaussians as ours has. A finished model is kept."""
    model, final, feats = folder / "current.mdl", folder / "final.mdl", f"scp:{data}/feats.scp"
    if final.exists():
        return final
    _start(ours, folder, f"--train-feats={feats}", ergodic=True)
    compile_transcripts(ours.topology, data, folder)
    measure("align-equal-compiled", f"ark:{folder}/graphs.ark", feats, f"ark:{folder}/ali.ark")
    measure("gmm-copy", folder / "0.mdl", model)
    first, last = len(ours.topology.state_unit), len(ours.acoustic.natural_parameters)
    for iteration in range(_ITERATIONS):
        beam = (6 if iteration == 1 else 10) if iteration in _REALIGNING else None
        training_pass(model, data, folder, beam)
        total = first + (last - first) * min(max(iteration - 1, 0), _GROWING) // _GROWING
        options = (
            f"--mix-up={total}",
            "--power=0.25",
            f"--min-gaussian-occupancy={10 if iteration else 3}",
        )
        measure("gmm-est", *options, model, folder / "acc", model)
    return model.rename(final)


def make_graph(topology: Topology, lexicon: Path, arpa: Path, model: Path, out: Path) -> list[str]:
    """Returns its words, which count from 1."""
    folder = model.parent
    markers, words = _write_lexicon(topology, lexicon, folder)
    grammar_fst(read_arpa(arpa), words).write(str(folder / "G.fst"))
    inputs = folder / "tree", model, folder / "L.fst", folder / "G.fst"
    measure("compile-graph", markers, "--transition-scale=1", "--self-loop-scale=0.1", *inputs, out)
    return words


def _mixture(rows: np.ndarray) -> str:
    linear, quadratic = np.hsplit(rows[:, :-1], 2)
    precision = -2 * quadratic
    log_weight = rows[:, -1] - (np.log(precision / 2 / np.pi) - linear**2 / precision).sum(1) / 2
    parts = {"WEIGHTS": [np.exp(log_weight)], "MEANS_INVVARS": linear, "INV_VARS": precision}
    text = "<DiagGMM>\n"
    for name, matrix in parts.items():
        lines = "\n".join(" ".join(f"{value:.8g}" for value in row) for row in matrix)
        text += f"<{name}> [ {lines} ]\n"
    return text + "</DiagGMM>\n"
