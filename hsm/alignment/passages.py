"""A target's transcripts: which words belong to which utterances, and how they sound."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from hsm.data.lexicon import Lexicon, write_lexicon
from hsm.io.atomic import atomic_write
from hsm.io.tables import write_table
from hsm.spelling.letters import NOTE

FILE_NAME = "transcripts.json"
GAP = -1  # in place of a word: speech that the transcript leaves out

type Placed = dict[str, list[int]]  # each utterance's words


@dataclass(frozen=True)
class Passage:
    """A transcript's words, said somewhere in these utterances."""

    words: list[int]
    utterances: list[str]
    whole: bool  # it is one utterance, with nothing cut from it


@dataclass(frozen=True)
class Transcripts:
    """Words are numbered, as any sign may be in one."""

    passages: list[Passage]
    spellings: list[str]  # of each word, as it was typed
    pronunciations: list[list[tuple[str, ...]]]
    sounds: dict[str, list[str]]  # the IPA that each phone may stand for
    # For a data directory, the utterance of which each is a piece, and how far into that it starts
    origins: dict[str, tuple[str, float]] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        with atomic_write(folder / FILE_NAME) as stream:
            stream.write(msgspec.json.encode(self))

    @classmethod
    def load(cls, folder: Path) -> Transcripts:
        return msgspec.json.decode((folder / FILE_NAME).read_bytes(), type=cls)

    @property
    def lexicon(self) -> Lexicon:
        return {str(word): own for word, own in enumerate(self.pronunciations)} | {str(GAP): NOTE}

    def text_of(self, words: Iterable[int]) -> str:
        return " ".join(self.spellings[word] for word in words if word != GAP)

    def whole_passages(self) -> Iterator[tuple[str, list[int]]]:
        return ((one.utterances[0], one.words) for one in self.passages if one.whole)

    def write_text(self, folder: Path, placed: Mapping[str, list[int]]) -> None:
        """As the text and lexicon.txt of a data directory."""
        write_table(folder / "text", {key: " ".join(map(str, own)) for key, own in placed.items()})
        write_lexicon(folder / "lexicon.txt", self.lexicon)
