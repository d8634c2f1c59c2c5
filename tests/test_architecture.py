"""The examples of docs/architecture.md, added as it says."""

import re
import sys
from types import ModuleType

import numpy as np

import hsm
from hsm.acoustic import Topology
from hsm.frontends.table import FRONT_ENDS, front_end_of
from hsm.model import Model
from hsm.update.table import KINDS
from tests.builders import bursts, write_folder, write_sound
from tests.conftest import ROOT

IMPORTS = """
from dataclasses import dataclass, replace
from functools import partial
import numpy as np
from hsm.features.extract import Gathered
from hsm.features.framing import FRAME_SHIFT, frame_count
from hsm.frontends.base import FrontEnd
from hsm.update.base import Moves, Trainable
"""


def test_a_new_front_end_and_kind_train_and_decode(tmp_path, tool, monkeypatch):
    monkeypatch.setitem(sys.modules, "new", new := ModuleType("new"))
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    exec(IMPORTS + "".join(examples), vars(new))
    monkeypatch.setitem(FRONT_ENDS, "loudness", "new:Loudness")
    monkeypatch.setitem(KINDS, "means", "new:Means")
    monkeypatch.chdir(write_folder(tmp_path, wav_scp=f"a {write_sound(tmp_path / 'a.wav')}\n"))

    topology = Topology.with_silence(["loud"], (1, 1), (1, 1))
    means, moves = (
        new.Means(np.array([[-8.0], [-5]])),
        new.Moves(topology.fixed_transitions(), np.zeros(2)),
    )
    front_end = front_end_of(new.Loudness(1e-4).settings)
    Model(means.acoustic(topology, moves), means, front_end).save(tmp_path / "0.mdl")
    tool("compute-feats", "0.mdl", ".", "ark:feats")
    tool("acc-stats", "0.mdl", "ark:feats", "stats")
    tool("update", "0.mdl", "stats", "1.mdl")
    assert Model.load(tmp_path / "1.mdl").parameters.means[1, 0] > -4.5
    assert {one.label for one in hsm.load("1.mdl").decode(bursts(), 16_000)} == {"sil", "loud"}
