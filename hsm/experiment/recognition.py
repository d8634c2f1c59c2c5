"""The options, inputs and stages of local/run_asr.sh."""

import json
from collections.abc import Sequence
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.recipe import Recipe, fetch_for, log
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
from hsm.settings.table import default_of
from hsm.settings.values import SHIPPED_PRIORS
lazy from hsm.model import Model
lazy from hsm.recognition.arpa import read_arpa

_GRAPHS = rf"(train|all)(\.arpa|/(HCLG\.fst|lexicon\.txt|graph\.json))|{LOGS}"
_PARTS = ("all", "train", "held_out", "test")


class Recognition(Recipe):
    inputs = "train test encoder"
    settings = """systems=recognisers seed device channel minutes=training_minutes lm lm_order
        boundaries tier=ref_tier phone_map gaussians=total_gaussians ml_iterations mmi_iterations
        mmi_order mmi_acoustic_scale hybrid_epochs prior prior_iterations=embedding_iterations
        state_embeddings"""

    def settle(self) -> None:
        options = self.options
        self.read_config()
        if not (options["train"] and options["exp"]):
            raise HsmError("give --train and --exp; see --help")
        self.require(
            train="directory",
            test="directory",
            lm="file",
            prior="file",
            encoder="directory",
            phone_map="file",
            boundaries="file or directory",
        )
        self.exp = exp = Experiment(Path(options["exp"]))
        folders = [Path(options[name]) for name in ("train", "test") if options[name]]
        exp.check_apart(folders, [exp.root / "data" / part for part in _PARTS])
        options.derived |= {
            "exp": str(exp.root),
            "systems": " ".join(dict.fromkeys(["ml", *options["systems"].split()])),
            "prior": options["prior"] or SHIPPED_PRIORS["light"],
        }
        # All the systems read the MFCCs that the prior needs, or its encoder's features.
        prior = Model.load(Path(options["prior"]))
        fixed = prior.options()
        self.found["feature_extractor_digest"] = (
            prior.fingerprint if fixed.get("front_end") == "encoder" else ""
        )
        if fixed.get("front_end") not in ("network", "encoder"):
            raise HsmError(
                f"{options['prior']}: has no network; train one with --front-end network"
            )
        shape = [(fixed[name], default_of(name)) for name in ("states", "silence_states")]
        if "prior" in options["systems"] and any(own != usual for own, usual in shape):
            raise HsmError(f"{options['prior']}: has other numbers of states than the recognisers")
        self.found |= {name: str(fixed[name]) for name in ("mel_bins", "normalise")}

        if options["lm"]:
            read_arpa(Path(options["lm"]))
        text, lexicon = (
            path if options["test"] and (path := Path(options["test"], name)).is_file() else None
            for name in ("text", "lexicon.txt")
        )
        self.found["test_lexicon"] = str(lexicon or "")
        self.digest("train", options["train"], transcribed=True)
        self.digest("boundaries", options["boundaries"], options["phone_map"])
        self.digest("text", text, lexicon)
        for name in ("prior", "lm", "test"):
            self.digest(name, options[name])
        self.note_ignored(
            ["systems", "device", "prior", *["phone_map"] * bool(options["boundaries"])]
        )

    @staticmethod
    def stages(values: Record) -> list[Stage]:
        systems = values["systems"].split()
        stages = [
            Stage(
                "0",
                "prepare the training data",
                "train_digest feature_extractor_digest mel_bins normalise channel minutes",
                "",
                ["data/all/feats.scp"],
                [Files(f"data/{part}", f"{DATA}|{FEATURES}|{TRANSCRIPTS}") for part in _PARTS[:3]],
            ),
            Stage(
                "1",
                "train by maximum likelihood",
                "gaussians ml_iterations boundaries_digest tier",
                "0",
                ["ml/train/final.mdl"],
                [Files("ml/train", rf"(\d+/)?({TRAINING})")],
                trains=True,
            ),
            # Its TextGrid and ELAN files are not listed: the user may have edited them.
            Stage(
                "2",
                "align",
                "",
                "1",
                ["align/phones.ctm", "align/words.ctm"],
                [Files("align", rf"skipped\.txt|(export/)?({LOGS})")],
            ),
            Stage(
                "3",
                "make the graphs",
                "lm_digest" + " lm_order" * (not values["lm"]),
                "1",
                ["ml/final.mdl"],
                [
                    Files(
                        "graph",
                        _GRAPHS,
                    ),
                    Files("ml/log", r"tune\.1\.log"),
                ],
            ),
        ]
        tuned_in = {"ml": "3"}
        for key, system, settings, after, model in [
            ("4", "mmi", "mmi_iterations mmi_order mmi_acoustic_scale", "2", "final.mdl"),
            ("5", "hybrid", "prior_digest hybrid_epochs seed", "1", "hybrid.mdl"),
            ("6", "prior", "prior_digest prior_iterations state_embeddings", "2", "final.mdl"),
        ]:
            tuned_in[system], wanted = f"{key}.tune", system in systems
            training = rf"train/({TRAINING}|start/1\.scp)|data/train/({COPIED_DATA})"
            tuning = rf"data/held_out/({COPIED_DATA})|log/tune\.1\.log"
            stages += [
                Stage(
                    key,
                    f"train {system}",
                    settings,
                    after,
                    [f"{system}/train/{model}"],
                    [Files(system, training)],
                    wanted,
                    trains=True,
                ),
                Stage(
                    f"{key}.tune",
                    f"tune {system}",
                    "",
                    f"3 {key}",
                    [f"{system}/final.mdl"],
                    [Files(system, tuning)],
                    wanted,
                ),
            ]
        tested = bool(values["test"])
        stages.append(
            Stage(
                "7",
                "prepare the test",
                "test_digest",
                "0",
                ["data/test/feats.scp"],
                [Files("data/test", f"{DATA}|{FEATURES}")],
                tested,
            )
        )
        for name in default_of("recognisers").split():
            made = Files(
                name, rf"scores\.json|log/recognise\.\d+\.log|\.work/.*|data/test/({COPIED_DATA})"
            )
            wanted = tested and name in systems
            stages.append(
                Stage(
                    f"8.{name}",
                    f"recognise with {name}",
                    "",
                    f"7 {tuned_in[name]}",
                    [f"{name}/hyp.txt"],
                    [made],
                    wanted,
                )
            )
        for name in default_of("recognisers").split():
            wanted = bool(values["text_digest"]) and name in systems
            stages.append(
                Stage(
                    f"9.{name}",
                    f"score {name}",
                    "text_digest",
                    f"8.{name}",
                    [f"{name}/scores.json"],
                    wanted=wanted,
                )
            )
        return stages

    @staticmethod
    def prepare(values: Record, planned: Sequence[str]) -> str:
        return fetch_for(values["prior"], values) if {"0", "7"} & set(planned) else ""

    @staticmethod
    def summary(exp: Experiment, values: Record) -> str:
        if exp.record("2") is not None:
            log.info("the alignments are in %s", exp.root / "align")
        if exp.record("8.ml") is not None:
            log.info("each system's words are in %s", exp.root / "NAME/hyp.txt")
        lines = []
        for name in values["systems"].split():
            if exp.record(f"9.{name}") is not None:
                scores = json.loads((exp.root / name / "scores.json").read_bytes())
                phones = f"{scores['per']:6.2f}" if "per" in scores else "  none"
                lines.append(
                    f"{name:6}  WER {scores['wer']:6.2f}  PER {phones}  OOV {scores['oov']:5.2f}\n"
                )
        return "".join(lines)
