"""Several transcribed languages as one data directory, so that they train side by side."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError
from hsm.io.ctm import SILENCE
from hsm.io.tables import nfc


def pool_languages(languages: dict[str, DataDirectory]) -> DataDirectory:
    """Every id, word and phone becomes `language/name`. Only silence is shared."""
    lexicon: Lexicon = {}
    pooled = DataDirectory({}, {}, lexicon)
    for language, data in languages.items():
        prefix = f"{language}/"
        pooled.recordings.update({prefix + key: one for key, one in data.recordings.items()})
        for key, one in data.utterances.items():
            pooled.utterances[prefix + key] = replace(
                one,
                recording=prefix + one.recording,
                speaker=prefix + one.speaker,
                words=tuple(prefix + word for word in one.words or ()),
            )
        assert data.lexicon is not None
        for word in {word for one in data.utterances.values() for word in one.words or ()}:
            lexicon[prefix + word] = [
                tuple(phone if phone == SILENCE else prefix + phone for phone in phones)
                for phones in data.lexicon[word]
            ]
    return pooled


def language_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's name, with as many of its parents as it takes to tell them apart."""
    paths = [folder.resolve().parts[1:] for folder in folders]
    for depth in range(1, max(map(len, paths)) + 1):
        names = [re.sub(r"\s", "_", nfc("_".join(path[-depth:]))) for path in paths]
        if len(set(names)) == len(names):
            return names
    repeated = next(name for name in names if names.count(name) > 1)
    raise HsmError(f"{folders[names.index(repeated)]}: is given twice as a source")


def split_name(unit: str) -> tuple[str, str]:
    """The language and the phone of a pooled unit; a plain phone has the language ""."""
    language, slash, phone = unit.partition("/")
    return (language, phone) if slash and language and phone else ("", unit)
