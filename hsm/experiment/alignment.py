"""The options, inputs and stages of hsm-align and hsm-transcribe."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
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
from hsm.settings.values import SHIPPED_PRIORS
lazy from hsm.data.directory import DataDirectory
lazy from hsm.recordings.folder import TRANSCRIPT_SUFFIXES, find_files, is_data_directory


class Alignment(Recipe):
    inputs = "target spelling lexicon=pronunciations prior encoder"
    settings = (
        """tier speakers exclude_speakers channel iterations=aligner_iterations seed device"""
    )
    drafts = False

    def settle(self) -> None:
        options = self.options
        self.read_config()
        if not (options["target"] and options["exp"]):
            raise HsmError("give --target and --exp; see --help")
        self.require(
            target="directory", spelling="file", lexicon="file", prior="file", encoder="directory"
        )
        outer = Experiment(Path(options["exp"]))
        self.exp = exp = outer.alignment
        target = Path(options["target"])
        exp.check_apart([target], [exp.root, outer.root / "eaf", outer.root / "textgrid"])
        options.derived |= {
            "exp": str(exp.root),
            "exclude_speakers": ",".join(
                sorted(
                    _names(options["exclude_speakers"] or "")
                    | _names(outer.setting("exclude_speakers"))
                )
            ),
            "channel": options["channel"] or int(outer.setting("channel") or 0) or None,
            "prior": options["prior"] or SHIPPED_PRIORS["encoder"],
            "redo_changed": options.given.get(
                "redo_changed", True
            ),  # transcripts are meant to grow
        }
        if is_data_directory(target):
            texts = [path for name in ("text", "lexicon.txt") if (path := target / name).is_file()]
        else:
            texts = [target / path for path in find_files(target, TRANSCRIPT_SUFFIXES)]
        self.digest("target", target, *texts)
        for name in ("spelling", "lexicon", "prior"):
            self.digest(name, options[name])
        self.found |= {"drafting": str(self.drafts).lower(), "data": str(exp.target)}
        self.note_ignored(["device"])

    @staticmethod
    def stages(values: Record) -> list[Stage]:
        drafts = values["drafting"] == "true"
        return [
            Stage(
                "0",
                "read the transcripts",
                "drafting target_digest spelling_digest lexicon_digest tier speakers "
                "exclude_speakers channel",
                "",
                ["data/target/transcripts.json", "../letters.csv"],
                [Files("data/target", rf"{DATA}|{TRANSCRIPTS}")],
            ),
            Stage(
                "1",
                "make the features",
                "prior_digest",
                "0",
                ["data/target/feats.scp"],
                [Files("data/target", rf"{FEATURES}|cmvn\.scp")],
            ),
            Stage(
                "2",
                "adapt to the speech",
                "iterations",
                "1",
                ["final.mdl"],
                [
                    Files("adapt", rf"(\d+/)?({TRAINING})"),
                    Files("data/placed", rf"{COPIED_DATA}|skipped\.txt"),
                ],
            ),
            Stage(
                "3",
                "align",
                "",
                "2",
                ["../phones.ctm", "../words.ctm", "../fit.csv"],
                [
                    Files("decode", rf"(phones|words|draft)\.ctm|fits|skipped\.txt|{LOGS}"),
                ],
            ),
            Stage(
                "4",
                "learn to spell",
                "seed",
                "2",
                ["drafter/errors.json"],
                [Files("drafter", rf"final\.mdl(\.checkpoint)?|{LOGS}")],
                wanted=drafts,
            ),
            Stage("5", "draft", "", "3 4", ["../draft.ctm"], wanted=drafts),
            Stage(
                "6",
                "write the annotations",
                "",
                "3 5",
                ["../eaf", "../textgrid"],
                keeps_results=True,
            ),
        ]

    @staticmethod
    def prepare(values: Record, planned: Sequence[str]) -> str:
        if "3" in planned:  # an earlier draft would no longer fit
            stages = Alignment.stages(values)
            Experiment(Path(values["exp"])).clear(stages[5], stages[6:])
        return fetch_for(values["prior"], values) if "1" in planned else ""

    @staticmethod
    def summary(exp: Experiment, values: Record) -> str:
        root = exp.root.parent
        if exp.record("3") is not None:
            log.info("the times are in %s and phones.ctm", root / "words.ctm")
            log.info("check what each letter was taken for in %s", root / "letters.csv")
            log.info("listen to the utterances at the top of %s, which fit worst", root / "fit.csv")
        if exp.record("6") is not None:
            log.info("files for Praat and ELAN are in %s and %s", root / "textgrid", root / "eaf")
            log.info("next, see and hear the alignment with: hsm-browse %s", shlex.quote(str(root)))
        if exp.record("4") is None:
            return ""
        found = json.loads((exp.root / "drafter/errors.json").read_bytes())
        if "letters" not in found:
            log.warning(
                "%.0f s of transcripts is too little to draft from, so they were only aligned; "
                "transcribe at least a minute, and better twenty",
                found["seconds"],
            )
            return ""
        if exp.record("5") is not None:
            log.info('the draft is in %s, and on the tier "draft"', root / "draft.ctm")
        if not found["words"]:
            return "The error rates are unknown: one utterance is too few to hold any out.\n"
        return (
            "Expect a letter error rate of {letter_errors:.0f}% and a word error rate of "
            "{word_errors:.0f}%, as on {words} words that were held out.\n"
        ).format(**found)


class Transcription(Alignment):
    drafts = True


def drop_outdated_alignment(outer: Experiment, excluded: str) -> None:
    """If it has a speaker who is now left out, or a recording that is gone."""
    exp = outer.alignment
    if not exp.was_begun("0"):
        return
    with suppress(HsmError):
        DataDirectory.load(exp.target)
        if _names(excluded) <= _names(exp.setting("exclude_speakers")):
            return
    stages = Alignment.stages({"drafting": "true"})
    for stage in reversed(stages):
        exp.clear(stage, [])
    log.warning("the alignment held speech that is now left out, and is removed; align again")


def _names(listed: str) -> set[str]:
    return {name.strip() for name in listed.split(",")} - {""}
