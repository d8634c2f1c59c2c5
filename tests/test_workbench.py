"""One project of real speech: naming, growing, searching, measuring and browsing it."""

import json
import shutil
import subprocess
import urllib.error
import urllib.request
from collections import Counter

import numpy as np
import pytest
import soundfile
from selenium.webdriver import ActionChains, Keys

import hsm
from hsm.annotations.files import read_tiers
from hsm.io.ctm import Segment, read_ctm
from hsm.names import renamed
from hsm.search import examples
from tests.builders import load_features, write_sound
from tests.conftest import error_of, require_program, run
from tests.pages import Page
from tests.projects import elan, joined, sheet, spoken

OPTIONS = "--iterations", 5, "--nj", 1
EXCLUDING = "--exclude-speakers", "Bob"


@pytest.fixture(scope="module")
def original(mboshi, encoder, tmp_path_factory):
    """Two recordings. Bob, who is excluded, talks in the first."""
    top = tmp_path_factory.mktemp("project")
    samples, spans = joined(mboshi[:40])
    write_sound(top / "in/story.wav", samples)
    write_sound(top / "in/market.flac", joined(mboshi[40:60])[0])
    turns = [
        (int(1000 * a), int(1000 * b), one[1]) for (a, b), one in zip(spans, mboshi, strict=False)
    ]
    bob = [(turns[30][0], turns[31][1], "secret")]
    (top / "in/story.eaf").write_text(elan("story.wav", turns[:25], Bob=bob))
    run("./run.sh", "--target", top / "in", "--exp", top / "exp", *OPTIONS, *EXCLUDING)
    run("hsm-align", "--target", top / "in", "--exp", top / "exp", "--tier", "tx", "--nj", 1)
    return top, spans


@pytest.fixture
def exp(original, tmp_path):
    return shutil.copytree(original[0] / "exp", tmp_path / "exp")


def commonest(exp):
    lines = read_ctm(exp / "units.ctm").values()
    return [
        unit for unit, _ in Counter(one.label for own in lines for one in spoken(own)).most_common()
    ]


def name(exp, text):
    (exp.parent / "names.txt").write_text(text)
    run("hsm-name-units", "--nj", 1, exp, exp.parent / "names.txt")


def test_neighbours_with_one_name_are_joined_and_repeats_are_not():
    before = [
        Segment(n, n + 1, unit, n / 10) for n, unit in enumerate(["u1", "u2", "u3", "u3", "u1"])
    ]
    after = [(0, 2, "a", pytest.approx(0.05)), before[2], before[3], (4, 5, "a", 0.4)]
    assert renamed(before, {"u1": "a", "u2": "a"}) == after


def test_names_reach_every_output_and_can_be_undone(original, exp):
    before, (first, second, third, *_) = (exp / "units.ctm").read_bytes(), commonest(exp)
    name(exp, f"\ufeff{first}\ta\u0303\r\n{second} ã # the same\r\n{third} =<b>\r\n")
    assert commonest(exp)[0] == "ã" and {first, second, third}.isdisjoint(commonest(exp))
    tiers = {tier.name: tier for tier in read_tiers(exp / "eaf/story.eaf")}
    assert {"ã", "=<b>"} < {one.label for one in tiers["units"].segments} and "words" in tiers
    assert '"name":"ã"' in (report := (exp / "report.html").read_text()) and "=<b>" not in report

    model, (samples, rate) = (
        hsm.load(exp / "final.mdl"),
        soundfile.read(original[0] / "in/market.flac"),
    )
    assert "ã" in {one.label for one in model.decode(samples[:99_000], rate)} & model.hints.keys()
    assert model.posteriors(samples[:16_000], rate).shape[1] == len(set(model.units))
    run("hsm-decode", exp / "final.mdl", f"scp:{exp}/data/target/feats.scp", exp.parent / "ctm")
    assert " ã " in (exp.parent / "ctm").read_text()

    (exp.parent / "bad.txt").write_text("ã e\nu999 o\n")
    assert 'bad.txt:2: "u999" is not a unit' in error_of(
        "hsm-name-units", exp, exp.parent / "bad.txt"
    )
    name(exp, "")
    assert (exp / "units.ctm").read_bytes() == before
    assert f"{first} ã" in (exp / "names/1.txt").read_text()


