"""The options, inputs and stages of run.sh."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.alignment import drop_outdated_alignment
from hsm.experiment.discovery_stages import GROWING, SHAPE, discovery_stages
from hsm.experiment.folder import Experiment, Record
from hsm.experiment.recipe import ROOT, Recipe, data_directories, fetch_for, log
from hsm.io.atomic import write_text
from hsm.settings.table import default_of
from hsm.settings.values import SHIPPED_PRIORS, as_text, layer_named
lazy from hsm.corpora.demo import write_demo
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.lhotse import manifest_in
lazy from hsm.experiment.digest import digest_features
lazy from hsm.features.given import features_table
lazy from hsm.features.mfcc import Mfcc
lazy from hsm.features.shift import shift_in
lazy from hsm.frontends.base import FrontEnd
lazy from hsm.frontends.encoder import Encoder
lazy from hsm.frontends.weights import Weights, weights_in, weights_named
lazy from hsm.io.ctm import USUAL_SHIFT
lazy from hsm.io.tables import read_table
lazy from hsm.io.tensors import checksum
lazy from hsm.model import Model, load_front_end
lazy from hsm.recordings.folder import find_recordings, is_data_directory
lazy from hsm.scoring.alignments import read_reference
lazy from hsm.scoring.matching import check_reference

_REFERENCE = "ref", "phone_map"
_WITHOUT_PRIOR = "hmm", "vqvae", "kmeans"


class Discovery(Recipe):
    inputs = "target sources prior trained encoder noises ref"
    settings = f"""model seed device tier speakers exclude_speakers min_speech channel mel_bins
        normalise front_end {SHAPE} unit_dimension language_dimension hierarchy mapping
        monophone_iterations network_epochs prior_iterations prior_steps max_units units
        merge_threshold groups acoustic_scale durations decays sharp_edges iterations
        subset_iterations subset_minutes adaptations finetune steps samples vqvae_width vqvae_epochs
        switch_cost ipa_map ref_tier phone_map report_speech"""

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
        if exp.began_in_format_1:
            self._keep_former_defaults()
        derived["subset_iterations"] = min(options["subset_iterations"], options["iterations"] - 1)
        if options["units"] and not options["subset_iterations"]:
            raise HsmError("--units needs at least 2 iterations")
        if options["target"] and not is_data_directory(target := Path(options["target"])):
            derived["target"] = str(manifest_in(target) or target)
        if options["model"] == "shmm":
            derived["language_dimension"] = 0
        fixed = self._choose_prior(sources)
        if not options["prior"]:
            sources = []
        if options["front_end"] != "given":  # for those, hsm-init-units chooses by what it finds
            for name in ("front_end", "merge_threshold", "acoustic_scale"):
                if name not in options.given | derived:
                    derived[name] = default_of(name, with_prior=bool(options["prior"]))

        self._find_features(sources)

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

    def _find_features(self, sources: list[Path]) -> None:
        """The digests of whatever the front end needs beside the audio."""
        options = self.options
        if sources and options["front_end"] == "encoder":
            if options["normalise"] != "speaker":
                raise HsmError("the encoder needs --normalise speaker; try --front-end network")
            self.found["encoder_digest"] = " ".join(
                [_weights(self.values).checksum, *self.found["encoder_layer"].split(":")[1:][-1:]]
            )
            self.digest("noises", options["noises"])
        target = [Path(one) for one in [options["target"]] if one]
        if options["front_end"] == "given":
            for name, folders in ("source_features", sources), ("features", target):
                self.found[f"{name}_digest"] = "+".join(
                    f"{digest_features(features_table(one))}@{shift_in(one) or USUAL_SHIFT}"
                    for one in folders
                )
        elif unused := [one for one in (*target, *sources) if (one / "feats.scp").exists()]:
            if not (unused[0] / "wav.scp").exists():
                raise HsmError(f"{unused[0]}: has features but no wav.scp; give --front-end given")
            self.found["unused_features"] = str(unused[0] / "feats.scp")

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
            target="directory or manifest",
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
        asked |= values["front_end"] == "given"
        if asked or not values["target"] or None in (was := exp.record("4"), exp.record("7")):
            return False
        if exp.record("7.more", "started") is not None:
            return True
        assert was is not None
        now = {name: values[name] for name in GROWING.split()}
        if all(self.new_digests.get(was[name], was[name]) == value for name, value in now.items()):
            return False
        target = Path(values["target"])
        ids = (
            DataDirectory.load(target).recordings
            if is_data_directory(target)
            else find_recordings(target)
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
        for name, stage, former in ("hierarchy", 3, "full"), ("iterations", 6, "13"):
            if name not in options.given and self.exp.was_begun(str(min(stage, 4))):
                options.derived[name] = options.parsed(name, self.exp.setting(name) or former)
        if "front_end" not in options.given and options["model"] in ("hshmm", "shmm"):
            options.derived["front_end"] = "network"

    def _choose_prior(self, sources: list[Path]) -> list[str]:
        """Returns the names of the settings that a prior or a trained model fixes."""
        options, model, root = self.options, self.options["model"], self.exp.root
        self.found |= dict.fromkeys(
            ("prior_digest", "feature_extractor_digest", "features_of", "encoder_layer"), ""
        )
        if trained := options["trained"]:
            folder = Path(trained).parent.resolve()
            if folder in (root.resolve(), (root / "units").resolve()) or folder.is_relative_to(
                (root / "search").resolve()
            ):
                raise HsmError(f"{trained}: would be overwritten; choose another --exp")
            options.derived["min_speech"] = 0
            return self._follow(Path(trained))
        if model in _WITHOUT_PRIOR and not options["prior"]:
            if not options["target"]:
                raise HsmError(f"--model {model} has no prior to train; give --target")
            if options["finetune"]:
                raise HsmError(f"--model {model} has no subspace to fine-tune")
            if options["sources"]:
                log.warning("--model %s has no use for --sources", model)
            return self._follow_features(options.given.get("front_end", "deltas"))
        if sources:
            if model == "hshmm" and not options["language_dimension"]:
                raise HsmError("--language-dimension 0 is --model shmm")
            options.derived["prior"] = self.found["features_of"] = str(self.exp.prior)
            if named := layer_named(options["front_end"]):
                self.found["encoder_layer"] = options["front_end"]
                options.derived["front_end"] = "encoder"
                if Path(named[0]).is_dir():
                    options.derived["encoder"] = named[0]
            if options["front_end"] == "encoder":
                self.found["feature_extractor_digest"] = "of the sources"
            return []
        if not options["prior"] and options["front_end"] not in ("encoder", "network", "deltas"):
            raise HsmError(
                f"no shipped prior fits --front-end {options['front_end']}; train one with "
                "--sources, name one with --prior, or do without by --model hmm"
            )
        shipped = SHIPPED_PRIORS["encoder" if options["front_end"] == "encoder" else "light"]
        options.derived["prior"] = options["prior"] or shipped
        return self._follow(Path(options["prior"]))

    def _follow_features(self, front_end: str) -> list[str]:
        """For a model without a prior."""
        if front_end == "network":
            raise HsmError(f"--model {self.options['model']} has no network")
        if front_end in ("deltas", "given"):
            return ["front_end"]
        holder = SHIPPED_PRIORS.get(front_end, front_end)
        return self._take(holder, load_front_end(Path(holder)), {})

    def _follow(self, path: Path) -> list[str]:
        model = Model.load(path)
        self.digest("prior", path)
        return self._take(str(path), model.front_end, model.options())

    def _take(self, path: str, front_end: FrontEnd, fixed: dict[str, object]) -> list[str]:
        fixed, frames = fixed | front_end.options, front_end.frame_settings
        asked = self.options.given.get("front_end", "")
        if asked == "given":  # the features may be its own, made by hand
            fixed["front_end"] = asked
        elif (named := layer_named(asked)) and _is_on(front_end, *named):
            del self.options.given["front_end"]
            if Path(named[0]).is_dir():
                self.options.derived["encoder"] = named[0]
        bins = (frames or {}).get("num_mel_bins", 1)
        if frames != asdict(Mfcc(bins, bins)):  # which mel_bins does not tell
            self.found["feature_extractor_digest"] = checksum(frames or {}, {})
        self.found["features_of"] = "" if fixed.get("front_end") == "given" else path
        for name, value in fixed.items():
            if name in self.options.given and as_text(self.options[name]) != as_text(value):
                raise HsmError(
                    f"{path}: was trained with {name}={value}, not {self.options[name]}; "
                    "train a prior that fits with --sources"
                )
        self.options.derived |= fixed
        return list(fixed)

    stages = staticmethod(discovery_stages)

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
        if "8" in planned:
            _check_reference(values)
        if {"0", "4"} & set(planned) and (unused := values.get("unused_features")):
            log.info("%s is not used; --front-end given would take those features", unused)
        if "2" in planned and values["front_end"] == "encoder":
            return _weights(values).fetch(values["encoder"])
        is_pretrained = values["front_end"] not in ("network", "deltas", "given")
        if is_pretrained and {"4", "7.more"} & set(planned):
            return fetch_for(values["features_of"], values)
        return ""

    @staticmethod
    def summary(exp: Experiment, values: Record) -> str:
        if exp.record("7") is not None:
            found, wanted = Model.load(exp.model).units_in_use, int(values["units"] or 0)
            log.info("the %d units are in %s", found, exp.units)
            if found < wanted and not values["trained"]:
                log.warning(
                    "this speech does not support %d units: the other %d won none of its frames "
                    "in training; try more speech, a higher --acoustic-scale, or fewer units",
                    wanted,
                    wanted - found,
                )
        if exp.record("9") is not None:
            log.info("files for Praat and ELAN are beside it, in textgrid/ and eaf/")
        if exp.record("10") is not None:
            folder = shlex.quote(str(exp.root))
            log.info(
                "next, open %s, or to name and search the units: hsm-browse %s", exp.report, folder
            )
        elif exp.record("3") is not None and not values["target"]:
            log.info("the prior is %s; next, give it as --prior, with a --target", exp.prior)
        elif values["stop_stage"]:
            log.info(
                "stopped after stage %s; without --stop-stage it goes on", values["stop_stage"]
            )
        return exp.scores.read_text() if values["ref"] and exp.record("8") is not None else ""


def _is_on(front_end: FrontEnd, name: str, layer: int) -> bool:
    return (
        isinstance(front_end, Encoder)
        and front_end.layers == [layer]
        and front_end.weights.repository in (None, name)
    )


def _weights(values: Record) -> Weights:
    named = layer_named(values["encoder_layer"])
    return weights_named(*named, values["encoder"]) if named else weights_in(values["encoder"])


def _check_reference(values: Record) -> None:
    """So that one which cannot be scored is refused before the work, and not after it."""
    reference = read_reference(values["ref"], values["ref_tier"], values["phone_map"])
    if is_data_directory(target := Path(values["target"])):
        data = DataDirectory.load(target)
    else:
        data = DataDirectory(dict.fromkeys(find_recordings(target), ""), {})
    check_reference(reference, data, values["ref"], partial=bool(values["exclude_speakers"]))


def reference_of(exp: Experiment) -> dict[str, str]:
    """The files with which the latest run was scored, if they are known and still there."""
    record = exp.records / "reference.json"
    paths = json.loads(record.read_bytes()) if record.exists() else {}
    there = paths and all(Path(one).exists() for one in paths.values())
    return paths if there else dict.fromkeys(_REFERENCE, "")
