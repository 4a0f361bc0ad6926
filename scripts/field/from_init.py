"""Builds published projects as a new user would: `init NAME==VERSION`, a few added lines, and no network."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from inputs import run

QSIM_LINES = """
env.CMAKE_ARGS = "-DCMAKE_MODULE_PATH=${ROCM_PATH}/lib/cmake/hip"
build.steps = "sed -i /PythonLibs/d pybind_interface/hip/CMakeLists.txt"  # CMake has dropped that module.

[[extra_source]]
debian = "pybind11_2.13.6.orig.tar.gz"
sha256 = "e08cb87f4773da97fa7b5f035de8763abc656d87d5773e62f6da0587d1f0ec20"
into = "fetch-content/pybind11"
"""
GBGPU_LINES = """
repair.requires = ["numpy"]

[[dependency]]
name = "gsl"
version = "*"
provider = "conda-forge"
"""
LLAMA_LINES = """
audit.waiver = [{ check = "gpu/data-missing", reason = "the stand-in's rocBLAS lacks gfx950" }, \
{ check = "gpu/vendor-code-missing", reason = "the stand-in's rocBLAS lacks gfx950" }]
test.env.PYTEST_ADDOPTS = "--ignore-glob=*test_llama.py"  # That file downloads models.
"""
FOR_TORCH = ["--arch=sm_90", "--against=torch=2.11"]
# These cannot be built as they are. Each must stop within a minute, and say this.
STOPS = {
    "gbgpu==1.1.3": 'name = "gsl"',
    "sphericart==2.0.4": 'into = "fetch-content/gpulite"',
    "nimpa==2.6.3": "no code for sm_90 anywhere in the wheel, though the sources have kernels in niftypet/",
}


@dataclass
class Project:
    sdist: str
    selection: list[str]
    # These go at the end of the recipe, and so into its last override.
    added: str = ""


PROJECTS = {
    "pyvkfft": Project("pyvkfft==2025.1.1", ["--arch=sm_90"]),
    "torch-memory-saver": Project(
        "torch-memory-saver==0.0.10",
        ["--arch=gfx950"],
        'test.import_requires = ["numpy", "torch==2.11.*"]\n'
        "# These two files import modules that are not in the sdist.\n"
        'test.env.PYTEST_ADDOPTS = "--ignore-glob=*test_merge_cuda_wheels.py --ignore-glob=*test_examples.py"\n',
    ),
    "openequivariance": Project(
        "openequivariance-extjax==0.7.0", ["--arch=gfx950", "--against=jax=0.11.0"], 'env.LDFLAGS = "-lamdhip64"\n'
    ),
    "openequivariance-arm": Project(
        "openequivariance-extjax==0.7.0", ["--variant=cu130-aarch64-sm_90", "--against=jax=0.11.0"]
    ),
    "cuvec": Project("cuvec==6.0.1", ["--arch=sm_90"]),
    "pyscamp": Project("pyscamp==4.0.3", ["--arch=sm_90"]),
    "diso": Project("diso==0.1.4", FOR_TORCH),
    "torch-linear-assignment": Project("torch_linear_assignment==0.1.0", FOR_TORCH),
    "spatial-correlation-sampler": Project("spatial_correlation_sampler==0.5.0", FOR_TORCH),
    "gbgpu": Project("gbgpu==1.1.3", ["--arch=sm_90"], GBGPU_LINES),
    "qsimcirq": Project("qsimcirq==0.22.0", ["--arch=gfx950"], QSIM_LINES),
    "llama-cpp-python": Project("llama-cpp-python==0.3.38", ["--arch=gfx950"], LLAMA_LINES),
}


def build_from_init(name: str, binary: Path, scratch: Path) -> None:
    project, folder = PROJECTS[name], scratch / name
    folder.mkdir(exist_ok=True)
    recipe = folder / "wheelsmith.toml"
    recipe.unlink(missing_ok=True)
    run(binary, "init", project.sdist, cwd=folder)
    recipe.write_text(recipe.read_text() + project.added)
    options = [*project.selection, "--python=3.12", "--no-network", "--format=json"]
    (cell,) = json.loads(run(binary, "build", *options, cwd=folder))["cells"]
    wheel = folder / cell["wheel"]
    print(f"{wheel.name}: {cell['status']}, {wheel.stat().st_size / 1e6:.1f} MB; tests: {cell['tests']}")


def stop_from_init(sdist: str, binary: Path, scratch: Path) -> None:
    (folder := scratch / sdist).mkdir()
    run(binary, "init", sdist, cwd=folder)
    build = [str(binary), "build", "--python=3.12", "--arch=sm_90", "--no-network"]
    done = subprocess.run(build, cwd=folder, capture_output=True, text=True, timeout=60)
    assert (done.returncode, STOPS[sdist] in done.stdout) == (1, True), done.stdout + done.stderr
    print(f"{sdist}: it stops, and says {STOPS[sdist]}")


def from_init(binary: Path, folder: Path, scratch: Path) -> None:
    for sdist in STOPS:
        stop_from_init(sdist, binary, scratch)
    for name in PROJECTS:
        build_from_init(name, binary, scratch)
