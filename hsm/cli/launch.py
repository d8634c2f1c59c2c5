import signal
from dataclasses import replace
from typing import Any

import click

from hsm.cli.base import InputFile, command
lazy from hsm.jobs.batch import MAX_JOBS, Batch, Resources, is_job_range, parse_megabytes
lazy from hsm.jobs.cluster import ClusterRun
lazy from hsm.jobs.local import run_locally
lazy from hsm.jobs.site import Site


@command(example="hsm-launch --mem 2G JOB=1:4 exp/log/echo.JOB.log echo job JOB")
@click.option(
    "--scheduler",
    type=click.Choice(["local", "slurm", "sge"]),
    help="Where the jobs run.  [default: the one that --config names, or local]",
)
@click.option("--config", type=InputFile, help="Site options, such as conf/slurm.toml.")
@click.option("--mem", default="0", help="Memory of one job, such as 500M or 2G.")
@click.option(
    "--minutes", type=click.IntRange(1), help="Time limit of one job.  [default: the config's]"
)
@click.option("--num-threads", type=click.IntRange(1), default=1, help="Threads of one job.")
@click.option("--gpu", type=click.IntRange(0), default=0, help="GPUs of one job.")
@click.option("--max-jobs-run", type=click.IntRange(1), multiple=True, help="Most jobs at once.")
@click.argument("words", metavar="[JOB=1:N] LOG COMMAND...", nargs=-1, required=True)
def launch(words: tuple[str, ...], **options: Any) -> None:
    """Run numbered jobs, here or on a cluster, and wait for them.

    As with Kaldi's run.pl, JOB in LOG and COMMAND becomes the job's number, and bash reads
    COMMAND after the words that contain spaces have been quoted.
    """
    job_range = None
    if is_job_range(words[0]):
        job_range, words = words[0], words[1:]
        if words and words[0].startswith("-"):  # Kaldi takes options after the range too.
            options = launch.make_context(launch.name, list(words), default_map=options).params
            words = options.pop("words")
    if len(words) < 2:
        raise click.UsageError("Expected a log file and a command.")
    batch = Batch.parse(job_range, words[0], words[1:])
    resources = Resources(
        megabytes=parse_megabytes(options["mem"]),
        threads=options["num_threads"],
        gpus=options["gpu"],
        max_running=min(options["max_jobs_run"], default=MAX_JOBS),
    )
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))

    site = (
        Site.load(options["config"], batch.step) if options["config"] else Site(scheduler="local")
    )
    resources = replace(resources, minutes=options["minutes"] or site.minutes)
    site = replace(site, scheduler=options["scheduler"] or site.scheduler)
    if site.scheduler == "local":
        run_locally(batch, resources, site.prefix)
    else:
        ClusterRun(batch, resources, site).run()


# Whatever follows LOG belongs to the command, options included.
launch.context_settings["allow_interspersed_args"] = False
