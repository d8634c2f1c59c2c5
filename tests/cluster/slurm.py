"""Slurm on 127.0.0.1, without accounting."""

import os
import socket
import subprocess

import pytest

from tests.cluster.daemons import daemon, output_of, require_root_and, wait_until

MAX_ARRAY_TASKS = 4
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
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
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000
PartitionName=shared Nodes=node Default=YES PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    require_root_and("slurmctld", "slurmd", "sbatch")
    folder = tmp_path_factory.mktemp("slurm")
    config = folder / "slurm.conf"
    config.write_text(
        CONFIG.format(
            host=socket.gethostname().partition(".")[0],
            ports=free_ports(),
            folder=folder,
            max_array_size=MAX_ARRAY_TASKS + 1,
        )
    )
    environment = os.environ | {"SLURM_CONF": str(config)}
    with (
        daemon(folder / "slurmctld.log", environment, "slurmctld", "-D"),
        daemon(folder / "slurmd.log", environment, "slurmd", "-D", "-N", "node"),
    ):
        wait_until(lambda: "idle\n" in output_of(environment, "sinfo", "-ho", "%t"), "the node")
        yield environment
        subprocess.run(["scancel", "--user=root"], env=environment, check=True)
        wait_until(lambda: not output_of(environment, "squeue", "-h"), "an empty queue")
