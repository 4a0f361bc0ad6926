"""How many compilers run at once, under a real memory limit; and where a build says that its time went."""

import json
import os
from pathlib import Path

import pytest
from servers import wait_until
from workshop import BINARY

# gcc runs this in place of each of its programs, and it holds memory for two seconds before cc1 starts.
HUNGRY = """import os, sys, time
if sys.argv[2].endswith("cc1") and "-E" not in sys.argv:
    ballast = b"x" * (int(sys.argv[1]) << 20)
    time.sleep(2)
os.execvp(sys.argv[2], sys.argv[2:])
"""


@pytest.fixture
def cgroup():
    """A group of 700 MiB within this process's own, and a command that runs its arguments there."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    own = Path("/sys/fs/cgroup" + ("/memory" + groups["memory"] if "memory" in groups else groups[""]))
    group = own / f"wheelsmith-test-{os.getpid()}"
    try:
        group.mkdir()
    except OSError as error:
        pytest.skip(f"this user cannot make a cgroup: {error}")
    try:
        limits = [file for file in (group / "memory.max", group / "memory.limit_in_bytes") if file.exists()]
        if not limits:
            pytest.skip("this cgroup does not hand on the memory controller")
        limits[0].write_text(str(700 << 20))
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


def with_hungry_files(project, megabytes, text=""):
    """The project starts all of their compilers at once."""
    project.write("hungry.py", HUNGRY)
    rules = f"all: {' '.join(f'{name}.o' for name in megabytes)}\n"
    for name, amount in megabytes.items():
        project.write(f"{name}.c", f"int {name};{text}\n")
        rules += f"{name}.o:\n\tcc -wrapper python3,hungry.py,{amount} -MD -c {name}.c\n"
    project.write("Makefile", rules)
    project.recipe("[build]\nmemory_per_job = '10MB'\nsteps = ['make -j64']")


def spans_of(cell):
    events = json.loads(Path(cell["compile"]["trace"]).read_text())["traceEvents"]
    return {event["name"]: (event["ts"], event["ts"] + event["dur"]) for event in events}


def overlap(one, other):
    return one[0] < other[1] and other[0] < one[1]


def test_a_killed_compiler_runs_again_and_its_peak_is_remembered(project, shop, cgroup):
    def build():
        arguments = project.arguments("--until=compile", "--jobs=4", "--format=json")
        return json.loads(shop.run(*cgroup, BINARY, *arguments).stdout)["cells"][0]

    files = {"large": 400, "as_large": 400, "small": 1, "as_small": 1}
    with_hungry_files(project, files)
    first = build()
    assert set() < set(first["compile"]["run_again_alone"]) <= {"large.c", "as_large.c"}
    assert "was compiled again, alone" in first["warnings"][0]
    peaks = {each["file"]: each["peak_memory"] >> 20 for each in first["compile"]["costliest_files"]}
    assert 400 <= peaks["large.c"] < 500
    assert peaks["small.c"] < 100

    with_hungry_files(project, files, "int changed;")
    second = build()
    spans = spans_of(second)
    assert (second["compile"]["run_again_alone"], overlap(spans["large.c"], spans["as_large.c"])) == ([], False)
    assert any(overlap(spans["small.c"], spans[other]) for other in ("large.c", "as_large.c", "as_small.c"))


def test_jobs_holds_whatever_the_project_passes(project):
    with_hungry_files(project, {"one": 1, "two": 1})
    spans = spans_of(project.cells("--until=compile", "--jobs=1")[0])
    assert not overlap(spans["one.c"], spans["two.c"])
