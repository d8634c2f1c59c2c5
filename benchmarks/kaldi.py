"""One of our phone loops as a Kaldi model and graph, so that both decode the same thing."""

import subprocess
from pathlib import Path

import numpy as np

from hsm.model import Model


def write_kaldi_loop(model: Model, folder: Path) -> tuple[Path, Path]:
    """The model and the graph, for gmm-decode-faster."""
    topology = model.topology
    entries, arcs = [], ["0"]
    for unit, weight in enumerate(model.log_unit_weights):
        states = topology.states_of(unit)
        listed = "".join(
            f"<State> {i} <PdfClass> {i} <Transition> {i} 0.5 <Transition> {i + 1} 0.5 </State> "
            for i in range(len(states))
        )
        entries.append(
            f"<TopologyEntry> <ForPhones> {unit + 1} </ForPhones> {listed}"
            f"<State> {len(states)} </State> </TopologyEntry>"
        )
        # State s is node s + 1, with the transition ids 2s + 1 to stay and 2s + 2 to leave.
        arcs.append(f"0 {states[0] + 1} 0 {unit + 1} {-weight}")
        for state in states:
            stay, leave = -model.log_transitions[state]
            arcs.append(f"{state + 1} {state + 1} {2 * state + 1} 0 {stay}")
            arcs.append(
                f"{state + 1} {state + 2 if state < states[-1] else 0} {2 * state + 2} 0 {leave}"
            )
    graph, gmm = folder / "loop.fst", folder / "kaldi.mdl"
    subprocess.run(["fstcompile", "-", graph], input="\n".join(arcs).encode(), check=True)

    flat = subprocess.check_output(
        ["gmm-init-mono", "--binary=false", "-", str(model.dimension), "-", folder / "tree"],
        input=f"<Topology> {' '.join(entries)} </Topology>\n",
        stderr=subprocess.DEVNULL,
        text=True,
    )
    rows = model.natural_parameters.astype(np.float64)
    mixtures = map(_mixture, np.split(rows, topology.first_gaussian[1:]))
    gmm.write_text(flat.partition("<DiagGMM>")[0] + "".join(mixtures))
    return gmm, graph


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
