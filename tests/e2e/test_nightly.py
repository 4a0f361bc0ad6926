"""Nightly versions, locks, the workflow, and what a failure says of itself."""

import json

import pytest
from servers import free_port
from workshop import sha256

JUNE_2 = "1780380000"


def git(shop, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return shop.run("git", "-C", "project", *identity, *arguments).stdout.strip()


def commit(shop):
    git(shop, "init", "-qb", "main")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "change")
    return git(shop, "rev-parse", "HEAD")


def test_each_family_has_its_pattern(shop):
    shop.write("wheelsmith.toml", """project = { name = "frame", version = "2.13.0a0" }
        variant = [
          { name = "cuda", toolkit = "13.0", targets = ["9.0"], local_version = "cu130" },
          { name = "amd", toolkit = "7.14.0", targets = ["gfx950"], local_version = "gfx950" },
        ]
        env.BUILD_VERSION = "{{full_version}}"
        [[override]]
        when.family = "rocm"
        nightly = { version = "{{version}}", local_version = "rocm{{toolkit}}a{{date}}" }""")  # fmt: skip
    plan = shop.wheelsmith("plan", "--nightly", "--python=3.12", "--format=json", SOURCE_DATE_EPOCH=JUNE_2).stdout
    versions = ["2.13.0.dev20260602+cu130", "2.13.0a0+rocm7.14.0a20260602"]
    assert [(cell["version"], cell["env"]["BUILD_VERSION"]) for cell in json.loads(plan)["cells"]] == [
        (it, it) for it in versions
    ]


def test_a_lock_holds_on_another_day_and_machine(project, shop):
    project.recipe(source='git = "project"\nbranch = "main"')
    locked = commit(shop)
    shop.wheelsmith("lock", "--nightly", "--config-dir=configs", SOURCE_DATE_EPOCH=JUNE_2)
    project.write("answer.c", "int answer(void) { return 99; }")
    commit(shop)

    project.build("--lock=wheelsmith.lock")
    (wheel,) = project.wheels()
    assert (wheel.name.split("-")[1], project.answer()) == ("1.0.dev20260602", 41)
    assert (
        json.loads((shop.folder / f"{wheel}.manifest.json").read_text())["made_from"]["sources"][0]["commit"] == locked
    )
    project.build("--lock=wheelsmith.lock", "-w", "elsewhere", WHEELSMITH_CACHE=str(shop.folder / "another/cache"))
    assert sha256(shop.folder / "elsewhere" / wheel.name) == sha256(wheel)
    shop.wheelsmith("publish", wheel, "-r.", "--to=./staging", "--config-dir=configs")

    lock = json.loads((shop.folder / "wheelsmith.lock").read_text())
    lock["cells"]["cpu-cp312"]["tools"]["gcc"] = "9.9.9"
    shop.write("wheelsmith.lock", json.dumps(lock))
    assert "the lock has gcc 9.9.9" in project.cells("--lock=wheelsmith.lock", expect=2)[0]["error"]
    assert "does not have the cell" in project.build("--lock=wheelsmith.lock", "--python=3.13", expect=2).stderr


def test_a_lock_refuses_a_checkout_that_was_edited(project, shop):
    project.recipe("")
    commit(shop)
    shop.wheelsmith("lock", "--config-dir=configs")
    shop.wheelsmith("plan", "--lock=wheelsmith.lock")
    project.write("answer.c", "int answer(void) { return 99; }")
    assert "with the edits" in project.build("--lock=wheelsmith.lock", expect=2).stderr


def test_a_release_checks_its_tag_before_compiling(project, shop):
    commit(shop)
    git(shop, "tag", "v1.1")
    project.recipe(f'[build]\nsteps = ["touch {shop.folder}/started"]', source='git = "project"\ntag = "v1.1"')
    assert project.cells(expect=1)[0]["error"] == "the git tag is v1.1, but pyproject.toml says 1.0"
    assert not (shop.folder / "started").exists()
    assert "-1.0.dev2" in project.cells("--nightly")[0]["wheel"]


@pytest.mark.parametrize(
    ("settings", "cause", "retry"),
    [
        ("timeout = 1\nsteps = ['sleep 30']", "timeout", True),
        ("steps = ['kill -KILL $$']", "out_of_memory", False),
        (
            "steps = ['ulimit -v 60000; echo \"#include <regex>\" | /usr/bin/g++ -xc++ -c - -o /dev/null']",
            "out_of_memory",
            False,
        ),
        ("steps = ['echo \"a.c:1: error: cut short\"; cp answer.c /dev/full']", "disk_full", False),
        ("steps = ['false']", None, False),
    ],
)
def test_a_failure_of_the_machine_is_named(project, settings, cause, retry):
    project.recipe(f"[build]\n{settings}")
    (cell,) = project.cells(expect=1)
    assert (cell["cause"], cell["retry_can_help"]) == (cause, retry), cell["error"]


def test_memory_limits_the_jobs(project):
    project.recipe("[build]\nmemory_per_job = '9000GB'\nsteps = ['test $MAX_JOBS = 1']")
    assert "so 1 will run at a time" in project.build("--jobs=8").stderr


def test_a_shell_opens_the_failed_tree_and_the_build_goes_on_from_there(project, shop):
    project.write("answer.c", "int answer(void) { return BROKEN; }")
    project.recipe("[env]\nMARK = 'set'\n[build]\nsteps = ['mkdir only-once']")
    shell = ["shell", "--cell=cpu-cp312", "--config-dir=configs", "-c"]
    assert "no build tree yet" in shop.wheelsmith(*shell, "true", expect=2).stderr
    project.build(expect=1)
    shop.wheelsmith(*shell, "exit 7", expect=7)
    shop.wheelsmith(*shell, 'test $MARK = set && sed -i s/BROKEN/5/ answer.c && "$CC" -c answer.c && python -V')
    assert "open to edits" in project.build("--from=compile").stdout
    assert project.answer() == 5
    assert "BROKEN" in project.build(expect=1).stdout


def test_sccache_can_be_the_compile_cache(project, shop, outside_tools):
    (shop.folder / "bin/sccache").symlink_to(outside_tools / "sccache")
    shop.environment |= {"SCCACHE_SERVER_PORT": str(free_port()), "SCCACHE_DIR": str(shop.folder / "shared")}
    try:
        for _ in range(2):
            project.build("--from=compile", WHEELSMITH_COMPILER_CACHE="sccache")
        statistics = json.loads(shop.run("sccache", "--show-stats", "--stats-format=json").stdout)["stats"]
    finally:
        shop.run("sccache", "--stop-server", expect=None)
    assert sum(statistics["cache_hits"]["counts"].values()) >= 1
