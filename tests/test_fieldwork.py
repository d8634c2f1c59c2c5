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
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import hsm
from hsm.errors import HsmError
from hsm.experiment.folder import Experiment
from hsm.hints import source_recogniser, with_hints
from hsm.io.audio import read_audio
from hsm.io.ctm import format_ctm, read_ctm
from hsm.model import Model
from hsm.report import page
from tests.builders import load_features, write_sound
from tests.conftest import ROOT, require, require_program, run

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
    later = page.render_report(Experiment(work / "out"), None, speech=True)
    assert later == page.render_report(Experiment(work / "out"), None, speech=True, channel=2)
    assert later != page.render_report(Experiment(work / "out"), None, speech=True, channel=1)


def test_the_report_keeps_to_its_budget_of_sound(work, monkeypatch):
    silent = len(page.render_report(Experiment(work / "out"), None, speech=False))
    assert (
        len(page.render_report(Experiment(work / "out"), None, speech=True, channel=2))
        > silent + 300_000
    )
    monkeypatch.setattr(page, "SOUND_BYTES", 30_000)
    assert (
        len(page.render_report(Experiment(work / "out"), None, speech=True, channel=2))
        < silent + 150_000
    )


# Records each sound that starts: its stretch, and the peak of its samples there.
SPY = """
window.heard = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  const at = (time) => Math.round(time * this.buffer.sampleRate);
  const samples = this.buffer.getChannelData(0).slice(at(offset), at(offset + length));
  const peak = samples.reduce((a, b) => Math.max(a, b));
  this.addEventListener("ended", () => heard.push([offset, length, peak]));
  start.call(this, when, offset, length);
};
"""


def test_the_report_plays_in_a_browser_and_names_stay_text(work):
    require_program("chromium")
    require_program("chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(flag)
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.get((work / "out/report.html").as_uri())
        browser.execute_script(SPY)
        buttons = browser.find_elements("css selector", "#unit-1 button")[:2]
        for count, button in enumerate(buttons, 1):
            button.click()
            WebDriverWait(browser, 20, 0.05).until(
                lambda _, count=count: browser.execute_script("return heard.length") == count
            )
        alone, context = browser.execute_script("return heard")
        assert context[0] == 0 and 0.029 < alone[1] < context[1]
        assert alone[2] > 0 and context[2] > 0.1

        text = browser.find_element("tag name", "body").text
        assert all(one in text for one in (NAME, "<u>broken.wav", "<b>", "holds recorded speech"))
        assert not browser.find_elements("css selector", "i, b, u")
        for part in (".dot", ".segment", ".matrix rect", ".curve polyline"):
            assert browser.find_elements("css selector", part)
        picture = "const p = new Image(); p.src = document.querySelector('image').href.baseVal;"
        assert browser.execute_script(f"{picture} return p.decode().then(() => p.height)") == 129
        assert not browser.get_log("browser")
