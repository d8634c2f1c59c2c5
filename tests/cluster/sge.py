"""Debian's Grid Engine, in a cell of its own.

Its daemons listen on every address, so they get a network namespace that has only loopback, and
its commands are wrapped to run there.
"""

import os
import re
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.daemons import daemon, output_of, require_root_and, wait_until
from tests.conftest import run

SHARE = Path("/usr/share/gridengine")
PROGRAMS = Path("/usr/lib/gridengine")
BOOTSTRAP = """admin_user none
default_domain none
ignore_fqdn true
spooling_method berkeleydb
spooling_lib libspoolb
spooling_params {root}/database
binary_path /usr/sbin
qmaster_spool_dir {root}/qmaster
security_mode none
listener_threads 2
worker_threads 2
scheduler_threads 1
"""


def edited(text, path, **settings):
    """Write one of Grid Engine's "name value" files, with some values changed."""
    text = text.replace("\\\n", "")
    for name, value in settings.items():
        text = re.sub(rf"(?m)^{name}\s.*$", f"{name} {value}", text)
    path.write_text(text)
    return path


def create_cell(root, environment):
    common = root / "default" / "common"
    for folder in (common, root / "database", root / "qmaster", root / "execd", root / "clients"):
        folder.mkdir(parents=True)
    (common / "bootstrap").write_text(BOOTSTRAP.format(root=root))
    (common / "act_qmaster").write_text("localhost\n")
    (common / "host_aliases").write_text(f"localhost {socket.gethostname()}\n")
    config = edited(
        (SHARE / "default-configuration").read_text(),
        root / "global",
        execd_spool_dir=root / "execd",
        mailer="/bin/true",
        login_shells="none",  # jobs are killed, and a profile may be holding a lock just then
        min_uid=0,
        min_gid=0,
        load_report_time="00:00:01",
        reporting_params="accounting=true reporting=false flush_time=00:00:01",
    )
    run(
        PROGRAMS / "spoolinit",
        "berkeleydb",
        "libspoolb",
        root / "database",
        "init",
        env=environment,
    )
    for kind, source in (
        ("configuration", config),
        ("complexes", SHARE / "util/resources/centry"),
        ("usersets", SHARE / "util/resources/usersets"),
        ("managers", "root"),
    ):
        run(PROGRAMS / "spooldefaults", kind, source, env=environment)


def add_queue(root, environment):
    def qconf(*arguments):
        return run("qconf", *arguments, env=environment).stdout

    qconf("-as", "localhost")
    often = {"schedule_interval": "0:0:1", "flush_submit_sec": 1, "flush_finish_sec": 1}
    qconf("-Msconf", edited(qconf("-ssconf"), root / "scheduler", **often))
    queue = {"qname": "all.q", "hostlist": "localhost", "slots": 4, "pe_list": "NONE"}
    qconf("-Aq", edited(qconf("-sq"), root / "queue", load_thresholds="NONE", **queue))


@pytest.fixture(scope="session")
def sge(tmp_path_factory):
    require_root_and("sge_qmaster", "sge_execd", "qsub", "unshare", "nsenter", "ip")
    root = tmp_path_factory.mktemp("sge")
    environment = os.environ | {
        "SGE_ROOT": str(root),
        "SGE_CELL": "default",
        "PATH": f"{root / 'clients'}:{os.environ['PATH']}",
    }
    create_cell(root, environment)
    foreground = environment | {"SGE_ND": "1"}
    with ExitStack() as daemons:
        start = "ip link set lo up && exec sge_qmaster"
        master = daemons.enter_context(
            daemon(root / "qmaster.log", foreground, "unshare", "--net", "sh", "-c", start)
        )
        enter = f"nsenter --target {master.pid} --net"
        for name in ("qsub", "qstat", "qdel", "qconf", "qacct"):
            wrapper = root / "clients" / name
            wrapper.write_text(f'#!/bin/sh\nexec {enter} {shutil.which(name)} "$@"\n')
            wrapper.chmod(0o755)
        network = Path(f"/proc/{master.pid}/ns/net")
        wait_until(lambda: network.readlink() != Path("/proc/self/ns/net").readlink(), "unshare")
        wait_until(lambda: output_of(environment, "qconf", "-sh"), "the master", 20)
        add_queue(root, environment)
        daemons.enter_context(daemon(root / "execd.log", foreground, *enter.split(), "sge_execd"))
        wait_until(lambda: "lx-" in output_of(environment, "qstat", "-f"), "the node", 20)
        yield environment
        output_of(environment, "qdel", "-u", "root")
        wait_until(lambda: not output_of(environment, "qstat"), "an empty queue")
