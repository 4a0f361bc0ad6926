"""A recipe chooses its compiler, and the wheel gets that compiler's own runtime."""

import os
import zipfile
from pathlib import Path

import pytest
from project import Project
from workshop import CACHE, TOOLS

THREADS = """#include <omp.h>
int answer(void) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += 1;
  return threads + 10 * omp_get_level();
}
"""

CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.28)
project(tiny LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(OpenMP REQUIRED)
find_library(MATH m REQUIRED)
file(WRITE ${CMAKE_SOURCE_DIR}/tiny/found.txt "${CMAKE_CXX_COMPILER_ID} ${MATH}")
add_library(more SHARED more.cpp)
target_link_libraries(more OpenMP::OpenMP_CXX)
target_precompile_headers(more PRIVATE <vector>)
add_library(threads SHARED answer.c)
target_link_libraries(threads PRIVATE OpenMP::OpenMP_C)
file(WRITE ${CMAKE_BINARY_DIR}/main.c "int answer(void); int main(void) { return answer() != 3; }")
add_executable(program ${CMAKE_BINARY_DIR}/main.c)
target_link_libraries(program threads)
add_custom_command(TARGET program POST_BUILD COMMAND program)
install(TARGETS more DESTINATION ${CMAKE_SOURCE_DIR}/tiny)
"""


def bundled(project):
    with zipfile.ZipFile(project.wheels()[0]) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if name.startswith("tiny.libs/")}


@pytest.mark.toolchains
def test_clang_makes_a_portable_wheel_with_its_own_openmp(shop):
    project = Project(shop)
    shop.environment = os.environ | {"WHEELSMITH_CACHE": str(CACHE), "PATH": f"{shop.folder}/bin:{os.environ['PATH']}"}
    (shop.folder / "bin/cmake").symlink_to(TOOLS / "cmake")
    shop.write("configs/defaults.toml", 'matrix.python = ["3.12"]')
    project.write("answer.c", THREADS)
    project.write(
        "more.cpp", "#include <filesystem>\nauto size(const char* f) { return std::filesystem::file_size(f); }"
    )
    project.write("CMakeLists.txt", CMAKE_PROJECT)
    steps = '["c++ -v && cc -pthread -v", "cmake -S . -B objects -G Ninja && ninja -C objects install"]'
    project.recipe(f'[build]\ncompiler = "clang"\nsteps = {steps}\n[env]\nTINY_FLAGS = "-fopenmp"')
    (cell,) = project.cells()
    # Without this file, nothing that uses CMake's precompiled header would be cached.
    assert list(Path(cell["log"]).parent.glob("source/objects/**/*.pch.key"))
    compiler, libm = project.member("tiny/found.txt").decode().split()
    assert (cell["tools"][0]["name"], compiler, "/sysroot/" in libm) == ("clang", "Clang", True)
    assert ([name.startswith("tiny.libs/libomp") for name in bundled(project)], project.answer()) == ([True], 3)


def test_a_dependency_does_not_displace_the_compilers_libgomp(project, shop):
    shop.write("prefix/lib/keep", "")
    shop.library("prefix/lib/libgomp.so.1", 'const char* stray = "the wrong libgomp";')
    (shop.folder / "prefix/lib/libgomp.so").symlink_to("libgomp.so.1")
    project.write("answer.c", THREADS)
    project.recipe(
        '[env]\nTINY_FLAGS = "-fopenmp -L${OTHER}/lib -Wl,--disable-new-dtags,-rpath,${OTHER}/lib"\n'
        '[[dependency]]\nname = "other"\nversion = "*"\nprovider = "system"\nprefix = "prefix"\nvariable = "OTHER"'
    )
    project.build()
    (library,) = bundled(project).values()
    assert (b"the wrong libgomp" in library, project.answer()) == (False, 3)


@pytest.mark.parametrize("option", ["-lone", "-Wl,--no-as-needed,-lone", "@libraries.rsp"])
def test_a_build_that_names_no_folder_finds_a_dependency_after_its_own_files(project, shop, option):
    project.write("libraries.rsp", "-lone\n")
    shop.library("a prefix/lib/libone.so")
    shop.write("a prefix/include/one.h", "int one(void);")
    shop.write("a prefix/include/stdlib.h", "#error This would hide the compiler's own.")
    project.write("answer.c", "#include <stdlib.h>\n#include <one.h>\nint answer(void) { return one() + 1; }")
    project.recipe(
        f'[env]\nTINY_FLAGS = "-v {option}"\n[build]\nsteps = "cc -v -E -xc /dev/null 2>tiny/folders"\n'
        '[[dependency]]\nname = "one"\nversion = "*"\nprovider = "system"\nprefix = "a prefix"'
    )
    project.build()
    assert project.answer() == 2
    assert b"a prefix" not in project.member("tiny/folders")


@pytest.mark.parametrize("name", ["icc", "clang-", "gcc-x", "Clang"])
def test_an_unknown_compiler_is_refused_with_its_line(project, name):
    project.recipe(f'[build]\ncompiler = "{name}"')
    assert f"wheelsmith.toml:4: '{name}' is no compiler" in project.build(expect=2).stderr


def test_the_cells_own_folders_can_be_named_in_env(project):
    names = ["WHEELSMITH_SOURCE_DIR", "WHEELSMITH_CELL_DIR", "VIRTUAL_ENV", "TMPDIR", "CCACHE_DIR"]
    project.write("include/answer.h", "#define ANSWER 5")
    project.write("answer.c", "#include <answer.h>\nint answer(void) { return ANSWER; }")
    project.recipe(f'[env]\nTINY_FLAGS = "{" ".join(f"-I${{{name}}}/include" for name in names)}"')
    project.build()
    assert (project.answer(), project.cells()[0]["status"]) == (5, "unchanged")
