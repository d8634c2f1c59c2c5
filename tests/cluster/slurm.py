"""Slurm without accounting: one node on 127.0.0.1, or two in network namespaces."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.cluster.daemons import daemon, output_of, require_root_and, wait_until
from tests.conftest import require

MAX_ARRAY_TASKS = 4
CONFIG = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
{binding}
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=2000
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
KillWait=2
MaxArraySize={max_array_size}
{nodes}
PartitionName=shared Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextmanager
def running(folder, nodes, cpus):
    """`nodes` has each one's address, and the words that enter its network; the head first."""
    require_root_and("slurmctld", "slurmd", "sbatch")
    config, (address, enter) = folder / "slurm.conf", next(iter(nodes.values()))
    lines = (
        f"NodeName={name} NodeAddr={one[0]} CPUs={cpus} RealMemory=64000"
        for name, one in nodes.items()
    )
    config.write_text(
        CONFIG.format(
            host=socket.gethostname().partition(".")[0],
            address=address,
            # Outside a namespace of their own, the daemons must listen on loopback only.
            binding="" if enter else "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
            ports=free_ports(),
            folder=folder,
            max_array_size=MAX_ARRAY_TASKS + 1,
            nodes="\n".join(lines),
        )
    )
    environment = os.environ | {"SLURM_CONF": str(config)}
    with ExitStack() as daemons:
        daemons.enter_context(
            daemon(folder / "slurmctld.log", environment, *enter, "slurmctld", "-D")
        )
        for name, (_, own) in nodes.items():
            (folder / name).mkdir()
            daemons.enter_context(
                daemon(folder / f"{name}.log", environment, *own, "slurmd", "-D", "-N", name)
            )
        idle = f"idle {len(nodes)}\n"
        wait_until(
            lambda: idle in output_of(environment, *enter, "sinfo", "-ho", "%t %D"), "the nodes"
        )
        yield environment
        subprocess.run([*enter, "scancel", "--user=root"], env=environment, check=True)
        wait_until(lambda: not output_of(environment, *enter, "squeue", "-h"), "an empty queue")


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    with running(tmp_path_factory.mktemp("slurm"), {"node": ("127.0.0.1", ())}, 4) as environment:
        yield environment


@pytest.fixture
def two_nodes(tmp_path_factory):
    """The environment, and the words that run a command on the head. A node has one core."""
    require_root_and("ip")
    spaces = [f"hsm{os.getpid()}{side}" for side in "ab"]

    def ip(words):
        return subprocess.run(["ip", *words.split()]).returncode == 0

    with ExitStack() as cleaning:
        for space in spaces:
            require(ip(f"netns add {space}"), "the right to make network namespaces")
            cleaning.callback(ip, f"netns delete {space}")
        assert ip(f"link add wire netns {spaces[0]} type veth peer wire netns {spaces[1]}")
        nodes = {}
        for number, space in enumerate(spaces, 1):
            for words in (
                f"address add 10.0.0.{number}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                assert ip(f"-n {space} {words}")
            nodes[f"node{number}"] = f"10.0.0.{number}", ("nsenter", f"--net=/run/netns/{space}")
        with running(tmp_path_factory.mktemp("slurm"), nodes, 1) as environment:
            yield environment, nodes["node1"][1]
