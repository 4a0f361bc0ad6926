"""Builds a CMake project against each component of the stand-in ROCm, and then against PyTorch's set of them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import tomllib
from inputs import run


@dataclass
class Use:
    """How a project uses a component. `code` is an expression that is true if the call worked, and needs no GPU."""

    target: str
    code: str
    header: str = "{name}/{name}.h"
    package: str = "{name}"


USES = {
    "hipblas": Use("roc::hipblas", "hipblasStatusToString(HIPBLAS_STATUS_SUCCESS)"),
    "hipblaslt": Use("roc::hipblaslt", "!hipblasLtMatmulPreferenceCreate(at<hipblasLtMatmulPreference_t>())"),
    "hipcub": Use("hip::hipcub", "hipcub::Sum()(1, 2) == 3", header="hipcub/hipcub.hpp"),
    "hipfft": Use("hip::hipfft", "!hipfftGetVersion(at<int>())"),
    "hipify": Use("", "!hipRuntimeGetVersion(at<int>())", header="hip/hip_runtime.h", package=""),
    "hiprand": Use("hip::hiprand", "!hiprandGetVersion(at<int>())"),
    "hipsolver": Use("roc::hipsolver", "hipsolverDestroy(nullptr)"),
    "hipsparse": Use("roc::hipsparse", "!hipsparseCreateMatDescr(at<hipsparseMatDescr_t>())"),
    "hipsparselt": Use("roc::hipsparselt", "!hipsparseLtGetProperty(HIP_LIBRARY_MAJOR_VERSION, at<int>())"),
    "miopen": Use("MIOpen", "!miopenGetVersion(at<size_t>(), at<size_t>(), at<size_t>())"),
    "rccl": Use("roc::rccl", "!ncclGetVersion(at<int>())"),
    "rocblas": Use("roc::rocblas", "!rocblas_get_version_string_size(at<size_t>())"),
    "rocfft": Use("roc::rocfft", "!rocfft_get_version_string(*at<char[99]>(), 99)"),
    "rocm-core": Use("rocm-core", "ROCM_VERSION_MAJOR >= 7", header="rocm-core/rocm_version.h"),
    "rocm-smi": Use(
        "rocm_smi64", "!rsmi_version_get(at<rsmi_version_t>())", header="rocm_smi/rocm_smi.h", package="rocm_smi"
    ),
    "rocprim": Use("roc::rocprim_hip", "rocprim::plus<int>()(1, 2) == 3", header="rocprim/rocprim.hpp"),
    "rocrand": Use("roc::rocrand", "!rocrand_get_version(at<int>())"),
    "rocsolver": Use("roc::rocsolver", "!rocsolver_get_version_string_size(at<size_t>())"),
    "rocsparse": Use("roc::rocsparse", "!rocsparse_create_mat_descr(at<rocsparse_mat_descr>())"),
    "rocthrust": Use("roc::rocthrust", "thrust::plus<int>()(1, 2) == 3", header="thrust/functional.h"),
    "roctx": Use("roctx64", "roctx_version_major()", header="roctracer/roctx.h", package=""),
}
PYTORCH = [
    "rocm-core", "rocrand", "hiprand", "rocblas", "hipblas", "hipblaslt", "hipfft", "hipsparse", "hipsolver",
    "rocprim", "hipcub", "rocthrust", "roctx", "rocm-smi", "miopen",
]  # fmt: skip

PYPROJECT = """[build-system]
requires = ["scikit-build-core>=0.11,<2", "cmake", "ninja"]
build-backend = "scikit_build_core.build"
[project]
name = "user"
version = "1.0"
requires-python = ">=3.10"
"""
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(user CXX HIP)
find_package(OpenMP REQUIRED)
{packages}
add_library(user SHARED user.hip)
target_link_directories(user PRIVATE $ENV{{ROCM_PATH}}/lib)
target_link_libraries(user PRIVATE -Wl,--no-as-needed {targets})
install(TARGETS user DESTINATION user)
add_executable(load load.cpp)
target_link_libraries(load PRIVATE user)
add_custom_command(TARGET load POST_BUILD COMMAND load)
"""
SOURCE = """#include <hip/hip_runtime.h>
{includes}
template <class Type> Type* at() {{ static Type value; return &value; }}
__global__ void own_kernel() {{}}
extern "C" int failures() {{ return {failures}; }}
extern "C" int launch() {{ own_kernel<<<1, 64>>>(); return hipDeviceSynchronize(); }}
"""
RECIPE = """source.path = "project"
matrix.python = ["3.12"]
rocm = {{ source = "stand-in", components = {components} }}
build.steps = {steps}
test.mock_gpu = true
test.smoke = [
  {{ name = "calls", python = "import user; assert user.library.failures() == 0" }},
  {{ name = "launch", python = "import user; assert user.library.launch() == 0", mock_gpu = true }},
]
audit.waiver = [
  {{ check = "gpu/data-missing", reason = "Debian has no gfx950 code for most libraries" }},
  {{ check = "gpu/vendor-code-missing", reason = "Debian has no gfx950 code for most libraries" }},
]
"""


def build(binary: Path, folder: Path, names: list[str], until: str) -> None:
    uses = [USES[name] for name in names]
    packages = [USES[name].package.format(name=name) for name in names]
    steps = ["echo cudaMalloc > a.cu; hipify-perl a.cu | grep hipMalloc"] if "hipify" in names else []
    files = {
        "wheelsmith.toml": RECIPE.format(components=json.dumps(names), steps=json.dumps(steps)),
        "project/pyproject.toml": PYPROJECT,
        "project/user/__init__.py": "import ctypes\nlibrary = ctypes.CDLL(__path__[0] + '/libuser.so')\n",
        "project/load.cpp": 'extern "C" int failures();\nint main() { return failures(); }\n',
        "project/CMakeLists.txt": CMAKE.format(
            packages="\n".join(f"find_package({package} CONFIG REQUIRED)" for package in packages if package),
            targets=" ".join(use.target for use in uses),
        ),
        "project/user.hip": SOURCE.format(
            includes="\n".join(f"#include <{USES[name].header.format(name=name)}>" for name in names),
            failures=" + ".join(f"!({use.code})" for use in uses),
        ),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (cell,) = json.loads(run(binary, "build", "--arch=gfx950", f"--until={until}", "--format=json", cwd=folder))[
        "cells"
    ]
    print(f"{', '.join(names)}: passed {until} in {cell['seconds']:.0f} s", flush=True)
    # Each set of components is a stand-in of its own, and all of them together would take some 20 GB.
    (root,) = [tool["path"] for tool in cell["tools"] if tool["name"] == "stand-in ROCm: HIP runtime"]
    shutil.rmtree(Path(root).parent)


def components(binary: Path, folder: Path, scratch: Path) -> None:
    settings = tomllib.loads((Path(__file__).resolve().parents[2] / "configs/toolchains.toml").read_text())
    for name in settings["rocm"]["debian"]["components"]:
        build(binary, scratch / name, [name], "compile")
    build(binary, scratch / "together", PYTORCH, "test")
