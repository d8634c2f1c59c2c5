"""Each local/<corpus>/prepare.py, on a generated miniature of the corpus's published layout."""

import gzip
import shutil

import numpy as np
import pytest
import soundfile

from hsm.data.directory import DataDirectory
from hsm.io.ctm import read_ctm
from tests.conftest import ROOT, error_of, run
from tests.test_corpora import deb_of, noise, sound

SOUND = object()


def lay_out(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is SOUND:
            sound(path, format="OGG" if path.suffix == ".ogg" else "WAV")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def command(corpus, copy, out, *options):
    return (ROOT / "local" / corpus / "prepare.py", "--from", copy, *options, out)


@pytest.fixture
def prepare(tmp_path):
    def prepared(corpus, files, *options):
        copy = lay_out(tmp_path / "my copy", files)
        before = sorted(copy.rglob("*"))
        run(*command(corpus, copy, tmp_path / "out", *options))
        assert sorted(copy.rglob("*")) == before
        return tmp_path / "out"

    return prepared


def phones(folder):
    """Each utterance's first pronunciation, with | between words."""
    data = DataDirectory.load(folder, transcribed=True)
    return {
        key: " | ".join(" ".join(data.lexicon[word][0]) for word in one.words)
        for key, one in data.utterances.items()
    }


def labels(path):
    return {
        key: [(round(100 * one.end), one.label) for one in segments]
        for key, segments in read_ctm(path).items()
    }


def asterisk(language, text):
    name, voice = f"asterisk-core-sounds-{language}", f"usr/share/asterisk/sounds/{language}_V"
    listing = f"\ufeffdigits/1: {text}\n; note\nbeep: a tone\npress: {text} 1\nunrecorded: {text}\n"
    sounds = {
        f"{voice}/{one}.g722": noise(1).tobytes()[:8000] for one in ("digits/1", "beep", "press")
    }
    texts = {f"usr/share/doc/{name}/core-sounds-{language}.txt.gz": gzip.compress(listing.encode())}
    return {
        f"{name}_1.6.1-1_all.deb": deb_of(texts),
        f"{name}-g722_1.6.1-1_all.deb": deb_of(sounds),
    }


def artikulate(course, text):
    folder = f"artikulate-data/courses/basic/{course}"
    phrases = f"<phrase><text>{text}</text><soundFile>{{u}}.ogg</soundFile></phrase><phrase/>"
    return {f"{folder}/{course}.xml": f"<course>{phrases}</course>", f"{folder}/{{u}}.ogg": SOUND}


AMHARIC = "Amharic-ASR-Dataset/data/recordings"
BASSEY = "Nigerian_Pidgin_Speech_project/project"
KANUBALA = "Lik-Aikuma_dataCollection/Pidgin_Recordings/data"
RUSSIAN = "festvox-ru_0.5+dfsg-6_all/usr/share/festival/voices/russian/msu_ru_nsh_clunits"
ARABIC_WORDS = [
    line.split()[0] for line in (ROOT / "local/arabic/words.txt").open(encoding="utf-8")
]

# For each source of the prior: its miniature, and the phones that some utterances must get.
SOURCES = {
    "amharic": (
        {
            f"{AMHARIC}/session1.txt": "ሰው ። ##\nጠባብ ። ##\n",
            f"{AMHARIC}/s/s_linker.txt": "/x/session1.txt (line 2) ; /x/s/u.wav\n",
            f"{AMHARIC}/s/u.wav": SOUND,
        },
        {"azime_u": "tʼ ə β a b"},
    ),
    "arabic": (
        {
            f"arabic-speech-commands-dataset/dataset/{word.replace('_', ' ')}/07_NO_01.wav": SOUND
            for word in ARABIC_WORDS
        },
        {"07_NO_01_zoom_in": "t a k b iː ɾ"},
    ),
    "french": (asterisk("fr", "Bonjour."), {"fr_V_digits-1": "b ɔ̃ ʒ u ʁ"}),
    "greek": (artikulate("gr", "Θέμα"), {"gr_u": "θ e m a"}),
    "italian": (asterisk("it", "Della gatta"), {"it_V_digits-1": "d e lː a | ɡ a tː a"}),
    "kinyarwanda": (
        {
            "Speech-Kinyarwanda-dataset/charset.json": "{' ': 1, 'a': 2, 'n': 3, 'y': 4}",
            "Speech-Kinyarwanda-dataset/chars.txt": "u 3 4 2 1 3 2\n",
            "Speech-Kinyarwanda-dataset/train/u.wav": SOUND,
        },
        {"ishimwe_u": "ɲ a | n a"},
    ),
    "malayalam": (
        {
            "msc-reviewed-speech/metadata.tsv": "header\nu\taudio/x.wav\ts\t3\tകപ്പൽ അത്.\tstory\n",
            "msc-reviewed-speech/audio/x.wav": SOUND,
        },
        {"s_u": "k a pː a l | a t̪ ə"},
    ),
    "nigerian_pidgin": (
        {
            f"{BASSEY}/raw_text_file.txt": "u:Dem go: think\n",
            f"{BASSEY}/records/val/u.wav": SOUND,
            f"{KANUBALA}/raw_text_file.txt": "u:Wetin?\n",
            f"{KANUBALA}/records/test/u.wav": SOUND,
        },
        {"bassey_u": "d ɛ m | ɡ o | t i ŋ k", "kanubala_u": "w e t i n"},
    ),
    "polish": (artikulate("pl", "Wiesz?"), {"pl_u": "v j ɛ ʂ"}),
    "russian": (
        {
            f"{RUSSIAN}/etc/txt.done.data": '( ru_1 "Он+а в саду." )\n',
            f"{RUSSIAN}/lab/ru_1.lab": "#\n"
            + "".join(
                f"0.1 125 {label}\n" for label in ("pau", "a", "n", "aa", "f", "s", "a", "d", "uu")
            ),
            f"{RUSSIAN}/wav/ru_1.wav": SOUND,
        },
        {"nsh_ru_1": "ɐ n a | f | s ɐ d u"},
    ),
    "spanish": (asterisk("es", "Ella, manana"), {"es_V_digits-1": "e ʝ a | m a ɲ a n a"}),
    "swahili": (
        {
            "Swahili-Speech/data/raw_text_file.txt": "u:Chai moto.\n",
            "Swahili-Speech/data/records/train/u.wav": SOUND,
        },
        {"gitau_u": "tʃ a i | m o t o"},
    ),
}


def test_the_sources_of_the_prior(tmp_path):
    for files, _ in SOURCES.values():
        lay_out(tmp_path / "copies", files)
    run("local/prepare_prior_sources.sh", "--from", tmp_path / "copies", tmp_path / "out")
    assert {one.name for one in (tmp_path / "out").iterdir()} == SOURCES.keys()
    for language, (_, expected) in SOURCES.items():
        found = phones(tmp_path / "out" / language)
        assert {key: found[key] for key in expected} == expected
        assert len(found) == (40 if language == "arabic" else len(expected))


def test_mboshi(prepare, tmp_path):
    files = {}
    for part, key in (("train", "ann_1"), ("dev", "bo_1")):
        files[f"full_corpus_newsplit/{part}/{key}.wav"] = SOUND
        files[f"full_corpus_newsplit/{part}/{key}.mb.cleaned"] = "wa ώ\n"
        kit = "SIL 0.116 0.256\nW 0.256 0.4\nW 0.4 0.456\nΏ 0.556 0.756\n"
        files[f"forced_alignments_supervised_spkr/align-kit-old/all/{key}.txt"] = kit
    limsi = "bo_1 1:..Â3 1 1 5 9 5\nbo_1 3:.Â!1 1 20 3 4 3\nbo_1 7:Â!.1 1 30 60 8 1\n"
    seg = "#@ word=ώ\n".encode() + limsi.encode("latin-1")
    out = prepare("mboshi", files | {"forced_alignments_supervised_spkr/limsi-align/dev0.seg": seg})
    assert phones(out / "all") == {"ann_1": "w a | ώ", "bo_1": "w a | ώ"}
    kit = [(20, "sil"), (40, "W"), (50, "sil"), (70, "Ώ"), (99, "sil")]
    assert labels(out / "train/kit.ctm") == {"ann_1": kit}
    assert labels(out / "dev/limsi.ctm") == {"bo_1": [(20, "sil"), (30, "Â"), (99, "spn")]}

    (tmp_path / "my copy/full_corpus_newsplit/dev/bo_1.mb.cleaned").unlink()
    assert "bo_1.mb.cleaned: is missing" in error_of(*command("mboshi", tmp_path / "my copy", out))


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_timit(case, prepare, tmp_path):
    files = {}
    for name in ("train/dr1/fabc0/sa1", "train/dr1/fabc0/si10", "test/dr2/mdef0/sx2"):
        sound(tmp_path / "my copy" / case(f"timit/{name}.wav"), format="NIST")
        files[case(f"timit/{name}.phn")] = "0 3050 h#\n3050 8000 sh\n8000 16000 pau\n"
    out = prepare("timit", files)
    reference = [(19, "sil"), (50, "sh"), (100, "sil")]
    assert labels(out / "phones.ctm") == {"fabc0_si10": reference, "mdef0_sx2": reference}
    assert (out / "utt2spk").read_text() == "fabc0_si10 fabc0\nmdef0_sx2 mdef0\n"

    (tmp_path / "speakers").write_text("MDEF0\n")
    prepare("timit", {}, "--speakers", tmp_path / "speakers")
    assert list(DataDirectory.load(out).utterances) == ["mdef0_sx2"]


def shorten(samples):
    """Version 2 of the format, with no prediction: blocks of 256 Rice-coded samples."""

    def rice(value, bits):
        return "0" * (value >> bits) + format(value % (1 << bits) | 1 << bits, "b")

    # 16-bit little-endian, one channel, the block size, no LPC, no running mean, no skipped bytes
    code = "".join(rice(n.bit_length(), 2) + rice(n, n.bit_length()) for n in (5, 1, 256, 0, 0, 0))
    for block in samples.reshape(-1, 256).tolist():
        code += rice(0, 2) + rice(12, 3)
        code += "".join(rice(2 * n if n >= 0 else ~(2 * n), 13) for n in block)
    code += rice(4, 2)
    code += "0" * (-len(code) % 32)
    return b"ajkg\x02" + int(code, 2).to_bytes(len(code) // 8)


@pytest.mark.parametrize(
    ("language", "dictionary", "transcribed", "listed"),
    [
        ("French", "FR/French-GPDict.txt", "E+te+,", "été"),
        ("German", "GE/German-GPDict.txt", "f~ur", "{f~ur(2)}"),
        ("Polish", "PL/PolishGP.dict", "Wie~c.", "{wie~c}"),
        ("Spanish", "SP/Spanish-GPDict.txt", "esta+", "{esta+}"),
    ],
)
def test_globalphone(language, dictionary, transcribed, listed, prepare):
    samples = (noise(1.024) * 32768).astype(np.int16)
    speaker = f"{dictionary[:2]}001"
    files = {
        f"Dictionaries/{dictionary}": (listed + " {{M_e WB} M_t {M_e WB}}\r\n").encode("latin-1"),
        f"{language}/rmn/{speaker}.rmn": f";ID\r\n; 1:\r\n{transcribed}\r\n; 2:\r\n<eh->\r\n",
        f"{language}/adc/001/{speaker}_1.adc.shn": shorten(samples),
        f"{language}/adc/001/{speaker}_2.adc.shn": shorten(samples),
    }
    out = prepare("globalphone", files, "--language", language.lower())
    assert phones(out) == {f"{speaker}_1": "e t e"}
    written, _ = soundfile.read(out / f"audio/{speaker}_1.wav", dtype="int16")
    assert np.array_equal(written, samples)


def test_alffa(prepare, tmp_path):
    files = {}
    for folder, lang, audio, stem in (
        ("data_readspeech_am", "lang", "wav", "tr_1"),
        ("data_broadcastnews_sw", "lang", "wav/SWH-05", "SWH-05_part"),
        ("data_readspeech_wo", "lang_o3g_LengthContrast", "03", "WOL_03_lect"),
    ):
        keys = [f"{stem}_{number}" for number in range(4)]
        files[f"{folder}/{lang}/lexicon.txt"] = "Naam\tN aL m\n<music> MUS\n"
        text = f"{keys[0]} Naam <music>\n" + "".join(f"{key}\tNaam\n" for key in keys[1:])
        files[f"{folder}/data/train/text"] = text
        files |= {f"{folder}/data/train/{audio}/{key}.wav": SOUND for key in keys}
        if "_wo" not in folder:
            files[f"{folder}/data/train/utt2spk"] = "".join(f"{key} s\n" for key in keys)
    out = prepare("alffa", files, "--utterances", 2)
    for language in ("amharic", "swahili", "wolof"):
        assert list(phones(out / language).values()) == ["N aL m", "N aL m"]
    assert (out / "wolof/spk2utt").read_text().startswith("WOL_03 ")

    one_language = tmp_path / "my copy/data_readspeech_wo"
    assert "has no data_readspeech_am" in error_of(*command("alffa", one_language, out))


def test_yoruba_from_a_zip_and_a_folder(prepare, tmp_path):
    index = "yof_01_9\tGbo\u0300 [breath] e\u0323\u0301.\n"
    female = lay_out(tmp_path / "female", {"line_index.tsv": index, "yof_01_9.wav": SOUND})
    shutil.make_archive(tmp_path / "my copy/yo_ng_female", "zip", female)
    male = {"yo_ng_male/line_index.tsv": "yom_01_3\tNi\n", "yo_ng_male/yom_01_3.wav": SOUND}
    out = prepare("yoruba", male)
    assert phones(out) == {"yof_01_9": "gb ò | ẹ\u0301", "yom_01_3": "n i"}
    assert (out / "utt2spk").read_text() == "yof_01_9 yof_01\nyom_01_3 yom_01\n"


def test_an4(prepare):
    files = {"etc/an4.dic": "A  EY\nA(2)  AH\nGO  G OW\n"}
    for part, text in (("train", "<s> GO A </s>"), ("test", "GO")):
        files[f"etc/an4_{part}.fileids"] = f"{part}/fash/an1-fash-b\n"
        files[f"etc/an4_{part}.transcription"] = f"{text} (an1-fash-b)\n"
        files[f"wav/{part}/fash/an1-fash-b.wav"] = SOUND
    out = prepare("an4", files)
    assert (out / "train/lexicon.txt").read_text() == "A AH\nA EY\nGO G OW\n"
    assert phones(out / "test") == {"fash_an1-fash-b": "G OW"}


@pytest.mark.parametrize(
    "corpus", sorted(one.parent.name for one in ROOT.glob("local/*/prepare.py"))
)
def test_a_wrong_folder_is_refused_by_naming_what_it_lacks(corpus, tmp_path):
    copy = lay_out(tmp_path / "copy", {"README": ""})
    options = ["--language", "german"] if corpus == "globalphone" else []
    assert f"{copy}: has no " in error_of(*command(corpus, copy, tmp_path / "out", *options))
    assert not (tmp_path / "out").exists()


def test_the_output_cannot_lie_in_the_corpus(tmp_path):
    assert "would write inside" in error_of(*command("swahili", tmp_path, tmp_path / "out"))
