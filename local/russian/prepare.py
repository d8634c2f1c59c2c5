#!/usr/bin/env python-hsm
import re
from difflib import SequenceMatcher
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora.layout import find, read_lines
from hsm.corpora.origins import debian
from hsm.corpora.prompts import Prompt, plain_words, write_source
from hsm.corpora.pronunciation import from_entries, read_rules
from hsm.io.tables import read_rows

# Letters and phones in one rough alphabet, without voicing, softness or vowel quality.
ROUGH_LETTERS = str.maketrans(
    "аеёиоуыэюябпвфгкдтжшщзсйлмнрхцч", "aaaaaaaaaappffkkttʃʃʃssjlmnrxtt", "ъь'"
)
ROUGH_PHONES = str.maketrans("ɐəɘeɛiɪoʊuɨbvɡdʐʂɕz", "aaaaaaaaaaapfktʃʃʃs")


def share_out(phones: list[str], words: list[str]) -> list[tuple[str, ...]]:
    """The phones of each word. The labels are of whole sentences."""
    spelt = [word.translate(ROUGH_LETTERS) for word in words]
    heard = "".join(phone[0] for phone in phones).translate(ROUGH_PHONES)
    blocks = SequenceMatcher(None, "".join(spelt), heard, autojunk=False).get_opcodes()
    cuts, position = [0], 0
    for word in spelt[:-1]:
        position += len(word)
        _, first, _, start, end = next(block for block in blocks if position <= block[2])
        cuts.append(min(start + position - first, end))
    return [tuple(phones[start:end]) for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


@corpus_script(debian("festvox-ru", "festvox-ru", "0.5+dfsg-6"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """The recordings of Nickolay V. Shmyrev's Russian voice for Festival (BSD-like)."""
    voice = find(corpus, "usr/share/festival/voices/russian/msu_ru_nsh_clunits")
    ipa = read_rules(Path(__file__).with_name("phones.txt"))
    prompts = []
    entries = []
    listing = "\n".join(read_lines(find(voice, "etc/txt.done.data")))
    for key, marked in re.findall(r'\( (\S+) "(.*)" \)', listing):
        text = marked.replace("+", "")  # a stress mark
        labels = [row.fields[-1] for row in read_rows(voice / f"lab/{key}.lab") if row.fields]
        words = plain_words(text)
        spoken = share_out(
            [phone for label in labels for phone in ipa.get(label, "").split()], words
        )
        pairs = list(zip(words, spoken, strict=False))
        # Far more phones than letters: some belong to the next word.
        if pairs and all(0 < len(phones) <= len(word) + 2 for word, phones in pairs):
            prompts.append(Prompt(key, "nsh", voice / f"wav/{key}.wav", text))
            entries += pairs
    return write_source(out, prompts, from_entries(entries), minutes=minutes)


prepare()