def test_a_project_grows_shrinks_and_is_learned_again(original, mboshi, exp, tmp_path):
    folder = shutil.copytree(original[0] / "in", tmp_path / "in")
    command = "./run.sh", "--target", folder, "--exp", exp, *OPTIONS
    name(exp, f"{commonest(exp)[0]} a\n")
    before, model = read_ctm(exp / "units.ctm"), (exp / "final.mdl").read_bytes()
    write_sound(folder / "new.wav", joined(mboshi[60:64])[0])
    said = run(*command, *EXCLUDING).stderr
    assert "analysing 1 new" in said and "stage 5" not in said
    after = read_ctm(exp / "units.ctm")
    assert "a" in {one.label for one in after.pop("new")} and after == before
    assert (exp / "final.mdl").read_bytes() == model and '"recordings":3' in (
        exp / "report.html"
    ).read_text()
    assert "stage" not in run(*command, *EXCLUDING).stderr

    (folder / "market.flac").unlink()
    assert "align again" in run(*command, "--exclude-speakers", "Bob,Ann").stderr
    after, ann_until = read_ctm(exp / "units.ctm"), original[1][24][1]
    assert after.keys() == {"new", "story"} and after["story"][0].start > ann_until - 0.01
    assert "market" not in (exp / "report.html").read_text()
    assert not [*exp.glob("*/market.*"), *exp.glob("words.ctm")]
    stored = {key for path in exp.glob("**/*.ark") for key in load_features(f"ark:{path}")}
    assert stored == read_ctm(exp / "decode/utterances.ctm").keys()

    said = run(
        *command, "--exclude-speakers", "Bob,Ann", "--stage", 5, "--seed", 1, "--stop-stage", 7
    ).stderr
    assert "offered.txt" in said and "a" not in commonest(exp)
    offered = dict(map(str.split, (exp / "names/offered.txt").read_text().splitlines()))
    assert (
        "a"
        in hsm.load(exp / "final.mdl").hints[next(one for one in commonest(exp) if one in offered)]
    )


def test_warping_finds_the_cheapest_match_across_blocks(monkeypatch):
    monkeypatch.setattr(examples, "_BLOCK", 7)
    random = np.random.default_rng(0)
    features = {
        key: random.standard_normal((size, 4), np.float32) for key, size in [("a", 24), ("b", 31)]
    }
    index, query = (
        examples.Index(features.items()),
        examples.steps_of(random.standard_normal((8, 4), np.float32)),
    )

    def cheapest(steps):
        def after(i, t):
            if t >= len(steps):
                return np.inf
            moves = [
                after(i + 1, t + by) + 0.1 * (by != 1) for by in range(3 * (i < len(query) - 1))
            ]
            return 1 - query[i] @ steps[t] + min(moves, default=0)

        return min(after(0, t) for t in range(len(steps)))

    ((_, _, cost),) = index._matches(query, index._walls, 1)
    assert cost == pytest.approx(min(cheapest(examples.steps_of(one)) for one in features.values()))


def test_a_word_is_found_again_by_place_by_clip_and_by_units(original, mboshi, tmp_path):
    (top, spans), places = original, {}
    for n in (*range(30), *range(32, 40)):
        for word in mboshi[n][2]:
            places.setdefault(word.label, []).append(
                (spans[n][0] + word.start, spans[n][0] + word.end)
            )
    words = {word: own for word, own in places.items() if len(word) > 4 and len(own) > 1}
    word, ((start, end), *_) = max(words.items(), key=lambda item: len(item[0]))
    samples = soundfile.read(top / "in/story.wav")[0][int(16_000 * start) : int(16_000 * end)]
    write_sound(tmp_path / "a clip.wav", np.pad(samples, 8000))
    units = [one for one in read_ctm(top / "exp/units.ctm")["story"] if start < one.start < end][:4]
    lines = [f"{word} story {own[0][0]} {own[0][1]}" for word, own in words.items()]
    lines += ["clip a clip.wav", f"units {' '.join(one.label for one in units)}"]
    (tmp_path / "queries").write_text("\n".join(lines))
    hits = {}
    for line in run(
        "hsm-search", "--top", 3, top / "exp", tmp_path / "queries"
    ).stdout.splitlines():
        query, key, *numbers = line.split()
        hits.setdefault(query, []).append((key, *map(float, numbers)))

    def found(query, wanted):
        return any(
            key == "story" and a < (first + last) / 2 < b
            for key, first, last, _ in hits[query]
            for a, b in wanted
        )

    assert len(words) > 5 and np.mean([found(word, own[1:]) for word, own in words.items()]) > 0.6
    assert not any(found(word, own[:1]) for word, own in words.items())
    assert found("clip", [(start, end)]) and found("units", [(start, end)])
    assert all(own[0][3] >= own[-1][3] for own in hits.values())
    bob = f"x story {spans[30][0] + 1} {spans[30][0] + 2}"
    assert "-:1: less than 60 ms" in error_of("hsm-search", top / "exp", "-", input=bob)


PRAAT = """
sound = Read from file: "{sound}"
pitch = To Pitch: 0.01, 75, 600
selectObject: sound
formant = To Formant (burg): 0.005, 5, 5500, 0.025, 50
spans## = {spans}
for row to numberOfRows(spans##)
    middle = (spans##[row, 1] + spans##[row, 2]) / 2
    selectObject: pitch
    f0 = Get value at time: middle, "Hertz", "linear"
    selectObject: sound
    power = Get power: spans##[row, 1], spans##[row, 2]
    appendInfo: 10 * log10(power / 4e-10), " ", f0
    selectObject: formant
    for n to 3
        f = Get value at time: n, middle, "hertz", "linear"
        appendInfo: " ", f
    endfor
    appendInfoLine: ""
endfor
"""


