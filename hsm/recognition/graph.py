"""A decoding graph, and the folder that holds it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsm.acoustic import Topology
from hsm.data.lexicon import Lexicon, write_lexicon
from hsm.errors import HsmError
from hsm.extras import needing
from hsm.io.atomic import atomic_folder, write_text
from hsm.io.tables import read_rows

with needing("asr"):
    import kaldifst

_FST, _LEXICON, _RECORD = "HCLG.fst", "lexicon.txt", "graph.json"


class Steps(NamedTuple):
    """The frames that paths can take through the phones; a step's input label is its index + 1.

    Node 0 lies between phones, and node s + 1 in state s. A phone's last frame leads straight to
    node 0, so every step takes a frame.
    """

    source: np.ndarray
    target: np.ndarray
    state: np.ndarray
    enters: np.ndarray  # 1 for a state's first frame

    @classmethod
    def of(cls, topology: Topology) -> Steps:
        steps = []
        for states in topology.states_by_unit.values():
            node = 0
            for state in states:
                for target in (state + 1, 0) if state == states[-1] else (state + 1,):
                    steps += [(node, target, state, 1), (state + 1, target, state, 0)]
                node = state + 1
        return cls(*np.array(steps, np.uint32).T.copy())


@dataclass(frozen=True)
class DecodingGraph:
    """It serves every model of the same phones and states, as it holds none of their numbers."""

    fst: kaldifst.StdConstFst
    lexicon: Lexicon  # output label N is its N-th word
    shape: str  # the phones in order, each with its number of states

    @staticmethod
    def shape_of(topology: Topology) -> str:
        return " ".join(map("{} {}".format, topology.units, topology.unit_states))

    def save(self, folder: Path) -> None:
        """It is written aside, so that a run that is killed leaves `folder` as it was."""
        if (folder / _LEXICON).exists() and not (folder / _RECORD).exists():
            raise HsmError(f"{folder}: has a {_LEXICON} that would be replaced; name a new folder")
        with atomic_folder(folder) as new:
            write_lexicon(new / _LEXICON, self.lexicon)
            if not self.fst.write(str(new / _FST)):
                raise HsmError(f"{folder / _FST}: cannot write; is the disk full?")
            record = {"shape": self.shape, "checksum": _checksum(new)}
            write_text(new / _RECORD, json.dumps(record, ensure_ascii=False, indent=1))

    @classmethod
    def load(cls, folder: Path, topology: Topology) -> DecodingGraph:
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            intact, shape = record["checksum"] == _checksum(folder), record["shape"]
        except ValueError, KeyError, TypeError, FileNotFoundError:
            intact = False
        if not intact:
            raise HsmError(f"{folder}: is not a graph, or has changed; make it with hsm-make-graph")
        if shape != cls.shape_of(topology):
            raise HsmError(f"{folder}: was made for a model with other phones or states")
        fst = kaldifst.StdConstFst.read(str(folder / _FST))
        lexicon: Lexicon = {}  # to the letter, since the labels count its words
        for row in read_rows(folder / _LEXICON):
            lexicon.setdefault(row.key, []).append(tuple(row.fields))
        return cls(fst, lexicon, shape)


def _checksum(folder: Path) -> str:
    digests = []
    for name in (_FST, _LEXICON):
        with (folder / name).open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:16])
    return "+".join(digests)
