"""What steps/lib asks of Python: `python -m hsm.cli.script CMD INHERITED SCRIPT VERB ...`.

An answer is a series of names and values, each ending in a NUL, which the script assigns; a name
that ends in + adds to an array. This imports no other package until a verb needs it.
"""

import json
import logging
import os
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
lazy from pkgutil import resolve_name

from hsm.cli.failure import log, speaking_as
from hsm.errors import HsmError
from hsm.progress import clear_bar, draw_bar
lazy from hsm.cli.base import tool_named
lazy from hsm.experiment.discovery import reference_of
lazy from hsm.experiment.folder import Experiment
lazy from hsm.experiment.lock import lock
lazy from hsm.experiment.plan import Plan
lazy from hsm.experiment.recipe import Recipe, data_directories
lazy from hsm.experiment.sharing import borrow_frames
lazy from hsm.jobs.literal import launcher_command
lazy from hsm.jobs.local import usable_cores
lazy from hsm.settings.options import Options
lazy from hsm.settings.values import as_text

_LOCK_DESCRIPTOR = 9
_MOST_LISTED = 20
_RECIPES = {
    "discovery": "hsm.experiment.discovery:Discovery",
    "recognition": "hsm.experiment.recognition:Recognition",
    "alignment": "hsm.experiment.alignment:Alignment",
    "transcription": "hsm.experiment.alignment:Transcription",
}


def step(script: Path, names: str, positional: str, *arguments: str) -> None:
    """`positional` names the arguments; `out?` may be left out, and `rest` takes all after --."""
    options, wanted, own = Options(names), positional.split(), list(arguments)
    if "rest" in wanted:
        wanted.remove("rest")
        own = list(takewhile("--".__ne__, own))
        _answer(("rest+", word) for word in arguments[len(own) + 1 :])
    values = _read(script, options, own, len(wanted))
    if len(values) < (fewest := sum(not name.endswith("?") for name in wanted)):
        raise HsmError(f"expected {fewest} arguments; see --help")
    inherited = json.loads(os.environ["HSM_INHERITED"] or "{}")
    options.inherit(inherited)
    _answer_options(options, inherited)
    _answer(zip((name.rstrip("?") for name in wanted), values + [""] * len(wanted), strict=False))


def recipe(script: Path, name: str, *arguments: str) -> None:
    chosen = _recipe_named(name)()
    _read(script, chosen.options, list(arguments), 0)
    chosen.settle()
    _answer_options(chosen.options, chosen.found)
    _answer(chosen.found.items())
    _answer((f"{name}+", word) for name, words in chosen.lists.items() for word in words)
    _answer([("run", json.dumps([name, chosen.values, chosen.new_digests]))])


def folders(_script: Path, exp: str, option: str, listed: str) -> None:
    found = data_directories(option, listed)
    Experiment(Path(exp)).check_apart(found, [])
    _answer(("folders+", str(one)) for one in found)


def open_experiment(_script: Path, folder: str, owner: str, run: str) -> None:
    """Lock it, and for a recipe's `run`, say which stages are to be done."""
    exp = Experiment(Path(folder))
    lock(exp.lock, _LOCK_DESCRIPTOR, int(owner))
    exp.tidy()
    if run:
        exp.upgrade(json.loads(run)[2])
        stages = (plan := _plan_of(run)).stages_to_run()
        if stages and plan.values["ignored"]:
            log.warning("this run has no use for %s", plan.values["ignored"])
        keys = [one.key for one in stages]
        encoder = _recipe_named(json.loads(run)[0]).prepare(plan.values, keys)
        _answer([("planned", " ".join(keys)), ("encoder", encoder)])


def recorded(_script: Path, folder: str) -> None:
    """The settings with which a finished run was scored and reported."""
    exp = Experiment(Path(folder))
    names = "ref_tier", "report_speech", "exclude_speakers"
    _answer([*((name, exp.setting(name)) for name in names), *reference_of(exp).items()])


def borrow(_script: Path, folder: str, device: str) -> None:
    _answer([("borrowed", as_text(borrow_frames(Experiment(Path(folder)), device)))])


def advance(_script: Path, run: str, finished: str, following: str) -> None:
    """End one stage and begin the next. After the last comes the summary."""
    plan = _plan_of(run)
    if finished:
        plan.exp.finish(plan.stage(finished))
    if following:
        log.info("%s", plan.begin(following))
        return
    for path in plan.exp.skipped_lists():
        lines = path.read_text().splitlines()
        log.info(
            "left out, and listed in %s (%d):\n  %s",
            path,
            len(lines),
            "\n  ".join(lines[:_MOST_LISTED]),
        )
    clear_bar()
    _answer([("summary", _recipe_named(json.loads(run)[0]).summary(plan.exp, plan.values))])


def progress(_script: Path, title: str, done: str, total: str, seconds: str) -> None:
    if done == total:
        clear_bar()
    else:
        draw_bar(title, int(done) / int(total), float(seconds))


def launch(_script: Path, cmd: str, *arguments: str) -> None:
    program, *words = launcher_command(cmd, arguments)
    if program == "hsm-launch":
        logging.root.handlers.clear()
        tool_named("launch")(words)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which would be inherited
    os.execvp(program, [program, *words])


def _read(script: Path, options: Options, arguments: list[str], most: int) -> list[str]:
    if {"-h", "--help"} & set(arguments):
        comment = takewhile(lambda line: line.startswith("#"), script.read_text().splitlines()[1:])
        usage = "".join(f"{line[2:]}\n" for line in comment if "shellcheck" not in line)
        _answer([("help", f"{usage}\nOptions [and their defaults]:\n{options.help()}")])
        sys.exit()
    if len(values := options.read_arguments(arguments)) > most:
        raise HsmError(f'unexpected argument "{values[most]}"; see --help')
    return values


def _answer_options(options: Options, others: Mapping[str, str]) -> None:
    """And as `inherited`, all that the steps which the script calls inherit."""
    texts = options.texts()
    texts["nj"] = texts["nj"] or str(usable_cores())
    texts["cmd"] = texts["cmd"] or os.environ["cmd"]  # noqa: SIM112
    by_setting = {options.setting_names[name]: text for name, text in texts.items()}
    _answer([*texts.items(), ("inherited", json.dumps({**others, **by_setting}))])


def _answer(pairs: Iterable[tuple[str, str]]) -> None:
    sys.stdout.buffer.writelines(os.fsencode(f"{name}\0{value}\0") for name, value in pairs)


def _recipe_named(name: str) -> type[Recipe]:
    return resolve_name(_RECIPES[name])


def _plan_of(run: str) -> Plan:
    name, values, _ = json.loads(run)
    return Plan(Experiment(Path(values["exp"])), _recipe_named(name).stages(values), values)


def answer_for(words: Sequence[str]) -> None:
    """The caller's $cmd, its inherited settings and its name, then a verb and that's arguments."""
    os.environ["cmd"], os.environ["HSM_INHERITED"], caller, verb, *rest = words  # noqa: SIM112
    try:
        with speaking_as(Path(caller).name):
            globals()[verb](Path(caller), *rest)
    finally:
        del os.environ["HSM_INHERITED"]


if __name__ == "__main__":
    answer_for(sys.argv[1:])
