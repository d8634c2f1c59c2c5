"""The units' embeddings, plotted among those of the source phones."""

from pathlib import Path
from typing import Any

import numpy as np

from hsm.extras import needing
from hsm.io.atomic import atomic_write
from hsm.project.learned import Learned

with needing("plot"):
    from matplotlib.figure import Figure


def plot_embeddings(learned: Learned, out: Path) -> None:
    """On their first two dimensions, which began as the source phones' principal components."""
    figure = Figure((12, 9), layout="constrained")
    axes = figure.subplots()
    kinds = (
        (learned.phones, "phone", "source phones", "0.6"),
        (learned.units, "name", "units", "C3"),
    )
    for rows, label, title, colour in (one for one in kinds if one[0]):
        places = np.array([np.append(one["embedding"], 0)[:2] for one in rows])
        axes.scatter(places[:, 0], places[:, 1], s=8, color=colour, label=title)
        for row, place in zip(rows, places, strict=True):
            hint = (
                f" {row['hints'].split()[0]}"
                if row.get("hints") and row["name"] == row["unit"]
                else ""
            )
            style: dict[str, Any] = {
                "color": colour,
                "fontsize": 8 if label == "phone" else 10,
                "parse_math": False,
            }
            axes.annotate(row[label] + hint, place, (2, 2), textcoords="offset points", **style)
    axes.set(xlabel="Dimension 1", ylabel="Dimension 2")
    axes.legend()
    with atomic_write(out) as stream:
        figure.savefig(stream, format="png", dpi=110)
