"""A compile that was stopped goes on in its tree, if nothing has changed."""

import json
import signal
import subprocess
import time

import pytest
from project import BACKEND
from workshop import BINARY

# Like make, it keeps a file that is newer than its source. The second one is half written when the build stops.
TWO_FILES = """import os, pathlib, time
def generate():
    if os.environ.get("LEAVES_A_LOCK"):
        os.mkdir("lock")
    for name in "early", "late":
        file = pathlib.Path("tiny", name)
        if file.exists() and file.stat().st_mtime >= os.stat("answer.c").st_mtime:
            continue
        with open(os.environ["HOME"] + "/generated", "a") as record:
            print(name, file=record)
        file.write_text("half")
        while name == "late" and not os.path.exists(os.environ["HOME"] + "/go"):
            pathlib.Path(os.environ["HOME"], "waiting").touch()
            time.sleep(0.05)
        file.write_text("whole")
        if name == "early":
            os.utime(file, (time.time() - 30,) * 2)
"""


def stop_a_build(project, how=signal.SIGTERM, more="", first="true"):
    shop = project.shop
    project.write("backend.py", TWO_FILES + BACKEND.replace("    flags =", "    generate()\n    flags ="))
    steps = [first, "touch -d 2020-01-01 answer.c", "echo step >> ~/generated"]
    project.recipe(f"[build]\nsteps = {json.dumps(steps)}\n{more}")
    with subprocess.Popen([BINARY, *project.arguments()], cwd=shop.folder, env=shop.environment) as build:
        deadline = time.monotonic() + 60
        while not (shop.folder / "waiting").exists():
            assert time.monotonic() < deadline
            assert build.poll() is None
            time.sleep(0.02)
        if how:
            build.send_signal(how)
    time.sleep(0.3)
    shop.write("go", "")
    (tree,) = shop.folder.glob("cache/work/*/cpu-cp312/source")
    return tree


def work_done(project):
    return (project.shop.folder / "generated").read_text().split()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_only_the_unfinished_work_is_done_again(project, how):
    stop_a_build(project, how)
    (cell,) = project.cells()
    assert work_done(project) == ["step", "early", "late", "late"]
    assert (project.member("tiny/late"), cell["warnings"]) == (b"whole", [])
    manifest = json.loads(project.wheels()[0].with_suffix(".whl.manifest.json").read_text())
    assert not manifest["made_from"].get("edited_in_a_shell")
    assert [cell["status"] for cell in project.cells()] == ["unchanged"]


def test_a_compile_that_timed_out_goes_on(project):
    stop_a_build(project, how=None, more="timeout = 3")
    project.build()
    assert work_done(project) == ["step", "early", "late", "late"]


def test_changed_sources_start_from_an_empty_tree(project):
    stop_a_build(project)
    project.write("answer.c", "int answer(void) { return 7; }")
    project.build()
    assert (work_done(project).count("step"), project.answer()) == (2, 7)


def test_what_the_stopped_compile_read_and_linked_still_counts(project, shop):
    header = shop.write("include/early.h", "int early(void) { return 1; }")
    link = "cc -shared -fPIC -x c - -o tiny/libearly.so"
    stop_a_build(project, first=f"echo '#include <early.h>' | CPATH=~/include {link}")
    project.build("--until=compile")
    assert work_done(project).count("step") == 1
    header.write_text("int early(void) { return 2; }")
    assert project.stages_run("--until=compile") == ["compile"]


def test_a_header_that_changed_since_the_stop_starts_an_empty_tree(project, shop):
    header = shop.write("early.h", "")
    stop_a_build(project, first="cc -E ~/early.h")
    header.write_text("int early;")
    project.build("--until=compile")
    assert work_done(project).count("step") == 2


def test_an_edit_in_the_tree_does_not_reach_the_wheel(project):
    tree = stop_a_build(project)
    (tree / "answer.c").write_text("int answer(void) { return 7; }")
    project.build()
    assert project.answer() == 41


def test_a_build_that_fails_in_the_old_tree_gets_a_new_one(project):
    stop_a_build(project, more='[env]\nLEAVES_A_LOCK = "1"')
    assert "starts from the sources" in project.build().stderr
    assert project.answer() == 41
