"""`build --shard` and `--deadline`: a compile in parts gives the wheel of a compile in one piece."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from many_files import COUNT, on_a_new_machine, use_of, with_many_files, write_parts
from project import BACKEND, Project
from workshop import CACHE, MACHINE, TOOLS, sha256


def test_shards_fill_folders_that_can_be_merged(project, shop):
    with_many_files(project)
    on_a_new_machine(project)
    whole = sha256(project.wheels()[0])
    compiled = []
    for number in (1, 2, 3):
        cell = on_a_new_machine(project, f"--shard={number}/3", f"--shared-cache=part{number}")
        compiled.append(use_of(cell)[1])
        assert (cell["wheel"], cell["compile"]["left_to_other_shards"]) == (None, COUNT + 1 - compiled[-1])
        assert not list(Path(cell["log"]).parent.glob("**/*.whl"))
        assert not project.wheels()
        shutil.copytree(shop.folder / f"part{number}", shop.folder / "all", dirs_exist_ok=True)
    assert sorted(compiled) == [2, 2, 3]
    assert use_of(on_a_new_machine(project, WHEELSMITH_SHARED_CACHE="all")) == (COUNT + 1, 0)
    assert sha256(project.wheels()[0]) == whole


def test_a_shard_leaves_the_cells_own_tree_and_wheel_alone(project):
    with_many_files(project)
    project.build("--until=audit")
    summary = project.build("--shard=2/2", "--shared-cache=objects").stdout
    assert "Shard 2/2 of cpu-cp312 compiled 0 files, and left" in summary
    assert (project.stages_run("--until=audit"), project.answer()) == ([], 21)
    project.build("--from=compile", "--until=audit", "--shared-cache=objects")
    assert project.answer() == 21


def test_a_shard_may_have_nothing_to_compile(project):
    cells = [project.cells(f"--shard={number}/2", "--shared-cache=objects")[0] for number in (1, 2)]
    assert sorted(map(use_of, cells)) == [(0, 0), (0, 1)]
    project.write("backend.py", BACKEND.replace("subprocess.run(", "dict(command="))
    assert use_of(project.cells("--shard=1/2", "--shared-cache=objects")[0]) == (0, 0)


def test_only_the_shard_of_a_broken_file_fails(project):
    with_many_files(project)
    project.write("part3.c", "broken")
    options = [[f"--shard={number}/2", "--shared-cache=objects"] for number in (1, 2)]
    assert sorted(project.build(*each, expect=None).returncode for each in options) == [0, 1]


def test_a_build_that_loads_its_library_ends_there(project):
    with_many_files(project)
    load = "    subprocess.run([sys.executable, '-c', 'import tiny'], check=True)\n    python ="
    project.write("backend.py", (project.folder / "backend.py").read_text().replace("    python =", load))
    for number in (1, 2):
        assert "the plain build does the rest" in " ".join(
            project.build(f"--shard={number}/2", "--shared-cache=objects").stdout.split()
        )
    assert use_of(on_a_new_machine(project, "--shared-cache=objects")) == (COUNT + 1, 0)


# Each builds a generator from a static and a shared library, runs it, and probes the compiler.
BUILD_SYSTEMS = {
    "cmake": (
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.24)
project(tiny C)
include(CheckIncludeFile)
check_include_file(no_such_header.h HAS_IT)
if(HAS_IT)
  message(FATAL_ERROR "a probe got a placeholder")
endif()
add_library(first STATIC part0.c part1.c)
add_library(second SHARED part2.c)
add_executable(generate generate.c)
target_link_libraries(generate first second)
add_executable(never_run generate.c part0.c part1.c part2.c)
add_custom_command(OUTPUT number.h COMMAND generate > number.h DEPENDS generate)
add_library(answer SHARED answer.c part3.c part4.c part5.c number.h)
include_directories(second ${CMAKE_BINARY_DIR})
add_custom_command(TARGET answer POST_BUILD COMMAND strip libanswer.so)
""",
        "cmake -S . -B objects -G Ninja && ninja -C objects",
    ),
    "meson": (
        "meson.build",
        """project('tiny', 'c')
assert(not meson.get_compiler('c').compiles('broken'), 'a probe got a placeholder')
headers = include_directories('second')
first = static_library('first', 'part0.c', 'part1.c', include_directories: headers)
second = shared_library('second', 'part2.c', include_directories: headers)
generate = executable('generate', 'generate.c', link_with: [first, second])
number = custom_target(output: 'number.h', command: generate, capture: true)
shared_library('answer', 'answer.c', 'part3.c', 'part4.c', 'part5.c', number, include_directories: headers)
""",
        "meson setup objects && ninja -C objects",
    ),
}


