"""The options, inputs and stages of run.sh."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.alignment import drop_outdated_alignment
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.recipe import ROOT, Recipe, data_directories, fetch_for, log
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
from hsm.io.atomic import write_text
from hsm.settings.table import default_of
from hsm.settings.values import SHIPPED_PRIORS, as_text
lazy from hsm.corpora.demo import write_demo
lazy from hsm.features.mfcc import Mfcc
lazy from hsm.frontends.base import Given
lazy from hsm.frontends.weights import weights_in
lazy from hsm.io.tables import read_table
lazy from hsm.io.tensors import checksum
lazy from hsm.model import Model
lazy from hsm.recordings.folder import find_recordings, is_data_directory

_SHAPE = "states gaussians silence_states silence_gaussians"
_GROWING = "target_digest tier speakers exclude_speakers"
_REFERENCE = "ref", "phone_map"
_MONOPHONES = rf"((single|half|full)/)?({TRAINING})"


class Discovery(Recipe):
    inputs = "target sources prior trained encoder noises ref"
    settings = f"""model seed device tier speakers exclude_speakers min_speech channel mel_bins
        normalise front_end {_SHAPE} unit_dimension language_dimension mapping monophone_iterations
        network_epochs prior_iterations prior_steps max_units units merge_threshold groups
        acoustic_scale durations decays sharp_edges iterations subset_iterations subset_minutes
        adaptations finetune steps samples vqvae_width vqvae_epochs ipa_map ref_tier phone_map
        report_speech"""

    def settle(self) -> None:
        options, derived = self.options, self.options.derived
        if "target" in options.given and not options["target"]:
            raise HsmError("--target is empty")
        self.read_config()
        if demo := not (options["target"] or options["sources"]):
            own, options.given = options.given, {}
            options.read_configs(ROOT / "conf/demo.conf")
            derived |= {name: one for name, one in options.given.items() if name not in own}
            options.given = own
        self._check()
        self.exp = exp = Experiment(
            Path(options["exp"] or f"exp/{'demo' if demo else options['model']}")
        )
        sources = data_directories("sources", options["sources"]) if options["sources"] else []
        if demo:
            sources = self._use_demo()
        derived["subset_iterations"] = min(options["subset_iterations"], options["iterations"] - 1)
        if options["units"] and not options["subset_iterations"]:
            raise HsmError("--units needs at least 2 iterations")
        if options["model"] == "shmm":
            derived["language_dimension"] = 0
        if exp.began_in_format_1:
            self._keep_former_defaults()
        fixed = self._choose_prior(sources)
        if not options["prior"]:
            sources = []
        for name in ("merge_threshold", "acoustic_scale", "front_end"):
            if name not in options.given | derived:
                derived[name] = default_of(name, with_prior=bool(options["prior"]))

        if sources and options["front_end"] == "encoder":
            if options["normalise"] != "speaker":
                raise HsmError("the encoder needs --normalise speaker; try --front-end network")
            self.found["encoder_digest"] = weights_in(options["encoder"]).checksum
            self.digest("noises", options["noises"])

        folders = [*sources, *(Path(one) for one in [options["target"]] if one)]
        exp.check_apart(folders, [exp.target, exp.sources])
        self.digest("target", options["target"])
        self.digest("ref", options["ref"], options["phone_map"])
        self.digest("ipa_map", options["ipa_map"])
        self.digest("sources", *sources, transcribed=True)
        derived["exp"] = str(exp.root)
        self.lists["source_folders"] = list(map(str, sources))
        self.found |= {
            "source_data": str(exp.sources),
            "data": str(exp.target),
            "utterance_units": str(exp.utterance_units),
        }
        self.found["grows"] = as_text(self._grows())
        heeded = ["device", "model", "min_speech", *fixed, *["phone_map"] * bool(options["ref"])]
        self.note_ignored(heeded)

    def _check(self) -> None:
        options = self.options
        if options["sources"] and options["prior"]:
            raise HsmError("give --sources or --prior, not both")
        if options["trained"] and (options["sources"] or options["prior"]):
            raise HsmError("--trained needs neither --sources nor --prior")
        if options["trained"] and not options["target"]:
            raise HsmError("--trained needs --target, the recordings to apply it to")
        if not options["iterations"]:
            raise HsmError("--iterations must be at least 1")
        self.require(
            target="directory",
            encoder="directory",
            noises="directory",
            ref="file or directory",
            prior="file",
            trained="file",
            ipa_map="file",
            phone_map="file",
        )

    def _grows(self) -> bool:
        """Whether a finished run is to follow its recordings, without learning again."""
        exp, values = self.exp, self.values
        asked = self.options["stage"] is not None or self.options["redo_changed"]
        if asked or not values["target"] or None in (was := exp.record("4"), exp.record("7")):
            return False
        if exp.record("7.more", "started") is not None:
            return True
        assert was is not None
        now = {name: values[name] for name in _GROWING.split()}
        if all(self.new_digests.get(was[name], was[name]) == value for name, value in now.items()):
            return False
        target = Path(values["target"])
        ids = (
            read_table(target / "wav.scp") if is_data_directory(target) else find_recordings(target)
        )
        return not read_table(exp.target / "wav.scp").keys().isdisjoint(ids)

    def _use_demo(self) -> list[Path]:
        log.info("no --target given: running the demo, on synthetic speech")
        corpus = self.exp.root / "corpus"
        if not (corpus / "complete").exists():
            write_demo(corpus, 1.0)
            (corpus / "complete").touch()
        reference = self.options["ref"] or str(corpus / "target/phones.ctm")
        self.options.derived |= {"target": str(corpus / "target"), "ref": reference}
        return [] if self.options["prior"] else sorted((corpus / "sources").iterdir())

    def _keep_former_defaults(self) -> None:
        """An experiment goes on as it began, unless it is told otherwise."""
        options = self.options
        for name, stage in ("sharp_edges", 5), ("groups", 6):
            if name not in options.given and self.exp.setting(name) != "true":
                options.derived[name] = options["stage"] in range(stage + 1)
        if "front_end" not in options.given and options["model"] in ("hshmm", "shmm"):
            options.derived["front_end"] = "network"

    def _choose_prior(self, sources: list[Path]) -> list[str]:
        """Returns the names of the settings that a prior or a trained model fixes."""
        options, model, root = self.options, self.options["model"], self.exp.root
        self.found |= {"prior_digest": "", "feature_extractor_digest": ""}
        if trained := options["trained"]:
            folder = Path(trained).parent.resolve()
            if folder in (root.resolve(), (root / "units").resolve()) or folder.is_relative_to(
                (root / "search").resolve()
            ):
                raise HsmError(f"{trained}: would be overwritten; choose another --exp")
            options.derived["min_speech"] = 0
            return self._follow(Path(trained))
        if model in ("hmm", "vqvae") and not options["prior"]:
            if not options["target"]:
                raise HsmError(f"--model {model} has no prior to train; give --target")
            if options["finetune"]:
                raise HsmError(f"--model {model} has no subspace to fine-tune")
            if options.given.get("front_end", "deltas") != "deltas":
                raise HsmError(f"--model {model} has no network")
            if options["sources"]:
                log.warning("--model %s has no use for --sources", model)
            return []
        if sources:
            if model == "hshmm" and not options["language_dimension"]:
                raise HsmError("--language-dimension 0 is --model shmm")
            options.derived["prior"] = str(self.exp.prior)
            if options["front_end"] == "encoder":
                self.found["feature_extractor_digest"] = "of the sources"
            return []
        shipped = SHIPPED_PRIORS["encoder" if options["front_end"] == "encoder" else "light"]
        options.derived["prior"] = options["prior"] or shipped
        return self._follow(Path(options["prior"]))

    def _follow(self, path: Path) -> list[str]:
        model = Model.load(path)
        fixed, frames = model.options(), model.front_end.frame_settings
        if isinstance(model.front_end, Given):
            raise HsmError(f"{path}: its features were made elsewhere, so it cannot read audio")
        bins = (frames or {}).get("num_mel_bins", 1)
        if frames != asdict(Mfcc(bins, bins)):  # which mel_bins does not tell
            self.found["feature_extractor_digest"] = checksum(frames or {}, {})
        for name, value in fixed.items():
            if name in self.options.given and as_text(self.options[name]) != as_text(value):
                raise HsmError(
                    f"{path}: was trained with {name}={value}, not {self.options[name]}; "
                    "train a prior that fits with --sources"
                )
        self.options.derived |= fixed
        self.digest("prior", path)
        return list(fixed)

    @staticmethod
    def stages(values: Record) -> list[Stage]:
        sources, target = bool(values["sources_digest"]), bool(values["target"])
        learns = target and not values["trained"] and values["model"] != "vqvae"
        grows = values["grows"] == "true"
        network, encoder = (values["front_end"] == kind for kind in ("network", "encoder"))
        search = """model front_end prior_digest max_units units merge_threshold acoustic_scale
            durations decays sharp_edges subset_iterations subset_minutes seed"""
        search += " steps samples finetune" if values["prior"] else f" {_SHAPE}"
        if values["trained"]:
            last = "take the trained model", "prior_digest", "4"
        elif learns:
            last = (
                "refine the units",
                "iterations" + " ipa_map_digest groups" * bool(values["prior"]),
                "5",
            )
        else:
            last = "train the VQ-VAE", "model units vqvae_width vqvae_epochs seed", "4"
        return [
            Stage(
                "0",
                "prepare the sources",
                "sources_digest mel_bins normalise",
                "",
                ["data/sources/feats.scp"],
                [Files("data/sources", f"{DATA}|{FEATURES}|{TRANSCRIPTS}")],
                wanted=sources,
            ),
            Stage(
                "1",
                "train monophones",
                f"monophone_iterations {_SHAPE}",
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
                "prior_steps samples",
                "1 2",
                ["prior.mdl"],
                [Files("prior", TRAINING)],
                wanted=sources,
                trains=True,
            ),
            Stage(
                "4",
                "prepare the target",
                "feature_extractor_digest mel_bins normalise channel"
                + f" {_GROWING}" * (not grows),
                "2" * (encoder and sources),
                ["data/target/cmvn.scp"],
                [
                    Files(
                        "data/target", rf"(added/\d+/)?({DATA}|{FEATURES}|kept-.*|utterances\.ctm)"
                    )
                ],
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
                [Files("units", TRAINING), Files("data/target", FEATURES), Files("", r"elbo\.txt")],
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
                _GROWING,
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

    @staticmethod
    def prepare(values: Record, planned: Sequence[str]) -> str:
        exp = Experiment(Path(values["exp"]))
        if planned:
            paths = {
                name: values[name] and str(Path(values[name]).absolute()) for name in _REFERENCE
            }
            write_text(exp.records / "reference.json", json.dumps(paths))
        if {"4", "7.more"} & set(planned):
            drop_outdated_alignment(exp, values["exclude_speakers"])
        if values["front_end"] != "encoder" or not {"2", "4", "7.more"} & set(planned):
            return ""
        if "2" in planned:
            return weights_in(values["encoder"]).fetch(values["encoder"])
        return fetch_for(values["trained"] or values["prior"], values)

    @staticmethod
    def summary(exp: Experiment, values: Record) -> str:
        if exp.record("7") is not None:
            log.info("the units are in %s", exp.units)
        if exp.record("10") is not None:
            log.info(
                "open %s; files for Praat and ELAN are beside it, in textgrid/ and eaf/", exp.report
            )
        return exp.scores.read_text() if values["ref"] and exp.record("8") is not None else ""


def reference_of(exp: Experiment) -> dict[str, str]:
    """The files with which the latest run was scored, if they are known and still there."""
    record = exp.records / "reference.json"
    paths = json.loads(record.read_bytes()) if record.exists() else {}
    there = paths and all(Path(one).exists() for one in paths.values())
    return paths if there else dict.fromkeys(_REFERENCE, "")