def test_the_measurements_are_praats(original, exp, tmp_path):
    name(exp, f"{commonest(exp)[0]} =ə\n")
    run("hsm-measure", exp, tmp_path / "phones.csv")
    run("hsm-measure", "--segments", "units", exp, tmp_path / "units.csv")
    rows, units = sheet(tmp_path / "phones.csv"), sheet(tmp_path / "units.csv")
    assert [row["label"] for row in rows[:3]] == ["w", "a", "a"] and rows[2]["word"] == "ámitúúngá"
    assert (rows[0]["previous"], rows[0]["next"], rows[0]["speaker"]) == ("sil", "a", "Ann")
    assert len(units) == sum(len(spoken(one)) for one in read_ctm(exp / "units.ctm").values())
    assert {("'=ə", "ámitúúngá")} < {(row["label"], row["word"]) for row in units}

    require_program("praat")
    spans = "{" + ", ".join(f"{{{row['start']}, {row['end']}}}" for row in rows) + "}"
    (script := tmp_path / "measure.praat").write_text(
        PRAAT.format(sound=original[0] / "in/story.wav", spans=spans)
    )
    said = subprocess.check_output(["praat", "--no-pref-files", "--run", script], text=True)
    theirs = np.loadtxt(said.replace("--undefined--", "nan").splitlines())
    columns = "intensity", "f0_50", "f1_50", "f2_50", "f3_50"
    ours = np.array([[float(row[one] or "nan") for one in columns] for row in rows])
    assert (
        np.isnan(ours[:, 1]).any()
        and np.mean(np.isnan(ours[:, 1]) == np.isnan(theirs[:, 1])) > 0.95
    )
    assert abs(ours - theirs)[:, 0].max() < 0.3
    errors = abs(ours / theirs - 1)[:, 1:]
    assert (np.nanmedian(errors, axis=0) < 0.01).all() and (
        np.nanpercentile(errors, 90, axis=0) < 0.05
    ).all()


@pytest.fixture
def served(exp):
    with subprocess.Popen(["hsm-browse", exp], stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


def test_the_server_gives_only_its_own_page_what_was_analysed(served, original):
    origin, (start, end) = "/".join(served.split("/")[:3]), original[1][30]

    def ask(address, *values, **headers):
        request = urllib.request.Request(
            address, json.dumps(values).encode(), {"Origin": origin} | headers
        )
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code

    assert origin.startswith("http://127.0.0.1:")
    samples = np.frombuffer(ask(f"{served}sound", "story", start - 3, end), "<i2")
    assert samples[:47_000].any() and not samples[48_000:].any()
    expected = soundfile.read(original[0] / "in/market.flac", dtype="int16")[0][160_000:176_000]
    np.testing.assert_allclose(
        np.frombuffer(ask(f"{served}sound", "market", 10, 11), "<i2"), expected, atol=20
    )
    assert b"secret" not in (tiers := ask(f"{served}tiers", "story", 0, 999)) and b'"tx"' in tiers
    assert ask(f"{served}summary", Origin="http://example.org") == 403
    assert ask(f"{served}summary", Host="example.org", Origin="http://example.org") == 400
    assert ask(f"{origin}/guess/summary") == ask(f"{served}sound", "../in/story", 0, 1) == 404


def test_a_walk_through_the_workbench(served, exp, browser):
    page, (first, second, *_) = Page(browser, served), commonest(exp)
    page.all("input[type=search]")[0].send_keys(f"{first} ")
    page.go(f"#unit?name={first}", then="unit")
    assert len(page.all(".tokens li")) == 24 and page.wait_for(".contours .median")
    page.all("input[name=name]")[0].send_keys("<i>ə", Keys.ENTER)
    page.wait(
        lambda: "Saved" in page.text and "<i>%C9%99".lower()[3:] in browser.current_url.lower()
    )
    assert "<i>ə" in commonest(exp) and not page.all("i")

    page.go(f"#compare?a=<i>ə&b={second}", then="compare")
    page.wait_for(".cloud circle")
    page.click("main p > button:only-child", then="unit")
    assert second not in commonest(exp)

    page.click(".tokens a", then="recording")
    assert page.heard_on(page.all(".timeline")[0], Keys.ARROW_RIGHT)[2] > 0
    page.go("#recordings", then="recordings")
    page.click("tbody tr:last-child a", then="recording")
    assert [one.text for one in page.all(".tiers small")] == [
        "units",
        "words",
        "phones",
        "ref",
        "tx",
        "wd",
    ]
    signal = page.all(".timeline .signal")[0]
    ActionChains(browser).move_to_element_with_offset(
        signal, -300, 0
    ).click_and_hold().move_by_offset(120, 0).release().perform()
    page.click("a.button", then="search")
    assert page.heard_on(page.all(".tokens button")[0])[2] > 0.01
    page.go("#vowels", then="vowels")
    assert len(page.wait_for(".centre")) > 2 and not browser.get_log("browser")
