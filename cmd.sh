# shellcheck shell=bash
# What runs the parallel steps, unless run.sh is given --cmd. See docs/cluster.md.
export cmd=hsm-launch

# export cmd="hsm-launch --max-jobs-run 4"          # this machine, four jobs at a time
# export cmd="hsm-launch --config conf/slurm.toml"  # Slurm
# export cmd="hsm-launch --config conf/sge.toml"    # Grid Engine
# export cmd="slurm.pl --config conf/slurm.conf"    # Kaldi's run.pl, slurm.pl or queue.pl
