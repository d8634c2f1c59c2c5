"""An installed hsm-run on a folder of recordings, its report in a browser, and the Python API."""

import json
import os
import shutil
import site
import sys
import venv
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

import hsm
from hsm.errors import HsmError
from hsm.hints import source_recogniser, with_hints
from hsm.io.audio import read_audio
from hsm.io.ctm import format_ctm, read_ctm
from hsm.model import Model
from hsm.project.project import Project
from hsm.report import page
from tests.builders import load_features, write_sound
from tests.conftest import ROOT, require, require_program, run
from tests.pages import Page

NAME = "<i>$x&'y'"
TINY = ("--config", ROOT / "tests/tiny.conf", "--nj", 1)


def install(requirement, folder):
    """hsm alone in a new environment that borrows this one's dependencies; returns hsm-run."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *flags, requirement, cwd=folder)
    return folder / "bin/hsm-run"


def outside(folder):
    """Options of `run` under which nothing leads back to the checkout."""
    kept = {name: os.environ[name] for name in ("HOME", "NUMBA_CACHE_DIR") if name in os.environ}
    return {"cwd": folder, "env": kept | {"PATH": os.defpath}}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed."""
    require_program("git")
    require((ROOT / ".git").exists(), "a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-coz", "--exclude-standard").stdout.split("\0")
    for name in (name for name in listed if (ROOT / name).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def work(tmp_path_factory, tiny_corpus, repository):
    """A run from a wheel on one long stereo recording, with speech on its second channel."""
    folder = tmp_path_factory.mktemp("field") / "my work"
    phones = read_ctm(tiny_corpus / "target/phones.ctm")
    pieces, reference = [], []
    for path in sorted((tiny_corpus / "target/audio").iterdir()):
        offset = sum(map(len, pieces)) / 16_000
        reference += [
            one._replace(start=offset + one.start, end=offset + one.end, label=f"<b>{one.label}")
            for one in phones[path.stem]
        ]
        samples = read_audio(str(path), 16_000)
        pieces.append(np.pad(samples, (0, 16_000 - len(samples) % 160)))
    speech = soxr.resample(np.concatenate(pieces), 16_000, 44_100)
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, len(speech))
    write_sound(folder / f"tapes/{NAME}.flac", np.column_stack([noise, speech]), 44_100)
    (folder / "tapes/<u>broken.wav").write_text("not audio")
    (folder / "ref.ctm").write_text(format_ctm(NAME, reference), "utf-8")

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=repository)
    program = install(next(folder.glob("*.whl")), folder / "env")
    sources = " ".join(map(str, sorted((tiny_corpus / "sources").iterdir())[:2]))
    options = ["--sources", sources, "--channel", 2, "--ref", "ref.ctm", "--min-speech", 5]
    run(program, *TINY, "--target", "tapes", "--exp", "out", *options, **outside(folder))
    return folder


def test_the_installed_recipe_writes_everything(work):
    line = read_ctm(work / "out/units.ctm")[NAME]
    assert all(abs(a.end - b.start) < 1e-6 for a, b in zip(line, line[1:], strict=False))
    duration = soundfile.info(work / f"tapes/{NAME}.flac").duration
    assert line[0].start == 0 and line[-1].end == pytest.approx(duration, abs=0.01)
    assert all(0 <= one.confidence <= 1 for one in line)
    assert json.loads((work / "out/scores.json").read_text())["nmi"] > 25
    assert (work / f"out/textgrid/{NAME}.TextGrid").exists()
    assert (work / f"out/eaf/{NAME}.eaf").exists()
    phones = {unit.partition("/")[2] for unit in Model.load(work / "out/prior.mdl").topology.units}
    hints = hsm.load(work / "out/final.mdl").hints
    assert hints and all(len(set(symbols)) == 3 for symbols in hints.values())
    assert {one for symbols in hints.values() for one in symbols} <= {
        phone.replace("ː", "") for phone in phones
    }


