from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, OutputFolder, command, setting
from hsm.cli.failure import log
from hsm.cli.recording_options import import_options, names_in, surveys_of
from hsm.errors import HsmError
lazy from hsm.alignment.importing import import_directory, passages_of_folder, spelt
lazy from hsm.data.lexicon import read_lexicon
lazy from hsm.io.sheets import write_sheet
lazy from hsm.recordings.folder import is_data_directory
lazy from hsm.recordings.importing import import_folder
lazy from hsm.recordings.transcripts import TranscriptFinder
lazy from hsm.spelling.letters import Speller
lazy from hsm.spelling.rules import read_rules


@command(example='hsm-import-transcripts --tier "tx@*" recordings exp/data/target exp/letters.csv')
@import_options
@setting("spelling")
@setting("pronunciations", "--lexicon")
@setting("drafting")
@click.argument("source", type=InputFolder)
@click.argument("out", metavar="DATA", type=OutputFolder)
@click.argument("letters", metavar="LETTERS-CSV", type=OutputFile)
def import_transcripts(
    tier: str | None,
    speakers: str,
    exclude_speakers: str | None,
    channel: int | None,
    speech: tuple[Path, ...],
    spelling: str | None,
    lexicon: str | None,
    drafting: bool,
    source: Path,
    out: Path,
    letters: Path,
) -> None:
    """Make a data directory of transcribed recordings, and list what each letter is taken for."""
    if source.resolve() == out.resolve():
        raise HsmError(f"{out}: is the input itself; name another folder")
    rules, excluded = read_rules(Path(spelling)) if spelling else {}, names_in(exclude_speakers)
    listed = Path(lexicon) if lexicon else source / "lexicon.txt"
    in_use = lexicon or (is_data_directory(source) and listed.is_file())
    known = read_lexicon(listed) if in_use else {}
    if is_data_directory(source):
        if tier or speakers != "auto":
            raise HsmError(f"{source}: has a wav.scp, so --tier and --speakers do not apply")
        imported, passages, origins = import_directory(source, excluded, channel, drafting)
    else:
        if speakers == "label":
            raise HsmError("--speakers label does not apply, as the labels are the transcript")
        finder = TranscriptFinder(
            names_in(tier), speakers, excluded, folder=source, drafting=drafting
        )
        imported = import_folder(source, surveys_of(source, speech, channel), finder, 0)
        passages, origins = passages_of_folder(imported, finder), {}
    if not passages:
        raise HsmError(f"{source}: {TranscriptFinder.NOTHING_FOUND}")
    speller = Speller((word for words, _, _ in passages for word in words), known, rules)
    transcripts = spelt(passages, speller, origins)
    if not transcripts.sounds:
        raise HsmError(f"{source}: its transcripts have only notes and numbers, and no letters")
    imported.save(out)
    transcripts.save(out)
    transcripts.write_text(out, dict(transcripts.whole_passages()))
    counted = [
        (letter, count, meaning) for (letter, meaning), count in speller.letters.most_common()
    ]
    write_sheet(letters, [("letter", "count", "taken for"), *counted])
    words = sum(len(one.words) for one in transcripts.passages)
    log.info(
        "%d words in %d passages, with %d phones", words, len(passages), len(transcripts.sounds)
    )
