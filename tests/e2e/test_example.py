"""The main job: the example, through the real toolchains, judged by outsiders."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from publishing import gate
from workshop import MACHINE, REPOSITORY, TOOLS, last_run, manifest_of, sha256


def build(shop, *arguments, **variables):
    cells = json.loads(shop.wheelsmith("build", "--format=json", *arguments, **variables).stdout)["cells"]
    for cell in cells:
        cell["wheel"] = shop.folder / cell["wheel"]
        cell["manifest"] = manifest_of(cell["wheel"])
        assert int(re.search(r"manylinux_2_(\d+)", cell["wheel"].name)[1]) <= 28
    return cells


def unpacked(shop, wheel):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(shop.folder / "unpacked")
    return shop.folder / "unpacked"


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
def test_gfx950(builder):
    cells = build(builder, "-r", "example", "--arch=gfx950", "--python=3.12,3.14t")
    assert [re.match(r"\d+ passed", cell["tests"]) is not None for cell in cells] == [True, True]
    result = last_run(cells[1]["wheel"])["report"]
    assert [check["outcome"] for check in result["checks"] if not check.get("needs_gpu")] == ["passed"] * 10
    for check in result["checks"][-2:]:
        assert check["id"].startswith("mock GPU gfx950")
        assert all(kernel in check["message"] for kernel in ("tiled_matmul", "elementwise", "block_sums"))
    site = builder.install(cells[0]["wheel"])
    script = "import ember; print(ember.gpu_runtime(), ember.gpu_targets(), open('/proc/self/maps').read())"
    output = builder.run(sys.executable, "-c", script, PYTHONPATH=str(site)).stdout
    assert output.startswith("hip ['gfx950']")
    assert f"{site}/ember.libs/libamdhip64.so" in output

    builder.run("objcopy", "-O", "binary", "--only-section=.hip_fatbin", site / "ember/lib/libember.so", "bundle")
    bundler = [TOOLS / "clang-offload-bundler", "--type=o", "--input=bundle"]
    (target,) = [entry for entry in builder.run(*bundler, "--list").stdout.split() if entry.endswith("gfx950")]
    builder.run(*bundler, "--unbundle", f"--targets={target}", "--output=code")
    assert all(kernel in builder.run("readelf", "-Ws", "code").stdout for kernel in ("block_sums", "tiled_matmul"))

    assert builder.audit(cells[0]["wheel"])["waived"] == []
    if cells[0]["manifest"]["stand_in_rocm"]:
        assert "not AMD's build" in cells[0]["warnings"][0]
        assert cells[0]["manifest"]["warnings"] == cells[0]["warnings"]
    assert "gpu/code-missing" in builder.checks(cells[0]["wheel"], "--arch=gfx942")
    shutil.rmtree(builder.folder)  # Half a gigabyte.


@pytest.mark.toolchains
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_a_project_that_builds_on_another(builder, machine):
    cells = [f"--arch=cuda-{machine}", "--python=3.12"]
    build(builder, "-r", "example", *cells)
    (cell,) = build(builder, "-r", "example-vision", "--with=wheelhouse", *cells)
    assert (cell["tests"], cell["manifest"]["bundled"]) == ("1 passed", [])
    site = unpacked(builder, cell["wheel"])
    metadata = next(site.glob("*.dist-info/METADATA")).read_text()
    assert re.findall("Requires-Dist: (.*)", metadata) == ["ember==0.1.0+cu130"]
    (module,) = site.glob("ember_vision/*.so")
    assert builder.dynamic(module, "RPATH") + builder.dynamic(module, "RUNPATH") == ["$ORIGIN/../ember/lib"]
    sent = gate(builder, "wheelhouse", "--to=./index", "--allow-no-gpu", "--allow-partial")["wheels"]
    assert [wheel["file"].split("-")[0] for wheel in sent] == ["ember", "ember_vision"]
    other = builder.wheelsmith("build", "-r", "example-vision", "--with=wheelhouse", "--cell=cpu-cp312", expect=2)
    assert "no wheel of ember for cpu-cp312" in other.stdout


@pytest.mark.toolchains
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_cuda(builder, machine):
    (cell,) = build(builder, "-r", "example", f"--arch=cuda-{machine}", "--python=3.12")
    result = last_run(cell["wheel"])["report"]
    assert result["imported"] == ["ember", "ember._core"]
    assert (result.get("emulator") is None) == (machine == MACHINE)
    site = unpacked(builder, cell["wheel"])
    assert (site / f"ember/_core.cpython-312-{machine}-linux-gnu.so").is_file()
    assert (site / "ember.libs/libcudart.so.13").is_file()

    listing = builder.run(TOOLS / "cuobjdump", "--list-elf", site / "ember/lib/libember.so").stdout
    assert set(re.findall(r"sm_\d+", listing)) == set(cell["manifest"]["cell"]["targets"])
    assert set(builder.audit(cell["wheel"])["wheels"][0]["gpu_targets"]) == {
        *re.findall(r"sm_\d+", listing),
        "compute_120",
    }


@pytest.mark.toolchains
@pytest.mark.skipif(MACHINE != "x86_64", reason="ROCm is for x86_64")
def test_builds_in_two_folders_give_the_same_bytes(builder):
    def build_in(folder):
        recipe = builder.write(f"{folder}/wheelsmith.toml", "extends = 'example'")
        options = ["--arch=gfx950,cuda-x86_64", "--python=3.12", "--until=audit", "-w", f"{folder}/out"]
        return build(builder, "-r", recipe, *options, CCACHE_DISABLE="1")

    for one, other in zip(build_in("here"), build_in("far/away"), strict=True):
        assert one["log"] != other["log"]
        assert sha256(one["wheel"]) == sha256(other["wheel"])
    shutil.rmtree(builder.folder)


@pytest.mark.toolchains
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_a_setuptools_project_in_cxx_needs_no_recipe(builder, machine):
    builder.write("pyproject.toml", '[project]\nname = "plain"\nversion = "1"\nrequires-python = ">=3.10"\n')
    builder.write("setup.py", "from setuptools import *\nsetup(ext_modules=[Extension('plain', ['plain.cpp'])])")
    builder.write("plain.cpp", """#include <Python.h>\n#include <iostream>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "plain"};