def test_a_unit_that_is_a_source_phone_is_hinted_as_that_phone(work):
    prior = Model.load(work / "out/prior.mdl")
    model = Model.load(work / "out/final.mdl")
    phones = replace(model, acoustic=source_recogniser(prior, model))
    features = load_features(f"scp:{work}/out/data/target/feats.scp").values()
    respelt = {unit: unit.upper() for unit in prior.topology.units}
    hints = with_hints(prior, phones, features, respelt, groups=False).hints
    hits = [respelt[unit].replace("ː", "") in symbols for unit, symbols in hints.items()]
    assert len(hits) > 10 and np.mean(hits) > 0.7


def test_an_install_from_git_applies_a_trained_model(work, repository):
    program = install(f"git+{repository.as_uri()}", work / "git env")
    options = ["--trained", "out/final.mdl", "--channel", 2, "--report-speech", "false"]
    run(program, "--nj", 2, "--target", "tapes", "--exp", "again", *options, **outside(work))
    assert (work / "again/units.ctm").read_text() == (work / "out/units.ctm").read_text()
    assert not (work / "again/units").exists()
    report = (work / "again/report.html").read_text()
    assert "holds no speech" in report and "base64" not in report


def test_python_decodes_an_array_as_the_recipe_does(work):
    samples, rate = soundfile.read(work / f"tapes/{NAME}.flac", dtype="int16")
    model = hsm.load(work / "out/final.mdl")
    segments = model.decode(samples[:, 1], rate)
    expected = read_ctm(work / "out/units.ctm")[NAME]
    assert [(one.start, one.label) for one in segments] == [(e.start, e.label) for e in expected]
    posteriors = model.posteriors(samples[:, 1], rate)
    assert posteriors.sum(axis=1) == pytest.approx(1, abs=1e-2)
    for start, end, label, confidence in segments:
        column = posteriors[round(100 * start) : round(100 * end), model.units.index(label)]
        assert column.mean() == pytest.approx(confidence, abs=1e-3)
    assert [one.label for one in model.decode(np.zeros(rate), rate)] == ["sil"]
    with pytest.raises(HsmError, match="frames, channels"):
        model.decode(samples.T, rate)


def test_posteriorgrams_are_written_as_an_archive(work, tmp_path, tool):
    features, out = f"scp:{work}/out/data/target/feats.scp", f"ark:{tmp_path}/posteriors.ark"
    tool("decode", "--posteriors", out, work / "out/final.mdl", features, tmp_path / "ctm")
    posteriors = load_features(out)
    assert {key: one.shape for key, one in posteriors.items()} == {
        key: (len(one), 13) for key, one in load_features(features).items()
    }
    assert np.concatenate(list(posteriors.values())).sum(axis=1) == pytest.approx(1, abs=1e-2)


def test_a_report_made_later_plays_only_the_runs_channel(work):
    project = Project(work / "out")
    later = page.render_report(project, None, speech=True)
    assert project.channel == 2
    project.channel = 1
    assert later != page.render_report(project, None, speech=True)


def test_the_report_keeps_to_its_budget_of_sound(work, monkeypatch):
    project = Project(work / "out")
    silent = len(page.render_report(project, None, speech=False))
    assert len(page.render_report(project, None, speech=True)) > silent + 300_000
    monkeypatch.setattr(page, "SOUND_BYTES", 30_000)
    assert len(page.render_report(project, None, speech=True)) < silent + 100_000


def test_the_report_plays_in_a_browser_and_names_stay_text(work, browser):
    shown = Page(browser, (work / "out/report.html").as_uri())
    assert "of 1 recording were analysed" in shown.text and "holds recorded speech" in shown.text
    shown.click(".dot", then="unit")
    assert NAME in shown.text
    alone, context = (shown.heard_on(one) for one in shown.all(".tokens button")[:2])
    assert context[0] == 0 and 0.009 < alone[1] < context[1] and alone[2] > 0 and context[2] > 0.1
    shown.click(".tokens a", then="recording")
    assert shown.all(".segment") and NAME in shown.text
    shown.go("#run", then="run")
    assert "<u>broken.wav" in shown.text and "<b>" in shown.text
    assert shown.all(".matrix rect") and shown.all(".curve") and not shown.all("i, b, u")
    assert not browser.get_log("browser")
