from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import OutputFile, command, setting
from hsm.cli.failure import log
lazy from hsm.baselines.kmeans import train_kmeans as cluster
lazy from hsm.features.archives import FeatureReader
lazy from hsm.model import Decoding, Model, front_end_of_model
lazy from hsm.update.fixed import KMeans


@command(example="hsm-train-kmeans --centroids 50 scp:layer6.scp kmeans.mdl")
@setting("centroids")
@setting("switch_cost")
@setting("seed")
@setting("frame_shift")
@setting("front_end_of")
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def train_kmeans(
    centroids: int,
    switch_cost: float,
    seed: int,
    frame_shift: float | None,
    front_end_of: str | None,
    rspecifier: str,
    out: Path,
) -> None:
    """Cluster a sample of any features, as a model whose hsm-decode is the nearest centroid."""
    reader = FeatureReader(rspecifier)
    acoustic = cluster((features for _, features in reader), centroids, seed)
    front_end, decoding = front_end_of_model(reader, frame_shift, front_end_of), Decoding()
    if switch_cost:
        acoustic = replace(acoustic, log_unit_weights=acoustic.log_unit_weights - switch_cost)
        decoding = Decoding(delta := front_end.first_delta(acoustic.dimension), delta)
    Model(acoustic, KMeans(), front_end, decoding).save(out)
    log.info("%d centroids of dimension %d", centroids, acoustic.dimension)
