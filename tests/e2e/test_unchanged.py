"""A build says "unchanged" only when nothing that it reads has changed."""

import json
import os
import subprocess
import time

import pytest
from workshop import BINARY


def compiles(project, **options):
    return "compile" in project.stages_run("--until=compile", **options)


def rewrite_in_place(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("spelling", ['"{{recipe_dir}}/my tools/a.sh"', '"{{ recipe_dir }}"/my*/a.sh', "'FILE'"])
def test_a_script_that_a_step_names(project, spelling):
    script = project.shop.write("recipes/my tools/a.sh", "true 1")
    step = json.dumps("sh " + spelling.replace("FILE", str(script)))
    project.shop.write("recipes/base.toml", f"build.steps = [{step}]")
    project.shop.write("wheelsmith.toml", 'extends = "recipes/base.toml"\nsource.path = "project"')
    assert (compiles(project), compiles(project)) == (True, False)
    rewrite_in_place(script, "true 2")
    assert compiles(project)


def test_a_file_that_changes_during_the_compile_and_one_that_only_grows(project):
    source, log = project.shop.write("input", "1"), project.shop.write("log", "")
    steps = ["cp $INPUT tiny/made", "echo 2 >$INPUT", f"echo ran >>{log}"]
    project.recipe(f'[env]\nINPUT = "${{HOME}}/{source.name}"\n[build]\nsteps = {json.dumps(steps)}')
    assert [compiles(project) for _ in range(3)] == [True, True, False]


def test_a_system_dependency_and_pips_index(project):
    header = project.shop.write("prefix/include/f.h", "1")
    project.recipe('[[dependency]]\nname = "f"\nversion = "1"\nprovider = "system"\nprefix = "prefix"')
    assert compiles(project)
    header.touch()
    assert not compiles(project)
    rewrite_in_place(header, "2")
    assert compiles(project)
    assert compiles(project, PIP_INDEX_URL="http://me:first@127.0.0.1:1/")
    assert not compiles(project, PIP_INDEX_URL="http://me:second@127.0.0.1:1/")


def test_a_new_data_file_and_a_smoke_checks_script(project):
    project.shop.write("data/one", "")
    script = project.shop.write("check.sh", "exit 0")
    data = f'[[repair.data]]\nfrom = "{project.shop.folder}/data"\ninto = "tiny/data"\n'
    project.recipe(data + '[[test.smoke]]\nname = "a"\nrun = "sh {{recipe_dir}}/check.sh"')
    project.build()
    project.shop.write("data/two", "2")
    project.build()
    assert project.member("tiny/data/two") == b"2"
    rewrite_in_place(script, "exit 1")
    assert project.cells(expect=1)[0]["stage"] == "test"


def test_a_damaged_wrapper_or_environment_is_made_again(project):
    project.build("--until=compile")
    for pattern in ("toolchains/*/bin/cc", "environments/*/pyvenv.cfg"):
        (damaged,) = project.shop.folder.glob(f"cache/{pattern}")
        whole = damaged.read_text()
        damaged.write_text("exit 1")
        project.build("--from=compile", "--until=compile")
        assert damaged.read_text() == whole


def test_an_edit_during_a_run_reaches_none_of_its_wheels(project):
    variants = "".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab")
    project.recipe(f'{variants}[build]\nsteps = ["echo edited >{project.folder}/tiny/note"]')
    project.write("tiny/note", "as it was")
    project.build("--jobs=1", "--until=audit")
    project.wheels()[0].unlink()
    assert project.member("tiny/note") == b"as it was"


def test_only_output_is_left_out_of_the_sources(project):
    project.write("tiny/build_tools/bdist.py", "kept")
    project.write("tiny/build_tools/lib.linux-x86_64-3/data", "")
    (project.shop.folder / "link").symlink_to("project")
    project.build("--until=audit", "-w", "link/out")
    project.shop.wheelsmith("publish", "link/out", "--to=link/index", "--allow-untested")
    project.shop.wheelsmith("test", "link/out", "--no-oldest-glibc", "--junit=project/results.xml")
    project.write("stale/lib.linux-x86_64-cpython-312/old.so", "")
    with (project.folder / "build.log").open("w") as log:
        log.write(str(time.time()))
        log.flush()
        command = [BINARY, *project.arguments("--until=audit")]
        subprocess.run(command, cwd=project.shop.folder, env=project.shop.environment, stderr=log, check=True)
    assert ": compile" not in (project.folder / "build.log").read_text()
    assert project.member("tiny/build_tools/bdist.py") == b"kept"


def test_the_copy_of_a_checkout_is_as_clean_as_the_original(project):
    step = "git describe --tags --dirty >tiny/version"
    project.write("wheelsmith.toml", f'build.steps = ["{step}"]\nsource.exclude = ["docs"]')
    project.write("docs/a/b.md", "")
    (project.folder / "NOTICE").symlink_to(project.shop.write("outside", ""))
    project.write("fixture/pyvenv.cfg", "")
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m one", "tag v1.0"):
        project.shop.run("git", *command.split(), cwd=project.folder)
    for version, edit in ((b"v1.0\n", ""), (b"v1.0-dirty\n", "\n# An edit.")):
        project.write("wheelsmith.toml", (project.folder / "wheelsmith.toml").read_text() + edit)
        project.build("-r", "project", "--until=audit")
        assert project.member("tiny/version") == version
    project.write("tiny/new", "")
    project.build("-r", "project", "--until=compile")
    project.shop.run("git", "add", "tiny/new", cwd=project.folder)
    assert project.stages_run("-r", "project", "--until=compile") == ["compile"]


@pytest.mark.parametrize("character", ":;$")
def test_a_character_that_build_tools_take_for_syntax(project, character):
    odd = project.shop.folder / f"a{character}b"
    assert f"has a '{character}'" in project.build(expect=2, WHEELSMITH_CACHE=str(odd)).stderr
    project.build("-w", odd)
    project.shop.wheelsmith("test", odd, "--no-oldest-glibc")


def test_the_summary_says_why_a_stage_ran_again(project):
    def reasons(*options, **variables):
        return project.cells(*options, **variables)[0]["ran_again"]

    assert reasons() == {}
    project.recipe('[env]\nTINY_FLAGS = "-DSECRET=${TOKEN}"\n[audit]\nstrict = true\n[test]\nreruns = 1')
    why = reasons(TOKEN="hunter2")
    assert (why["compile"], why["audit"]) == ("a change in $TINY_FLAGS", "a change in strict")
    assert why["test"].endswith("reruns")
    assert not any("hunter2" in path.read_text() for path in project.shop.folder.glob("cache/work/*/*/*.journal"))
    project.write("answer.c", "int answer(void) { return 7; }")
    summary = project.build("--until=repair", TOKEN="hunter2").stdout
    assert "compile of cpu-cp312: a change in the sources\n  repair of cpu-cp312: a change in the wheel" in summary
    next(project.shop.folder.glob("cache/work/*/*/repaired/*.whl")).unlink()
    assert reasons("--until=repair", TOKEN="hunter2") == {"repair": "its output is gone or has changed"}


def test_settings_that_only_limit_a_compile_do_not_repeat_it(project):
    assert compiles(project)
    project.recipe('[build]\ntimeout = 500\nmemory_per_job = "1GB"')
    assert not compiles(project)


def test_a_variable_that_the_tests_take_from_the_shell(project):
    check = """python = "import os; assert os.environ['MODE'] == 'good'"\n"""
    project.recipe('[test]\nenv.MODE = "${OUTER}"\n[[test.smoke]]\nname = "mode"\n' + check)
    project.build(OUTER="good")
    assert project.stages_run(OUTER="good") == []
    assert project.cells(OUTER="bad", expect=1)[0]["ran_again"] == {"test": "a change in $OUTER"}
