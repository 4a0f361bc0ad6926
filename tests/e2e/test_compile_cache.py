"""A cached object is the one that the compiler would have made."""

import os
import shutil

import pytest
from project import BACKEND, FILES, PYPROJECT, Project
from stand_in_torch import add_to_index
from workshop import CACHE, MACHINE, TOOLS, sha256

KERNEL = """#include <scale.h>
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900 || defined(__gfx950__)
#define FACTOR FOR_THE_SECOND_GPU
#else
#define FACTOR 1
#endif
namespace { __global__ void scale(int* x) { *x *= FACTOR; } }
extern "C" void launch(int* x) { scale<<<1, 1>>>(x); }
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
extern "C" int on_the_host() { return FOR_THE_HOST; }
#endif
"""

# Like torch's, it compiles in a folder that names the Python, with Python's headers and a package's in reach.
COMPILE_KERNEL = """import os, subprocess, sys, sysconfig, headers
def compile_kernel():
    folder = os.path.abspath("build/temp.cpython-%d%d" % sys.version_info[:2])
    os.makedirs(folder)
    includes = ["-I" + sysconfig.get_path("include"), "-isystem", headers.__path__[0]]
    command = [*os.environ["COMPILER"].split(), "-g", "-c", os.path.abspath("kernel.cu"), *includes]
    subprocess.run([*command, "-o", folder + "/kernel.o"], cwd=folder, check=True)
    os.rename(folder + "/kernel.o", "../kernel.o")
"""

FAMILIES = {
    "nvcc": (["sm_80", "sm_90"], "nvcc"),
    "hipcc": (["gfx942", "gfx950"], "hipcc -include hip/hip_runtime.h"),
}


def offer_headers(shop, version, header):
    wheel = shop.wheel({"headers/scale.h": header}, name="headers", version=version, tag="py3-none-any")
    add_to_index(shop.folder / "packages", wheel)
    shop.write("project/pyproject.toml", PYPROJECT.replace("[]", f'["headers=={version}"]'))


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_are_shared_between_pythons_and_never_stale(shop, family):
    project = Project(shop)
    targets, compiler = FAMILIES[family]
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "CCACHE_DIR": str(shop.folder / "ccache")}
    shop.write("configs/defaults.toml", "")
    project.write("kernel.cu", KERNEL)
    project.write("backend.py", COMPILE_KERNEL + BACKEND.replace("    flags =", "    compile_kernel()\n    flags ="))
    variant = f'[[variant]]\nname = "gpu"\ntargets = {targets}\n'
    project.recipe(f'{variant}[indexes]\nmain = "packages"\n[env]\nCOMPILER = "{compiler}"')

    def build(python, **variables):
        options = ["--from=compile", "--until=compile", f"--python={python}"]
        cells = project.cells(*options, **variables)
        objects = [sha256((shop.folder / cell["log"]).with_name("kernel.o")) for cell in cells]
        return objects, [cell["compile_cache"]["misses"] for cell in cells]

    offer_headers(shop, "1", "#define FOR_THE_SECOND_GPU 2\n#define FOR_THE_HOST 3\n")
    (first, second), misses = build("3.12,3.14t")
    assert (first, misses) == (second, [2, 0])
    shutil.rmtree(shop.folder / "ccache")
    assert build("3.14t") == ([first], [2])

    seen = {first}
    for version, (gpu, host) in {"2": (5, 3), "3": (5, 7)}.items():
        offer_headers(shop, version, f"#define FOR_THE_SECOND_GPU {gpu}\n#define FOR_THE_HOST {host}\n")
        (changed,), misses = build("3.12")
        assert (changed in seen, misses) == (False, [1])
        seen.add(changed)

    options = {
        "nvcc": 'NVCC_APPEND_FLAGS = "-Xptxas -O0"',
        "hipcc": 'CCC_OVERRIDE_OPTIONS = "+-fno-omit-frame-pointer"',
    }[family]
    project.recipe(f'{variant}[indexes]\nmain = "packages"\n[env]\nCOMPILER = "{compiler}"\n{options}')
    assert build("3.12")[0] != [changed]


def test_a_new_header_that_is_found_first_is_noticed(project):
    project.write("second/answer.h", "#define ANSWER 1")
    project.write("first/unrelated.h", "")
    project.write("answer.c", "#include <answer.h>\nint answer(void) { return ANSWER; }")
    project.recipe('[env]\nTINY_FLAGS = "-Ifirst -Isecond"')
    project.build("--until=audit")
    project.write("first/answer.h", "#define ANSWER 2")
    project.build("--until=audit")
    assert project.answer() == 2


def test_a_wheel_is_the_same_from_a_cold_and_a_warm_cache(project, shop):
    variants = "".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab")
    project.recipe(f'{variants}[env]\nTINY_FLAGS = "-g -Wl,--build-id"')
    project.write("answer.c", FILES["answer.c"] + "const char* where(void) { return __FILE__; }")
    summary = project.build("--until=audit", "--jobs=1").stdout
    assert ("0 of 1 object" in summary, "1 of 1 object" in summary) == (True, True)
    warm = sha256(project.wheels()[1])
    shutil.rmtree(shop.folder / "cache")
    (cell,) = project.cells("--until=audit", "--cell=b-cp312")
    assert (cell["compile_cache"], sha256(project.wheels()[1])) == ({"hits": 0, "misses": 1, "uncached": {}}, warm)
    assert set(cell["stage_seconds"]) == {"setup", "compile", "repair", "audit"}


TWO_VARIANTS = "".join(f'[[variant]]\nname = "{name}"\nlocal_version = "{name}"\n' for name in "ab")


