from pathlib import Path

import click

from hsm.cli.base import InputFolder, command, setting
from hsm.errors import HsmError, Unusable
lazy from hsm.io.tables import Row, nfc, read_rows
lazy from hsm.project.project import Project
lazy from hsm.project.searching import Searcher
lazy from hsm.search.examples import Hit


@command(example='echo "water story 12.3 12.8" | hsm-search --top 10 exp -')
@click.option("--top", type=click.IntRange(1, 1_000_000), default=20, help="Hits for each query.")
@setting("encoder")
@click.argument("exp", type=InputFolder)
@click.argument("queries")
def search(top: int, encoder: str | None, exp: Path, queries: str) -> None:
    """List where each query is said again, as `name id start end score`, the best first.

    QUERIES has lines of `name id start end`, `name audio-file` or `name unit unit ...`. Ids and
    times are those of units.ctm.
    """
    project = Project(exp)
    searcher, origins = Searcher(project, encoder), project.target.origins
    lines: dict[str, list[tuple[str, float]]] = {}
    for key, (name, start) in sorted(origins.items(), key=lambda item: item[1]):
        lines.setdefault(name, []).append((key, start))

    def hits_of(row: Row) -> list[Hit]:
        fields, clip = row.fields, Path(row.rest.strip("\"'")).expanduser()
        if len(fields) == 3 and fields[0] in lines and searcher.unknown_labels(fields):
            start, end = map(row.number, fields[1:])
            return searcher.by_stretch(lines[fields[0]], start, end, top)
        if fields and not searcher.unknown_labels(fields):
            return searcher.by_labels(fields, top)
        for path in (clip, Path(queries).parent / clip):
            if path.is_file():
                return searcher.by_clip(str(path.absolute()), top)
        raise HsmError(
            f'"{nfc(row.rest)}" is not `id start end` with an id of units.ctm, nor a file, nor '
            "names of units"
        )

    found = []
    for row in read_rows(queries):
        try:
            found += [] if row.key.startswith("#") else [(row.key, one) for one in hits_of(row)]
        except (HsmError, Unusable) as error:
            raise HsmError(f"{row.place}: {str(error).removeprefix(f'{row.place}: ')}") from None
    for query, (key, start, end, score) in found:
        name, offset = origins[key]
        click.echo(f"{query} {name} {offset + start:.2f} {offset + end:.2f} {score:.4f}")
