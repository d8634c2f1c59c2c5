"""The scripts that repeat the paper's experiments, on a tiny corpus."""

import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest

from hsm.model import Model
from hsm.report.languages import Part, clustering
from tests.builders import write_folder
from tests.conftest import error_of, run
from tests.test_baselines import tiny_model
from tests.test_codes import vq_wav2vec

TINY = "--", "--config", "tests/tiny.conf", "--vqvae-epochs", 1, "--vqvae-width", 2


@pytest.fixture(scope="module")
def table(tiny_corpus, tmp_path_factory):
    exp, target = tmp_path_factory.mktemp("table"), tiny_corpus / "target"
    tiny_model(exp / "model", "wav2vec2")
    command = ["local/run_paper_table.sh", "--sources", tiny_corpus / "sources/swahili", "--nj", 1]
    command += ["--target", target, "--ref", target / "phones.ctm", "--exp", exp]
    command += ["--pretrained", exp / "model", "--layer", 1]
    vq_wav2vec(exp / "vq.pt")
    systems = "--systems", "vqvae shmm-finetune shmm-300d kmeans vq-wav2vec"
    first = run(*command, "--seeds", 1, *systems, "--vq-wav2vec", exp / "vq.pt", *TINY)
    command += ["--seeds", 2, "--vqvae-seeds", 1, "--systems", "vqvae shmm"]
    second = run(*command, *TINY)
    return SimpleNamespace(exp=exp, command=command, first=first, second=second)


def test_the_table_has_each_systems_mean_and_deviation(table):
    assert (
        "| SHMM+300d |" in table.first.stdout and "| k-means on layer 1 of " in table.first.stdout
    )
    assert "| VQ-wav2vec | " in table.first.stdout
    vqvae, shmm = csv.DictReader((table.exp / "table.csv").read_text().splitlines())
    scores = [
        json.loads(one.read_text())["nmi"] for one in table.exp.glob("results/shmm/*/scores.json")
    ]
    assert scores[0] != scores[1]
    assert float(shmm["nmi_mean"]) == pytest.approx(np.mean(scores), abs=0.006)
    assert float(shmm["nmi_std"]) == pytest.approx(np.std(scores, ddof=1), abs=0.006)
    assert f"| SHMM | {shmm['nmi_mean']} ± {shmm['nmi_std']} |" in table.second.stdout
    assert (vqvae["system"], vqvae["seeds"], vqvae["nmi_std"]) == ("VQ-VAE", "1", "")


def test_priors_are_trained_once_and_results_are_kept(table):
    assert table.first.stderr.count("stage 1:") == 1 and table.first.stderr.count("stage 3:") == 2
    assert "prior" not in table.second.stderr and "VQ-VAE" not in table.second.stderr
    assert not run(*table.command, *TINY).stderr
    assert "other inputs or options" in error_of(*table.command, *TINY, "--steps", 9)


def test_the_variants_differ_as_they_should(table):
    def bases(path):
        return Model.load(table.exp / path).parameters.bases.mean

    prior = bases("priors/shmm.mdl")
    np.testing.assert_array_equal(bases("results/shmm/0/final.mdl"), prior)
    assert abs(bases("results/shmm-finetune/0/final.mdl") - prior).max() > 1e-3
    assert bases("results/shmm-300d/0/final.mdl").shape[2] == 301


def test_a_vqvae_run_has_a_report_and_applies_to_other_speech(table, tiny_corpus, tmp_path):
    trained = table.exp / "results/vqvae/0"
    inputs = "--target", tiny_corpus / "target", "--trained", trained / "final.mdl"
    run("./run.sh", *inputs, "--exp", tmp_path, "--nj", 1)
    assert (tmp_path / "units.ctm").read_bytes() == (trained / "units.ctm").read_bytes()
    assert "u1" in (tmp_path / "report.html").read_text()


def test_any_settings_make_rows_with_a_shipped_prior(tiny_corpus, tmp_path):
    target, quick = tiny_corpus / "target", "--iterations 4 --adaptations 0 --max-units 12"
    command = ["local/run_paper_table.sh", "--target", target, "--ref", target / "phones.ctm"]
    command += ["--exp", tmp_path, "--prior", "light", "--seeds", 1, "--measures", "discophon"]
    done = run(*command, "--settings", "--units 5; --units 7", "--", *quick.split())
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [(one["system"], one["units_mean"]) for one in rows] == [
        ("'--units 5", "5.00"),
        ("'--units 7", "7.00"),
    ]
    assert "| PNMI | PER |" in done.stdout and done.stderr.count("sharing the features") == 1


def test_a_label_stays_text(tmp_path, tool):
    write_folder(tmp_path / "system/0", scores_json='{"nmi": 1, "f_score": 2, "units": 3}')
    write_folder(tmp_path / "system", label="=a|<b>\n")
    tool("make-table", tmp_path / "system", tmp_path / "t.md", tmp_path / "t.csv")
    assert "| =a\\|\\<b\\> | 1.00 |" in (tmp_path / "t.md").read_text()
    assert "\n'=a|<b>,1.00,," in (tmp_path / "t.csv").read_text()


def test_language_embeddings(tiny_corpus, tmp_path):
    sources = f"{tiny_corpus}/sources/spanish {tiny_corpus}/sources/swahili"
    options = "--sources", sources, "--exp", tmp_path, "--nj", 1
    done = run("local/run_language_embeddings.sh", *options, *TINY)
    found = json.loads(done.stdout)["sources"]
    assert (found["parts"], found["other language"]["pairs"]) == (8, 16)
    assert (tmp_path / "languages.png").read_bytes().startswith(b"\x89PNG")


def test_clustering_tells_speakers_from_languages():
    places = [("a", 0, "x"), ("a", 1, "x"), ("a", 9, "y"), ("b", 10, "x")]
    parts = [
        Part(language, np.array([x, 0]), frozenset(speaker)) for language, x, speaker in places
    ]
    assert clustering(parts, []) == {
        "sources": {
            "parts": 4,
            "nearest is the same language": 2,
            "same language, shared speakers": {"pairs": 1, "distance": 1},
            "same language, other speakers": {"pairs": 2, "distance": 8.5},
            "other language": {"pairs": 3, "distance": 6.667},
        }
    }
