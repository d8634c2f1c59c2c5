"""The kinds that have their own training, and keep nothing beside their rows."""

from hsm.update.base import Parameters


class Hybrid(Parameters):
    kind = "hybrid"


class VqVae(Parameters):
    kind = "vqvae"


class KMeans(Parameters):
    kind = "kmeans"
