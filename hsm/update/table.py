"""The kinds of model. Each is imported only when a file names it."""

KINDS = {
    "monophones": "hsm.update.monophones:Monophones",
    "mmi": "hsm.update.mmi:Mmi",
    "adapted": "hsm.update.adapted:Adapted",
    "hmm": "hsm.update.hmm:Hmm",
    "prior": "hsm.update.source_prior:SourcePrior",
    "subspace": "hsm.update.target_subspace:TargetSubspace",
    "hybrid": "hsm.update.fixed:Hybrid",
    "vqvae": "hsm.update.fixed:VqVae",
    "kmeans": "hsm.update.fixed:KMeans",
}
