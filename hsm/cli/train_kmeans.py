from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import OutputFile, command, log, seed_option


@command(example="hsm-train-kmeans --centroids 50 scp:layer6.scp kmeans.mdl")
@click.option("--centroids", type=click.IntRange(2, 2000), default=50)
@seed_option
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def train_kmeans(centroids: int, seed: int, rspecifier: str, out: Path) -> None:
    """Cluster a sample of any features, as a model whose hsm-decode is the nearest centroid."""
    from hsm.baselines.kmeans import train_kmeans
    from hsm.features.reader import FeatureReader

    reader = FeatureReader(rspecifier)
    model = train_kmeans((features for _, features in reader), centroids, seed)
    replace(model, features=reader.settings).save(out)
    log.info("%d centroids of dimension %d", centroids, model.dimension)
