"""Kinds of project that must build and be tested with no workaround in the recipe."""

import json

import pytest
from project import PYPROJECT
from workshop import MACHINE, RAW

NO_GPU = 'raise RuntimeError("Found no NVIDIA driver on your system")'
MESON = """project('tiny', 'cpp', 'cuda', version: '0.3.0')
import('python').find_installation(pure: false).extension_module(
  'tiny', 'tiny.cu', dependencies: dependency('cuda', modules: ['cudart']), install: true)
configure_file(output: 'tiny_config.h', configuration: {'FOLDER': meson.project_build_root()},
  install_dir: import('python').find_installation(pure: false).get_install_dir())
"""
MODULE = """#include <Python.h>
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", nullptr, -1};
PyMODINIT_FUNC PyInit_tiny() { return PyModule_Create(&module); }
"""
DYNAMIC = PYPROJECT.replace('version = "1.0"', 'dynamic = ["version"]')


@pytest.mark.toolchains
def test_meson_finds_cuda_and_compiles_for_the_cells_targets(builder):
    backend = '[build-system]\nrequires = ["meson-python"]\nbuild-backend = "mesonpy"\n'
    builder.write("pyproject.toml", backend + DYNAMIC[DYNAMIC.index("[project]") :])
    builder.write("meson.build", MESON)
    builder.write("tiny.cu", MODULE)
    builder.wheelsmith("build", "--arch=sm_80+sm_90", "--python=3.12")
    assert builder.audit("wheelhouse")["wheels"][0]["gpu_targets"] == ["sm_80", "sm_90"]
    (wheel,) = builder.folder.glob("wheelhouse/*.whl")
    first = wheel.read_bytes()
    builder.wheelsmith("build", "--arch=sm_80+sm_90", "--python=3.12", "--from=compile", "--until=audit")
    assert wheel.read_bytes() == first


def test_a_nightly_of_a_version_that_only_the_backend_knows(project):
    project.write("pyproject.toml", DYNAMIC)
    project.build("--nightly", SOURCE_DATE_EPOCH="1780358400")
    assert project.wheels()[0].name.startswith("tiny-1.0.dev20260602-")


def test_a_wheel_that_holds_only_a_program(bench, shop):
    def wheel_of(*libraries):
        program = shop.compile("tool", "int main(void) { return 1; }", "-Wl,--no-as-needed", *libraries)
        return shop.wheel(
            {"pkg/__init__.py": None, "pkg-1.0.data/scripts/tool": program}, tag=f"py3-none-linux_{MACHINE}"
        )

    bench.wheel = wheel_of()
    assert "the loader links tool" in bench.run().stdout
    bench.wheel = wheel_of(shop.library("libabsent.so"))
    assert "libabsent.so: cannot open" in bench.run(expect=1).stdout


def test_a_module_in_the_form_of_python_3_15_is_imported(bench, shop):
    module = shop.library("new.so", "void* PyModExport_new(void) { return 0; }")
    bench.wheel = shop.wheel({"pkg/new.so": module}, tag=RAW)
    assert "PyInit_new" in bench.run(expect=1).stdout


def test_a_test_file_comes_with_its_package(bench, shop):
    for name, text in {
        "__init__": "",
        "util": "A = 1",
        "test_a": "from .util import A\ndef test_a(): assert A",
    }.items():
        shop.write(f"tests/{name}.py", text)
    shop.write("tests/test_b.py", "def test_b(): assert False")
    assert [test["id"] for test in bench.test("--tests=tests/test_a.py")["tests"]] == ["test_a.py::test_a"]


def test_extras_are_installed_for_the_tests(bench, shop):
    plots = shop.wheel(name="plots", tag="py3-none-any")
    fields = {
        "Provides-Extra": ["all", "draw"],
        "Requires-Dist": ["pkg[draw]; extra == 'all'", "plots; extra == 'draw'"],
    }
    bench.wheel = shop.wheel(tag=RAW, fields=fields)
    bench.options = []
    recipe = f'indexes.find_links = "{plots.parent}"\nindexes.main = "{plots.parent}"\n'
    recipe += 'test.smoke = [{ name = "plots", python = "import plots" }]\n'
    bench.run("-r", bench.recipe(recipe + 'test.extras = ["all"]'))
    assert "the extras of" in bench.run("-r", bench.recipe(recipe + 'test.extras = ["none"]'), expect=2).stderr


@pytest.mark.parametrize(
    ("file", "suite"), [("test_a.py", NO_GPU), ("test_a.py", f"def test_a(): {NO_GPU}"), ("conftest.py", NO_GPU)]
)
def test_a_suite_that_needs_a_gpu_throughout_is_left_for_a_machine_with_one(project, runner_wheels, file, suite):
    shop = project.shop
    project.write(f"tests/{file}", suite)
    project.recipe('[test]\nsuite = "tests"')
    assert "all of it needs a GPU" in project.build("--offline", "--sources", runner_wheels).stdout
    options = ["wheelhouse", "-r.", "--config-dir=configs"]
    gate = shop.wheelsmith("publish", *options, "--to=./index", "--format=json", expect=1)
    assert json.loads(gate.stdout)["refusal_kinds"] == ["no_gpu"]


@pytest.mark.parametrize(
    ("file", "text", "variant"),
    [
        ("test_a.py", f"def test_a(): {NO_GPU}\ndef test_b(): assert 1 == 2", ""),
        ("conftest.py", "import sys; print('Found no NVIDIA driver', file=sys.stderr)\nfrom tiny import lost", ""),
        ("test_a.py", f"def test_a(): {NO_GPU}", '[[variant]]\nname = "cpu"\nlocal_version = "cpu"'),
    ],
)
def test_another_failure_in_such_a_suite_still_fails_the_build(project, runner_wheels, file, text, variant):
    project.write(f"tests/{file}", text)
    project.recipe(f'[test]\nsuite = "tests"\n{variant}')
    project.build("--offline", "--sources", runner_wheels, expect=1)
    assert project.wheels() == []


def test_a_passed_variable_reaches_the_build_only_if_it_is_set(project):
    project.write("answer.c", "int answer(void) { return ANSWER; }")
    project.recipe('[build]\npass_env = ["TINY_FLAGS"]\n[env]\nTINY_FLAGS = "-DANSWER=1"')
    project.build("--until=audit")
    assert project.answer() == 1
    project.build("--until=audit", TINY_FLAGS="-DANSWER=2")
    assert project.answer() == 2