def compile_again(project, *options, **variables):
    cells = project.cells("--from=compile", "--until=audit", "--jobs=1", *options, **variables)
    return [cell["compile_cache"] for cell in cells]


def test_an_absolute_path_in_file_is_no_miss(project):
    project.write("where.h", "const char* where(void) { return __FILE__; }")
    step = r"""printf '#include "%s/where.h"\n' "$PWD" >> answer.c"""
    project.recipe(f"[build]\nsteps = ['''{step}''']\n{TWO_VARIANTS}")
    assert [use["hits"] for use in compile_again(project)] == [0, 1]
    assert b"source/where.h" in project.member("tiny/libanswer.so")
    assert str(project.shop.folder).encode() not in project.member("tiny/libanswer.so")


@pytest.mark.parametrize(
    ("compiler", "suffix", "flags"),
    [
        ("g++", "gch", "-Winvalid-pch -include common.h"),
        ("g++", "gch", "-fpch-preprocess -include common.h"),
        ("clang++", "pch", "-Xclang -include-pch -Xclang common.h.pch -Xclang -include -Xclang common.h"),
        ("clang++", "pch", "-include-pch common.h.pch"),
    ],
)
def test_what_uses_a_precompiled_header_is_cached_and_never_stale(project, compiler, suffix, flags):
    project.write("answer.c", "int answer(void) { return ANSWER; }")
    step = f"cc -fPIC -x c-header -c common.h -o common.h.{suffix}"
    project.recipe(f'[build]\nsteps = ["{step}"]\n[env]\nTINY_FLAGS = "{flags}"\n{TWO_VARIANTS}')
    for answer in (1, 2):
        project.write("common.h", f"#ifndef COMMON\n#define COMMON\nenum {{ ANSWER = {answer} }};\n#endif\n")
        uses = compile_again(project, CXX=compiler, CCACHE_DIR=str(project.shop.folder / "ccache"))
        assert [(use["hits"], use["misses"]) for use in uses] == [(0, 1), (1, 0)]
        assert [sum(use["uncached"].values()) for use in uses] == [1, 1]
        assert project.answer() == answer
    # Each cell has another precompiled file, and its hit needs no preprocessing all the same.
    counters = project.shop.run(TOOLS / "ccache", "--print-stats", CCACHE_DIR=str(project.shop.folder / "ccache"))
    assert "\ndirect_cache_hit\t2\n" in counters.stdout


def test_the_macros_of_clangs_precompiled_header_count(project):
    project.write("answer.c", "int answer(void) { return ANSWER; }")
    project.write("common.h", "#ifdef BIG\n#define ANSWER 2\n#else\n#define ANSWER 1\n#endif\n")
    for macro, answer, hits in [("", 1, 0), ("-DBIG", 2, 0), ("", 1, 1), ("-DBIG", 2, 1)]:
        step = f"cc -fPIC {macro} -x c-header -c common.h -o common.h.pch"
        project.recipe(f'[build]\nsteps = ["{step}"]\n[env]\nTINY_FLAGS = "-include-pch common.h.pch"')
        (use,) = compile_again(project, CXX="clang++")
        assert (project.answer(), use["hits"]) == (answer, hits)


def test_the_summary_counts_what_could_not_be_cached(project):
    project.recipe('[build]\nsteps = ["cc -shared -fPIC answer.c -o unused.so"]')
    summary = project.build("--until=compile").stdout
    assert "0 of 2 objects" in summary
    assert "Could not be cached\n  cpu-cp312: 1 compile (compiled and linked)" in summary


CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.24)
project(kernel LANGUAGES CXX {language})
add_library(kernel OBJECT kernel.cu host.cpp)
set_source_files_properties(kernel.cu PROPERTIES LANGUAGE {language})
"""


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
@pytest.mark.parametrize(("arch", "language"), [("sm_90", "CUDA"), ("gfx950", "HIP")])
def test_the_objects_are_found_in_a_copy_of_the_cache_at_another_path(shop, arch, language):
    project = Project(shop)
    shop.environment = os.environ | {"CCACHE_DIR": str(shop.folder / "ccache"), "PATH": f"{os.environ['PATH']}:{TOOLS}"}
    shop.write("configs/defaults.toml", 'matrix.python = ["3.12"]')
    project.write("CMakeLists.txt", CMAKE_PROJECT.format(language=language))
    runtime = "#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\n"
    project.write("kernel.cu", runtime + "__global__ void fill(int* x) { *x = 1; }")
    project.write(
        "host.cpp", "#define _GLIBCXX_ASSERTIONS\n#include <vector>\nint at(std::vector<int>& v) { return v[0]; }"
    )
    # The probes of the configure step are taken out of the count.
    steps = ["cmake -S . -B objects -G Ninja", "rm ../compilers/calls/*", "ninja -C objects"]
    project.recipe(f"[build]\nsteps = {steps}")

    def build(cache):
        (cell,) = project.cells(f"--arch={arch}", "--from=compile", "--until=compile", WHEELSMITH_CACHE=str(cache))
        return cell["compile_cache"]

    assert build(CACHE)["misses"] == 3
    # Hard links give every tool a new path and a new change time, without copying gigabytes.
    copy = CACHE.with_name(f"copy-of-the-cache-{language}")
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    try:
        parts = [CACHE / part for part in ("conda", "debian", "downloads") if (CACHE / part).exists()]
        shop.run("cp", "-al", *parts, copy)
        assert build(copy) == {"hits": 3, "misses": 0, "uncached": {}}
    finally:
        shutil.rmtree(copy)
