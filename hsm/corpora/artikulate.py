"""The recorded courses of KDE's pronunciation trainer, Artikulate."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from hsm.corpora.layout import find
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt
from hsm.errors import HsmError

REPOSITORY = github("KDE/artikulate-data")


def read_prompts(corpus: Path, course: str) -> Iterator[Prompt]:
    """A course does not say who speaks, so all of it counts as one speaker."""
    listing = find(corpus, f"courses/basic/{course}/{course}.xml")
    try:
        phrases = ElementTree.parse(listing).iter("phrase")
    except ElementTree.ParseError as error:
        raise HsmError(f"{listing}: is not XML ({error})") from None
    for phrase in phrases:
        if name := phrase.findtext("soundFile"):
            audio = listing.with_name(name)
            yield Prompt(audio.stem.strip("{}"), course, audio, phrase.findtext("text", ""))
