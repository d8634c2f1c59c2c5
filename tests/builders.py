"""Small models, archives and data directories for tests."""

from dataclasses import replace

import numpy as np
import soundfile

from hsm.acoustic import Acoustic, Topology
from hsm.inference.estep import Accumulator
from hsm.inference.graphs import phone_loop
from hsm.io.archive import read_archive, write_archive
from hsm.model import Model
from hsm.update.fixed import Hybrid


def random_model(seed=0, unit_states=(2, 1, 3), dimension=3, **fields):
    """Silence and the units a, b, ..., with uneven mixtures, transitions and weights."""
    random = np.random.default_rng(seed)
    gaussians = random.integers(1, 5, sum(unit_states))
    means = random.normal(size=(gaussians.sum(), dimension))
    precisions = random.uniform(0.5, 2, means.shape)
    weights = np.concatenate([random.dirichlet(np.ones(count)) for count in gaussians])
    constant = np.log(weights) + (np.log(precisions / 2 / np.pi) - precisions * means**2).sum(1) / 2
    stay = random.uniform(0.2, 0.9, len(gaussians))
    acoustic = Acoustic(
        Topology(("sil", *"abcdefgh"[: len(unit_states) - 1]), np.array(unit_states), gaussians),
        np.column_stack([precisions * means, -precisions / 2, constant]).astype(np.float32),
        np.log(np.column_stack([stay, 1 - stay])),
        np.log(random.dirichlet(np.full(len(unit_states), 3))),
    )
    return Model(acoustic, Hybrid(), **fields)


def with_acoustic(model, **changes):
    return replace(model, acoustic=replace(model.acoustic, **changes))


def split(model, wanted):
    """Monophones with so many Gaussians in each state."""
    return Model(*model.parameters.grown(model.acoustic, wanted), iteration=model.iteration)


def random_features(seed=0, lengths=(20, 31, 12), dimension=3):
    random = np.random.default_rng(seed)
    return {
        f"utt{index}": random.standard_normal((length, dimension), np.float32)
        for index, length in enumerate(lengths)
    }


def stats_of(model, features, network_of=None, label=""):
    accumulator, loop = Accumulator(model), phone_loop(model.acoustic)
    for key, matrix in features.items():
        accumulator.add(key, matrix, network_of(key) if network_of else loop)
    return accumulator.stats(label)


def save_features(path, features, settings=None):
    """Writes PATH and an scp beside it; returns an rspecifier."""
    with write_archive(f"ark,scp:{path},{path.with_suffix('.scp')}", settings) as write:
        for key, matrix in features.items():
            write(key, matrix)
    return f"ark:{path}"


def load_features(rspecifier):
    return {key: matrix for key, matrix, _ in read_archive(rspecifier)}


def bursts(rate=16_000, seconds=1.5):
    """A chord under 3 kHz that swells and fades unevenly: the same sound at any rate."""
    time = np.arange(round(rate * seconds)) / rate
    chord = sum(np.sin(2 * np.pi * hertz * time) for hertz in (211, 487, 953, 1709, 2801))
    return 0.15 * chord * np.sin(np.pi * time * (2 + time)) ** 2


def write_folder(folder, **tables):
    """Each table's text becomes a file; wav_scp is wav.scp and lexicon_txt lexicon.txt."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables.items():
        data = text if isinstance(text, bytes) else text.encode()
        (folder / name.replace("_", ".")).write_bytes(data)
    return folder


def write_sound(path, samples=None, rate=16_000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, bursts(rate) if samples is None else samples, rate, **options)
    return path
