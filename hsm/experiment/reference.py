"""docs/settings.md and the files of conf/ that list every setting, from the one table.

Run `python -m hsm.experiment.reference` after changing a setting.
"""

from pathlib import Path

from hsm.experiment.discovery import Discovery
from hsm.experiment.recipe import ROOT, Recipe
from hsm.experiment.recognition import Recognition
from hsm.settings.table import described_default
from hsm.settings.values import as_text

_PAGE = """# Settings

Give a setting as an option, `--acoustic-scale 0.5`, or as the line `acoustic_scale=0.5` in a
`--config` file. Options outrank the file, and an empty value asks for the default. A step or tool
that has one of these settings has the same default. A run warns of any that it cannot use.

This page is written from `hsm/settings/table.py`, by `python -m hsm.experiment.reference`.
"""


def reference_files() -> dict[Path, str]:
    files, page = {}, _PAGE
    recipes: list[tuple[str, str, Recipe]] = [
        ("run.sh", "default", Discovery()),
        ("local/run_asr.sh", "asr", Recognition()),
    ]
    for script, name, recipe in recipes:
        page += f"\n## {script}\n\n| Setting | Default | Values | Meaning |\n|---|---|---|---|\n"
        config = f"# Every setting of {script}, with its default.\n"
        listed = [one.partition("=")[0] for one in recipe.settings.split()]
        for option in recipe.options.setting_names:
            setting = recipe.options.setting(option)
            cells = described_default(setting), setting.values.description, setting.help
            page += f"| `{option}` | {' | '.join(cells)} |\n"
            if option in listed:
                config += f"{f'{option}={as_text(setting.default)}':23} # {setting.help}\n"
        files[ROOT / f"conf/{name}.conf"] = config
    return files | {ROOT / "docs/settings.md": page}


if __name__ == "__main__":
    for path, text in reference_files().items():
        path.write_text(text)