PyMODINIT_FUNC PyInit_plain() { std::cout << 42 << std::endl; return PyModuleDef_Init(&module); }""")  # fmt: skip
    builder.write("variants/variants.toml", f'[[variant]]\nname = "cpu"\nmachine = "{machine}"')
    (cell,) = build(builder, "--python=3.12", "--config-dir=variants")
    assert "import plain\n42\n" in Path(cell["log"]).read_text()
    (module,) = unpacked(builder, cell["wheel"]).glob(f"plain.cpython-312-{machine}-linux-gnu.so")
    assert builder.dynamic(module, "RPATH") + builder.dynamic(module, "RUNPATH") == []


@pytest.mark.toolchains
def test_cmakes_own_cuda_support_works_in_a_cross_build(builder):
    builder.write(
        "pyproject.toml",
        """[build-system]\nrequires = ["scikit-build-core"]\nbuild-backend = "scikit_build_core.build"
[project]\nname = "native"\nversion = "1"\nrequires-python = ">=3.10"\n""",
    )
    builder.write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.24)\nproject(native LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)\nset(CMAKE_CUDA_ARCHITECTURES native)\nadd_library(kernel SHARED kernel.cu)
target_link_libraries(kernel CUDA::cudart CUDA::cuda_driver)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT Python_SOABI STREQUAL "cpython-312-aarch64-linux-gnu")\nmessage(FATAL_ERROR "ABI ${Python_SOABI}")\nendif()
if(TARGET CUDA::cublas)\nmessage(FATAL_ERROR "it found the host's cuBLAS")\nendif()
install(TARGETS kernel DESTINATION native)""",
    )
    builder.write("kernel.cu", "__global__ void set(int* x) { *x = 1; }\nvoid launch(int* x) { set<<<1, 1>>>(x); }")
    builder.write("native/__init__.py", "import ctypes\nctypes.CDLL(__path__[0] + '/libkernel.so')")
    builder.write("wheelsmith.toml", 'build.toolkit_packages = ["cuda-driver-dev"]\ntest.driver_stub = true')
    (cell,) = build(builder, "--arch=cuda-aarch64", "--python=3.12")
    assert "sm_110" in cell["manifest"]["audit"]["wheels"][0]["gpu_targets"]


def test_the_kernels_give_the_right_numbers_on_simulated_threads(shop):
    ember = REPOSITORY / "examples/ember"
    simulator = Path(__file__).with_name("simulate_kernels.cpp")
    shop.run(
        "g++", "-std=c++20", "-O1", "-pthread", f"-I{ember}/include", f"-I{ember}/core", simulator, "-o", "simulate"
    )
    assert shop.run("./simulate").stdout == "elementwise ok\nblock_sums ok\ntiled_matmul ok\n"
