"""The one home of each setting. Tools, steps, recipes and docs/settings.md all read this."""

from typing import Any, NamedTuple

from hsm.settings.values import (
    FLAG,
    FRONT_END,
    PRIOR,
    Values,
    as_text,
    number,
    one_of,
    some_of,
    text,
    whole,
)


class Setting(NamedTuple):
    default: Any  # None: not set
    values: Values
    help: str
    without_prior: Any = None  # its default for a model without one, if that differs


_FILE, _DIR, _NAMES = text("FILE"), text("DIR"), text("NAMES")
_ITERATIONS, _SOME = whole(1, 100_000), whole(0, 100_000)
_MINUTES = number(0.001)
_PAPER_SYSTEMS = "vqvae hmm shmm shmm-finetune shmm-300d hshmm vq-wav2vec resdavenet-1 resdavenet-2"
_OTHER_SYSTEMS = "kmeans kmeans-encoder hmm-encoder"

SETTINGS: dict[str, Setting] = {
    # Running
    "exp": Setting(None, _DIR, "Where all results go"),
    "config": Setting(None, _FILE, "Settings, one name=value a line. Options outrank them"),
    "nj": Setting(None, whole(1, 100_000), "Parallel jobs; by default one for each core"),
    "cmd": Setting(None, text("CMD"), "What launches the jobs; by default that of cmd.sh"),
    "stage": Setting(None, whole(0, 10), "Redo from this stage"),
    "stop_stage": Setting(None, whole(0, 10), "Stop after this stage"),
    "redo_changed": Setting(False, FLAG, "Redo the finished stages whose settings have changed"),
    "seed": Setting(0, whole(0, 10**9), "Of every random choice"),
    "device": Setting("cpu", text("NAME"), "For the torch stages, such as cuda"),
    # What to learn from
    "target": Setting(
        None, _DIR, "A folder of recordings, a Kaldi data directory or a lhotse manifest"
    ),
    "model": Setting(
        "hshmm", one_of("hshmm", "shmm", "hmm", "vqvae", "kmeans"), "The kind of model"
    ),
    "sources": Setting(None, text("DIRS"), "Train the prior on these transcribed languages"),
    "prior": Setting(
        None, PRIOR, "A trained prior. Two ship: encoder, the default, and light, with no download"
    ),
    "encoder": Setting(None, _DIR, "The pretrained encoder's folder; by default from the hub"),
    "noises": Setting(
        None, _DIR, "Recordings without speech, for the encoder's head to learn from"
    ),
    "trained": Setting(None, _FILE, "Learn nothing: apply an earlier run's final.mdl"),
    # A folder of recordings
    "tier": Setting(None, _NAMES, "ELAN or Praat tiers that give the utterances, such as tx@*"),
    "speakers": Setting(
        "auto", one_of("auto", "recording", "folder", "tier", "label"), "What tells speakers apart"
    ),
    "exclude_speakers": Setting(
        None, _NAMES, "Folders, tiers, participants or labels to leave out"
    ),
    "min_speech": Setting(20.0, number(0), "With fewer seconds of speech, learning is refused"),
    "channel": Setting(None, whole(1, 999), "Counted from 1; by default the mean of all"),
    # Features
    "mel_bins": Setting(40, whole(1, 100), "How many mel bins, and as many cepstra"),
    "normalise": Setting(
        "speaker",
        one_of("speaker", "utterance"),
        "A speaker's mean and variance over speech frames, or an utterance's mean",
    ),
    "front_end": Setting(
        "encoder",
        FRONT_END,
        "Whisper's encoder, a network learned on the sources, 13 cepstra and their deltas, "
        "the data's own feats.scp, or a layer such as openai/whisper-small:6",
        without_prior="deltas",
    ),
    "frame_shift": Setting(
        None,
        number(0.002, 0.5),
        "Seconds between frames; by default that in a file frame_shift beside the scp, or 0.01",
    ),
    # The shape of the units and of the subspace
    "states": Setting(3, whole(1, 20), "States of each unit"),
    "gaussians": Setting(4, whole(1, 256), "Gaussians of each state"),
    "silence_states": Setting(5, whole(1, 20), "States of silence"),
    "silence_gaussians": Setting(10, whole(1, 256), "Gaussians of each of those"),
    "unit_dimension": Setting(60, whole(1, 1000), "The size of a unit's embedding"),
    "language_dimension": Setting(6, whole(0, 50), "The size of a language's; 0 is the SHMM"),
    "hierarchy": Setting(
        "origin",
        one_of("origin", "full"),
        "A language moves the subspace's origin, or as in the paper its directions too",
    ),
    "mapping": Setting(
        "direct",
        one_of("direct", "natural"),
        "The subspace holds means and log-precisions, or the paper's eq. 15 and 16",
    ),
    # Training on the sources
    "monophone_iterations": Setting(16, _ITERATIONS, "Iterations of the sources' monophones"),
    "network_epochs": Setting(5, _ITERATIONS, "Passes of the network over its frames"),
    "prior_iterations": Setting(4, _ITERATIONS, "Iterations of the subspace"),
    "prior_steps": Setting(20, _ITERATIONS, "Optimiser steps in each of those"),
    # Discovery
    "max_units": Setting(100, whole(1, 1000), "The truncation of the Dirichlet process"),
    "units": Setting(
        None, whole(1, 499), "Exactly so many, and silence; by default the speech decides"
    ),
    "merge_threshold": Setting(
        0.65, number(0), "Higher gives fewer units, and 0 merges none", without_prior=0.0
    ),
    "groups": Setting(True, FLAG, "After merging, give one name to units heard as the same phones"),
    "acoustic_scale": Setting(
        0.35,
        number(0.001, 1),
        "The power of the densities, as frames are not independent",
        without_prior=1.0,
    ),
    "durations": Setting("learned", one_of("learned", "fixed"), "How long each state lasts"),
    "decays": Setting(True, FLAG, "A sound keeps a little of its decay; needs normalise=speaker"),
    "sharp_edges": Setting(
        True, FLAG, "Move boundaries to where the spectrum changes; needs normalise=speaker"
    ),
    "iterations": Setting(12, _SOME, "Iterations in all"),
    "subset_iterations": Setting(11, _SOME, "Those that find the units, on a subset"),
    "subset_minutes": Setting(45.0, _MINUTES, "The size of that subset"),
    "adaptations": Setting(2, _SOME, "Rounds of fitting the network to the units"),
    "finetune": Setting(False, FLAG, "Update the subspace on the target too"),
    "steps": Setting(15, _ITERATIONS, "Optimiser steps in each update of a subspace"),
    "samples": Setting(
        0, _SOME, "0 is the closed form. The paper samples 5, and needs some 1000 steps"
    ),
    "learning_rate": Setting(5e-3, number(1e-12), "Adam's, with samples"),
    # The baselines
    "centroids": Setting(50, whole(2, 2000), "Of the VQ-VAE or k-means"),
    "switch_cost": Setting(
        0.0, number(0, 1000), "For k-means, in nats. With one, edges are moved as for our models"
    ),
    "vqvae_width": Setting(48, whole(1, 2048), "Cells in each direction of the VQ-VAE's LSTMs"),
    "vqvae_epochs": Setting(10, _ITERATIONS, "The VQ-VAE's, each of 77 minutes of speech"),
    "pretrained": Setting(
        "facebook/wav2vec2-base-960h", text("NAME"), "The model that k-means clusters"
    ),
    "layer": Setting(6, whole(0, 999), "Of a pretrained model; 0 precedes the first block"),
    # Results
    "ref": Setting(None, _FILE, "Score against this CTM, TextGrid, ELAN file, or folder of them"),
    "ref_tier": Setting(None, text("NAME"), "The reference's tier, if it has several"),
    "phone_map": Setting(
        None, _FILE, "For the reference: lines of `label new-label`, or `label` to drop it"
    ),
    "ipa_map": Setting(None, _FILE, "For the hints: lines of `phone ipa` or `language/phone ipa`"),
    "report_speech": Setting(True, FLAG, "Put sound and spectrograms in the report"),
    # The recogniser
    "train": Setting(None, _DIR, "A Kaldi data directory with text and lexicon.txt"),
    "test": Setting(None, _DIR, "Another, scored if it has a text; or a folder of recordings"),
    "recognisers": Setting(
        "ml mmi hybrid prior",
        some_of("ml", "mmi", "hybrid", "prior"),
        "Those to train. The others start from ml, so it always is",
    ),
    "training_minutes": Setting(None, _MINUTES, "Train the acoustic models on only so much"),
    "lm": Setting(None, _FILE, "An ARPA file; by default one is made from the training text"),
    "lm_order": Setting(3, whole(1, 6), "Of that n-gram"),
    "boundaries": Setting(
        None, _FILE, "Start from these phones' times: any reference of hsm-score"
    ),
    "total_gaussians": Setting(1000, whole(1, 100_000), "Gaussians in all"),
    "ml_iterations": Setting(32, _ITERATIONS, "Iterations of maximum likelihood"),
    "mmi_iterations": Setting(8, _ITERATIONS, "Iterations of MMI"),
    "mmi_order": Setting(2, whole(2, 4), "Of the phone n-gram that competes with the transcripts"),
    "mmi_acoustic_scale": Setting(0.2, number(0.01, 1), "The power of the likelihoods against it"),
    "hybrid_epochs": Setting(
        None, _ITERATIONS, "By default enough to see five hours, from 3 to 10"
    ),
    "embedding_iterations": Setting(12, _ITERATIONS, "Iterations of the embeddings in the prior"),
    "state_embeddings": Setting(
        8, whole(0, 32), "Embeddings of each state; 0 for one that a phone's states share"
    ),
    # Aligning and drafting
    "spelling": Setting(None, _FILE, "Lines of `letters phones`, or a CLDF orthography profile"),
    "aligner_iterations": Setting(3, _SOME, "Iterations that adapt the phones to the speech"),
    "pronunciations": Setting(None, _FILE, "Lines of `word phones`, which outrank the spelling"),
    # The paper's experiments
    "table_rows": Setting(
        None,
        some_of(*_PAPER_SYSTEMS.split(), *_OTHER_SYSTEMS.split()),
        "The systems to run; by default the paper's six, or without --sources, three of ours",
    ),
    "table_settings": Setting(
        None, text('"OPTIONS; ..."'), "A row for each of these sets of run.sh's options"
    ),
    "measures": Setting("paper", one_of("paper", "discophon"), "The table's columns"),
    "vq_wav2vec": Setting(None, _FILE, "Its authors' checkpoint, vq-wav2vec.pt"),
    "resdavenet_1": Setting(None, _DIR, "Its authors' model RDVQ_00100_01100, read at layer 2"),
    "resdavenet_2": Setting(None, _DIR, "Their model RDVQ_01000_01100, read at layer 3"),
    "seeds": Setting(5, whole(1, 999), "Runs of each system"),
    "vqvae_seeds": Setting(None, whole(1, 999), "Runs of the VQ-VAE; by default as many"),
    "priors": Setting(None, _DIR, "Where priors are kept, to share them; by default EXP/priors"),
    "targets": Setting(None, text("DIRS"), "Untranscribed corpora to place among the sources"),
    "from": Setting(None, _DIR, "A folder that holds the corpora; without it they are downloaded"),
    "language_minutes": Setting(
        45.0, _MINUTES, "The most speech to keep of a language, shared among its speakers"
    ),
    # What single steps and tools are told
    "transcripts": Setting(
        False, FLAG, "Follow DATA/text and DATA/lexicon.txt, not a loop of units"
    ),
    "quick_iterations": Setting(0, _SOME, "So many first iterations see only a subset"),
    "quick_minutes": Setting(60.0, _MINUTES, "The size of that subset"),
    "take_minutes": Setting(None, _MINUTES, "Take only about so much, from all through the data"),
    "least_speech": Setting(0.0, number(0), "Refuse a folder with fewer seconds of speech"),
    "front_end_of": Setting(
        None, _FILE, "Use the front end of this model or prior, or this network"
    ),
    "encoder_layer": Setting(
        None, text("NAME:LAYER"), "This layer of a pretrained model, in place of the usual encoder"
    ),
    "code_layer": Setting(None, whole(1, 5), "ResDAVEnet-VQ's layer whose codes are the units"),
    "lexicon": Setting(None, _FILE, "Gives the phones; by default DATA/lexicon.txt"),
    "words": Setting(
        None, text("CTM"), "The words of a forced alignment, whose phones the units are"
    ),
    "names": Setting(True, FLAG, "Write the names that hsm-name-units gave the units"),
    "ceiling": Setting(5500, whole(3000, 8000), "The highest formant, in Hz; 5000 suits most men"),
    "drafting": Setting(False, FLAG, "Take the speech that has no transcript too"),
    "wide": Setting(False, FLAG, "Keep all the encoder's directions, from which drafts are made"),
    "hybrid": Setting(False, FLAG, "Make the network a recogniser, in place of Gaussians"),
    "start": Setting(None, _FILE, "Begin from the hidden layers of this network, or this prior's"),
}


def default_of(name: str, *, with_prior: bool = True) -> Any:
    setting = SETTINGS[name]
    return setting.default if with_prior or setting.without_prior is None else setting.without_prior


def described_default(setting: Setting) -> str:
    other = setting.without_prior
    return as_text(setting.default) + (
        "" if other is None else f"; without a prior, {as_text(other)}"
    )
