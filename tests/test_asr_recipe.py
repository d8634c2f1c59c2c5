"""local/run_asr.sh, with every system, on some minutes of real speech."""

import json
import re
from types import SimpleNamespace

import pytest

from hsm.annotations.files import read_tiers
from hsm.experiment.folder import Experiment
from hsm.experiment.recognition import Recognition
from hsm.io.tables import read_table
from tests.builders import write_folder
from tests.conftest import error_of, run

SYSTEMS = ("ml", "mmi", "hybrid", "prior")


@pytest.fixture(scope="module")
def asr(corpora, tmp_path_factory):
    """The test is a part of the training data, so that a working system makes few errors."""
    source, folder = corpora / "sources/swahili", tmp_path_factory.mktemp("asr") / "mbòshi $x"
    for name, count in (("train", 40), ("test", 5)):
        tables = {
            table.replace(".", "_"): "".join((source / table).read_text().splitlines(True)[:count])
            for table in ("wav.scp", "text", "utt2spk")
        }
        write_folder(folder / name, **tables, lexicon_txt=(source / "lexicon.txt").read_bytes())
    command = ["local/run_asr.sh", "--train", folder / "train", "--test", folder / "test"]
    command += ["--exp", folder / "exp", "--gaussians", 200, "--ml-iterations", 8, "--lm-order", 2]
    command += ["--mmi-iterations", 2, "--hybrid-epochs", 3, "--prior-iterations", 5, "--nj", 1]
    command += ["--state-embeddings", 2]
    return SimpleNamespace(folder=folder, exp=folder / "exp", command=command, done=run(*command))


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_recognises(asr, system):
    assert list(read_table(asr.exp / system / "hyp.txt")) == sorted(
        read_table(asr.folder / "test/text")
    )
    scores = json.loads((asr.exp / system / "scores.json").read_text())
    assert scores["wer"] < 25 and scores["per"] < 15 and scores["oov"] == 0
    assert re.search(rf"^{system} +WER +{scores['wer']:.2f}", asr.done.stdout, re.MULTILINE)


def test_the_mmi_objective_rises(asr):
    first, second = re.findall(
        r"MMI objective (\S+);", (asr.exp / "mmi/train/elbo.txt").read_text()
    )
    assert float(second) > float(first)


@pytest.mark.parametrize("path", ["textgrid/{}.TextGrid", "eaf/{}.eaf"])
def test_annotations_hold_the_words_and_their_phones(asr, path):
    key, row = next(iter(read_table(asr.folder / "train/text").items()))
    tiers = {tier.name: tier.segments for tier in read_tiers(asr.exp / "align" / path.format(key))}
    words = [one for one in tiers["words"] if one.label]
    assert [one.label for one in words] == row.fields
    assert {one.start for one in words} < {one.start for one in tiers["phones"]}


def test_a_finished_run_is_kept_and_faults_are_found_before_any_work(asr, tmp_path):
    assert "stage" not in run(*asr.command).stderr
    assert "give --stage 1" in error_of(*asr.command, "--gaussians", 300)
    write_folder(tmp_path, lm="\\data\\\nngram 1=x\n")
    assert "lm:2: expected" in error_of(
        *asr.command, "--exp", tmp_path / "e", "--lm", tmp_path / "lm"
    )
    assert "lies inside the input" in error_of(*asr.command, "--exp", asr.folder / "train/exp")
    assert "--systems must be" in error_of(*asr.command, "--systems", "ml dnn")
    assert not (tmp_path / "e").exists()


def test_another_language_model_trains_nothing_again(asr, tmp_path):
    run("cp", "-r", asr.exp, exp := tmp_path / "exp")
    run("hsm-train-lm", "--order", 1, asr.folder / "train/text", tmp_path / "lm")
    command = [*asr.command, "--exp", exp, "--lm", tmp_path / "lm", "--systems", "ml hybrid"]
    assert "give --stage 3" in run(*command, status=1).stderr
    said = run(*command, "--stage", 3).stderr
    assert "tune hybrid" in said and "score hybrid" in said
    assert not re.search(r"iteration \d|: train |: prepare", said)


def test_no_phone_error_rate_is_not_zero(tmp_path):
    write_folder(tmp_path / "stages").joinpath("9.ml.done").touch()
    write_folder(tmp_path / "ml", scores_json='{"wer": 50, "oov": 50}')
    assert "PER   none" in Recognition.summary(Experiment(tmp_path), {"systems": "ml"})