@pytest.mark.parametrize("system", BUILD_SYSTEMS)
def test_a_program_that_the_build_runs_is_made_after_all(project, shop, system):
    name, text, command = BUILD_SYSTEMS[system]
    for tool in ("cmake", "ninja", "meson"):
        (shop.folder / "bin" / tool).symlink_to(TOOLS / tool)
    write_parts(project)
    project.write(name, text)
    parts = "int part0(void), part1(void), part2(void), part3(void), part4(void), part5(void);\n"
    project.write(
        "generate.c",
        f'#include <stdio.h>\n{parts}int main(void) {{ printf("#define N %d\\n", part0() + part1() + part2()); }}',
    )
    project.write(
        "answer.c", f'#include "number.h"\n{parts}int answer(void) {{ return N + part3() + part4() + part5(); }}'
    )
    build = f"    subprocess.run('{command} && cp objects/libanswer.so tiny', shell=True, check=True)\n    flags ="
    project.write("backend.py", BACKEND.replace("subprocess.run(", "dict(command=").replace("    flags =", build))
    shards = [on_a_new_machine(project, f"--shard={number}/2", "--shared-cache=objects") for number in (1, 2)]
    assert [cell["compile"]["needed_the_other_shards"] for cell in shards] == [False, False]
    assert all(cell["compile"]["left_to_other_shards"] >= 2 for cell in shards)
    assert (use_of(on_a_new_machine(project, "--shared-cache=objects"))[1], project.answer()) == (0, 21)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shard=1/2"], "needs a --shared-cache"),
        (["--shard=1/2", "--shared-cache=a", "--shared-cache-read-only"], "not read-only"),
        (["--shard=1/2", "--shared-cache=a", "--from=compile"], "takes no --from"),
        *[([f"--shard={text}", "--shared-cache=a"], "write it as K/N") for text in ("0/2", "3/2", "2", "1/x")],
        *[([f"--deadline={text}"], "give seconds") for text in ("0", "5x", "30m5h", "h", "1.5h", "5h30")],
        (["--shared-cache=ftp://127.0.0.1/a"], "and not ftp://"),
        (["--shared-cache=wheelsmith.toml"], "is not a folder"),
        (["--shared-cache=redis://127.0.0.1/zero"], "write it as redis://"),
        (["--shared-cache=redis://:sec/ret@127.0.0.1"], "%2F"),
    ],
)
def test_options_that_make_no_sense_are_refused(project, options, message):
    error = project.build(*options, expect=2).stderr
    assert message in error
    assert "ret@" not in error


def test_a_deadline_keeps_what_was_compiled_for_another_machine(project, shop):
    with_many_files(project)
    project.recipe("[env]\nAFTER_EACH = 'test ! -e part2.o -o -e ~/go || sleep 600'")
    start = time.monotonic()
    stopped = on_a_new_machine(project, "--deadline=8", "--shared-cache=objects", expect=75)
    assert time.monotonic() - start < 9
    assert (stopped["status"], stopped["retry_can_help"], use_of(stopped)) == ("stopped", True, (0, 3))
    shop.write("go", "")
    assert use_of(on_a_new_machine(project, "--deadline=1h30m", "--shared-cache=objects")) == (3, COUNT + 1 - 3)
    resumed = sha256(project.wheels()[0])
    on_a_new_machine(project)
    assert sha256(project.wheels()[0]) == resumed


def test_a_failure_counts_for_more_than_a_deadline(project):
    variants = "".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab")
    project.recipe("[build]\nsteps = ['test {{variant}} = b', 'sleep 600']\n" + variants)
    summary = project.build("--deadline=5", "--jobs=2", expect=1).stdout
    assert all(words in summary for words in ("compile failed", "stopped in compile", "The deadline has come"))


KERNELS = """cmake_minimum_required(VERSION 3.24)
project(kernels LANGUAGES CXX {language})
add_library(kernels SHARED one.cu two.cu)
set_source_files_properties(one.cu two.cu PROPERTIES LANGUAGE {language})
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
@pytest.mark.parametrize(("arch", "language"), [("sm_90", "CUDA"), ("gfx950", "HIP")])
def test_kernels_are_sharded_and_then_found_without_preprocessing(shop, arch, language):
    project = Project(shop)
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "PATH": f"{os.environ['PATH']}:{TOOLS}"}
    shop.write("configs/defaults.toml", 'matrix.python = ["3.12"]')
    project.write("CMakeLists.txt", KERNELS.format(language=language))
    for name in ("one", "two"):
        runtime = "#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\n"
        project.write(f"{name}.cu", f"{runtime}__global__ void {name}(int* x) {{ *x = 1; }}")
    project.recipe('[build]\nnetwork = false\nsteps = ["cmake -S . -B objects -G Ninja", "ninja -C objects"]')

    def kernels_compiled(ccache, *options):
        options = [f"--arch={arch}", "--until=compile", "--shared-cache=objects", *options]
        (cell,) = project.cells(*options, CCACHE_DIR=str(shop.folder / ccache))
        assert not cell["compile"]["needed_the_other_shards"]
        calls = [json.loads(file.read_text()) for file in Path(cell["log"]).parent.glob("compilers/calls/*.json")]
        return sorted(call["unit"] for call in calls if call["unit"].endswith(".cu") and call["cache_result"] != "hit")

    assert sorted(kernels_compiled(f"ccache{n}", f"--shard={n}/2") for n in (1, 2)) == [["one.cu"], ["two.cu"]]
    assert kernels_compiled("last") == []
    statistics = shop.run("ccache", "--dir=last", "--print-stats").stdout
    assert "direct_cache_hit\t3\n" in statistics
