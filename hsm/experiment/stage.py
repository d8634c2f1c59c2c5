"""A stage of a recipe, and the names of the files that the steps make."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

LOGS = r"log/([a-z]+(\.\d+)+\.log|q/.*)|\.work/.*"
DATA = (
    r"(mfcc/\d+/)?(wav\.scp|segments|utt2spk|spk2utt|utt2num_frames|mfcc\.scp)|recordings\.json"
    r"|mfcc/(\d+/mfcc|cmvn)\.ark(\.json)?|mfcc/\d+/skipped|cmvn\.scp|skipped(_files)?\.txt"
    r"|stamps|analysed|made_with|frame_shift|surveys\.json"
    rf"|log/speech\.\d+\.json|{LOGS}"
)
TRANSCRIPTS = r"text|lexicon\.txt"
FEATURES = r"feats\.scp|feats\.\d+\.ark(\.json)?|log/feats\.\d+\.log"
COPIED_DATA = rf"{FEATURES}|{TRANSCRIPTS}|mfcc\.scp|cmvn\.scp|utt2num_frames|frame_shift|{LOGS}"
TRAINING = (
    r"(\d+|final|hybrid|hinted)\.mdl(\.checkpoint)?|elbo\.txt|skipped\.txt|inputs|origin|log/elbo\.\d+"
    rf"|(all|subset)/(\d+\.(scp|skipped|stats)|frame_shift)|{LOGS}"
)


class Files(NamedTuple):
    """Those under `folder` whose path from there matches. Any other file is the user's."""

    folder: str
    pattern: str

    def found_in(self, exp: Path) -> Iterator[Path]:
        top, matches = exp / self.folder, re.compile(self.pattern).fullmatch
        for parent, folders, names in top.walk():
            if not self.folder:  # EXP's own files, and none deeper
                folders.clear()
            paths = (parent / name for name in names)
            yield from (path for path in paths if matches(path.relative_to(top).as_posix()))


class Stage(NamedTuple):
    key: str  # its number, and for one of several parts of a stage a name, as in 4.tune
    name: str
    settings: str  # the names of the options and digests on which its result depends
    after: str  # the keys of the stages whose results it reads
    results: Sequence[str]  # it is finished only while these exist
    made: Sequence[Files] = ()  # the rest of what it writes
    wanted: bool = True  # by this run
    trains: bool = False  # then it is replaced only on request
    keeps_results: bool = False  # since the user may edit them
    amends: str = ""  # the stage whose record takes its settings when it ends

    @property
    def number(self) -> int:
        return int(self.key.partition(".")[0])

    def files_in(self, exp: Path) -> list[Path]:
        results = [] if self.keeps_results else [exp / name for name in self.results]
        return [
            *filter(Path.is_file, results),
            *(path for one in self.made for path in one.found_in(exp)),
        ]
