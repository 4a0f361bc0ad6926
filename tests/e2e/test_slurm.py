"""`build --executor slurm`, on a real Slurm of one node that listens only on loopback."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from many_files import COUNT, use_of, with_many_files
from servers import free_port, serving, wait_until
from workshop import BINARY

pytestmark = pytest.mark.skipif(not shutil.which("slurmctld") or os.getuid() != 0, reason="needs Slurm, and root")

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=builders Nodes={host} State=UP
"""


@pytest.fixture(scope="module")
def cluster():
    if not subprocess.getoutput(f"getent ahostsv4 {socket.gethostname()}").startswith("127."):
        pytest.skip("Slurm listens at the address of the host's name, and that is not loopback")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports, host = [free_port(), free_port()], socket.gethostname().split(".")[0]
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        files = [
            f"--{name}={folder}/{file}"
            for name, file in [("socket", "munge"), ("key-file", "key"), ("pid-file", "p"), ("seed-file", "s")]
        ]
        munge = stack.enter_context(
            subprocess.Popen(["munged", "--foreground", "--force", *files], stderr=subprocess.DEVNULL)
        )
        stack.callback(munge.kill)
        wait_until((folder / "munge").exists)
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        )
        variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        for daemon, port in zip(["slurmctld", "slurmd"], ports, strict=True):
            stack.enter_context(serving([daemon, "-D"], port, folder / f"{daemon}.log", **variables))
        yield variables


def recipe(project, steps, more=""):
    text = '[slurm]\npartition = "builders"\ncpus = 1\nmemory = "1GB"\ntime = "10"\n' + more
    for name, step in steps.items():
        text += f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n'
        text += f"[[override]]\nwhen.variant = \"{name}\"\nbuild.steps = ['{step}']\n"
    project.recipe(text)


def test_only_what_failed_is_submitted_again(project, shop, cluster):
    shop.environment |= cluster | {"SQUEUE_PARTITION": "another", "SQUEUE_USERS": "nobody"}
    mended = shop.folder / "mended"
    cancel = f"export SLURM_CONF={cluster['SLURM_CONF']}; scancel $(squeue -hro %i | grep _2$); sleep 60"
    recipe(project, {"good": "true", "bad": f"test -e {mended}", "cut": f"test -e {mended} || {{ {cancel}; }}"})
    good, bad, cut = project.cells("--executor=slurm", expect=2)
    assert (good["status"], bad["status"], bad["stage"], cut["cause"], cut["retry_can_help"]) == (
        "built",
        "failed",
        "compile",
        "cancelled",
        True,
    )
    assert "cut-cp312: compile" in Path(cut["log"]).read_text()
    job = shop.run("scontrol", "show", "job", "-o").stdout
    assert all(word in job for word in ("Partition=builders", "TimeLimit=00:10:00", "MinMemoryNode=954M"))

    mended.touch()
    done = project.build("--executor=slurm")
    assert "submitted 2 cells" in done.stderr
    assert len(project.wheels()) == 3
    assert "submitted" not in project.build("--executor=slurm").stderr


def test_a_cell_is_sharded_over_jobs(project, shop, cluster):
    shop.environment |= cluster
    with_many_files(project)
    recipe(project, {"one": "true"}, "shards = 2\n")
    done = project.build("--executor=slurm", "--format=json")
    assert all(f"submitted {what} as" in done.stderr for what in ("2 shards", "1 cell"))
    assert (use_of(json.loads(done.stdout)["cells"][0]), project.answer()) == ((COUNT + 1, 0), 21)
    assert "submitted" not in project.build("--executor=slurm").stderr


def test_a_changed_dependency_is_submitted_and_a_lost_wheel_is_not(project, shop, cluster):
    shop.environment |= cluster
    dependency = '[[dependency]]\nname = "f"\nversion = "*"\nprovider = "system"\nprefix = "prefix"\nvariable = "F"\n'
    recipe(project, {"one": "cp $F/include/f.h tiny"}, dependency)
    for content in ("old", "newer"):
        shop.write("prefix/include/f.h", content)
        project.build("--executor=slurm")
    project.wheels()[0].unlink()
    assert "submitted" not in project.build("--executor=slurm").stderr
    assert project.member("tiny/f.h") == b"newer"


# --clusters needs Slurm's database. These stand for its commands on a login node that has another default cluster.
ON_ANOTHER_CLUSTER = """#!/bin/bash
name=${0##*/} options=()
for word; do [[ $word == --clusters=far ]] && is_far=1 || options+=("$word"); done
[[ $is_far ]] || { echo "slurm_load_jobs error: Invalid job id specified" >&2; exit 1; }
[[ $name == squeue ]] && echo "CLUSTER: far"
[[ $name == sbatch ]] && echo "$(/usr/bin/sbatch "${options[@]}");far" && exit
exec "/usr/bin/$name" "${options[@]}"
"""


def on_another_cluster(project):
    for name in ("sbatch", "squeue", "scancel"):
        project.shop.write(f"bin/{name}", ON_ANOTHER_CLUSTER).chmod(0o755)
    return 'options = ["--clusters=far"]\n'


def test_jobs_on_another_cluster_are_followed(project, shop, cluster):
    shop.environment |= cluster
    recipe(project, {"late": "sleep 1"}, on_another_cluster(project))
    assert "is completed" in project.build("--executor=slurm").stderr


@pytest.mark.parametrize("is_far", [False, True])
def test_ctrl_c_cancels_the_jobs(project, shop, cluster, is_far):
    shop.environment |= cluster | {"SCANCEL_PARTITION": "another"}
    more = on_another_cluster(project) if is_far else ""
    recipe(project, {"slow": f"touch {shop.folder}/started; sleep 300"}, more)
    with subprocess.Popen(
        [BINARY, *project.arguments("--executor=slurm")], cwd=shop.folder, env=shop.environment
    ) as build:
        wait_until((shop.folder / "started").exists)
        build.send_signal(signal.SIGINT)
    assert build.returncode == 130
    wait_until(lambda: shop.run("/usr/bin/squeue", "--noheader").stdout == "", seconds=40)


@pytest.mark.slow
def test_a_job_that_runs_out_of_time(project, shop, cluster):
    shop.environment |= cluster
    project.recipe('[slurm]\npartition = "builders"\ntime = "1"\n[build]\nsteps = ["sleep 300"]')
    (cell,) = project.cells("--executor=slurm", expect=2)
    assert (cell["cause"], "DUE TO TIME LIMIT" in cell["error"]) == ("timeout", True)
