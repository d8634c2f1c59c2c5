"""What each stage of run.sh depends on, and what it writes."""

from hsm.experiment.folder import Record
from hsm.experiment.stage import (
    COPIED_DATA,
    DATA,
    FEATURES,
    LOGS,
    TRAINING,
    TRANSCRIPTS,
    Files,
    Stage,
)

SHAPE = "states gaussians silence_states silence_gaussians"
GROWING = "target_digest tier speakers exclude_speakers"
_MONOPHONES = rf"((single|half|full)/)?({TRAINING})"


def discovery_stages(values: Record) -> list[Stage]:
    sources, target = bool(values["sources_digest"]), bool(values["target"])
    learns = target and not values["trained"] and values["model"] not in ("vqvae", "kmeans")
    grows = values["grows"] == "true"
    network, encoder, given = (
        values["front_end"] == one for one in ("network", "encoder", "given")
    )
    search = """model front_end prior_digest max_units units merge_threshold acoustic_scale
        durations decays sharp_edges subset_iterations subset_minutes seed"""
    search += " steps samples finetune" if values["prior"] else f" {SHAPE}"
    if values["trained"]:
        last = "take the trained model", "prior_digest", "4"
    elif learns:
        last = (
            "refine the units",
            "iterations" + " ipa_map_digest groups" * bool(values["prior"]),
            "5",
        )
    elif values["model"] == "kmeans":
        last = "cluster the frames", "model units switch_cost seed", "4"
    else:
        last = "train the VQ-VAE", "model units vqvae_width vqvae_epochs seed", "4"
    return [
        Stage(
            "0",
            "prepare the sources",
            "sources_digest " + ("source_features_digest" if given else "mel_bins normalise"),
            "",
            ["data/sources/feats.scp"],
            [Files("data/sources", f"{DATA}|{FEATURES}|{TRANSCRIPTS}")],
            wanted=sources,
        ),
        Stage(
            "1",
            "train monophones",
            f"monophone_iterations {SHAPE}",
            "0",
            ["monophones/final.mdl"],
            [Files("monophones", _MONOPHONES)],
            wanted=sources,
            trains=True,
        ),
        Stage(
            "2",
            "train the front end",
            "network_epochs" + " encoder_digest noises_digest" * (encoder and sources),
            "1",
            ["front_end/monophones/final.mdl"],
            [
                Files(
                    "front_end",
                    rf"network(\.checkpoint)?|{LOGS}|data/({DATA}|{COPIED_DATA})"
                    rf"|monophones/({_MONOPHONES})",
                )
            ],
            wanted=sources and (network or encoder),
            trains=True,
        ),
        Stage(
            "3",
            "train the prior",
            "front_end unit_dimension language_dimension mapping prior_iterations "
            "prior_steps samples hierarchy",
            "1 2",
            ["prior.mdl"],
            [Files("prior", TRAINING)],
            wanted=sources,
            trains=True,
        ),
        Stage(
            "4",
            "prepare the target",
            ("features_digest" if given else "feature_extractor_digest mel_bins normalise channel")
            + f" {GROWING}" * (not grows),
            "2" * (encoder and sources),
            [f"data/target/{'feats' if given else 'cmvn'}.scp"],
            [Files("data/target", rf"(added/\d+/)?({DATA}|{FEATURES}|kept-.*|utterances\.ctm)")],
            wanted=target,
        ),
        Stage(
            "5",
            "find the units",
            search + " adaptations" * network,
            "3 4",
            ["search/final.mdl"],
            [Files("search", rf"(\d+/)?({TRAINING})|\d+/data/({COPIED_DATA})")],
            wanted=learns,
            trains=True,
        ),
        Stage(
            "6",
            *last,
            ["final.mdl", *["elbo.txt"] * learns],
            [
                Files("units", TRAINING),
                Files("", r"elbo\.txt"),
                *[Files("data/target", FEATURES)] * (not given),
            ],
            wanted=target,
            trains=True,
        ),
        Stage(
            "7",
            "decode",
            "",
            "6",
            ["units.ctm"],
            [
                Files("decode", rf"utterances\.ctm|skipped\.txt|{LOGS}"),
                Files("", r"scores\.json|report\.html"),
            ],
            wanted=target,
        ),
        Stage(
            "7.more",
            "follow the changes in the recordings",
            GROWING,
            "7",
            [],
            [Files("", r"scores\.json|report\.html")],
            wanted=grows,
            amends="4",
        ),
        Stage(
            "8",
            "score",
            "ref_digest ref_tier",
            "7 7.more",
            ["scores.json"],
            wanted=target and bool(values["ref"]),
        ),
        Stage(
            "9",
            "write the annotations",
            "",
            "7 7.more",
            ["eaf", "textgrid"],
            wanted=target,
            keeps_results=True,
        ),
        Stage(
            "10",
            "write the report",
            "report_speech",
            "7 7.more 8",
            ["report.html"],
            [Files("log", r"report\.1\.log")],
            wanted=target,
        ),
    ]
