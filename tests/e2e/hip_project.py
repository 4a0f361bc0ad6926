"""A HIP project as people write them: CMake's HIP language, find_package(hip), hipRTC and OpenMP."""

import json
import os

from workshop import CACHE, Workshop, last_run, manifest_of

PYPROJECT = """[build-system]
requires = ["scikit-build-core>=0.11,<2"]
build-backend = "scikit_build_core.build"
[project]
name = "saxpy"
version = "1.0"
requires-python = ">=3.10"
"""

CMAKE = """cmake_minimum_required(VERSION 3.21)
project(saxpy CXX HIP)
find_package(hip REQUIRED)
find_package(hiprtc REQUIRED)
find_program(OTHER_COMPILER nvcc)
message(STATUS "nvcc: ${OTHER_COMPILER}")
message(STATUS "targets: ${CMAKE_HIP_ARCHITECTURES} and ${GPU_TARGETS}")
add_library(saxpy SHARED saxpy.hip)
target_compile_options(saxpy PRIVATE -fopenmp)
target_link_options(saxpy PRIVATE -fopenmp)
target_link_libraries(saxpy PRIVATE hip::host hiprtc::hiprtc $ENV{MORE_LIBRARIES})
install(TARGETS saxpy DESTINATION saxpy)
# g++ must be able to link a program against the runtime, too.
add_executable(version version.cpp)
target_link_libraries(version PRIVATE hip::host)
add_custom_command(TARGET version POST_BUILD COMMAND version)
"""

SOURCE = r"""#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#include <vector>
__global__ void saxpy(float a, float* x) { x[threadIdx.x] = a * x[threadIdx.x] + sinf(a); }
extern "C" int launch() {
  float* x = nullptr;
  if (hipMalloc(&x, 256)) return 1;
  saxpy<<<1, 64>>>(2, x);
  return hipGetLastError() || hipDeviceSynchronize();
}
extern "C" int launch_from_pool() {
  float* x = nullptr;
  if (hipMallocAsync(&x, 256, 0)) return 1;
  saxpy<<<1, 64>>>(2, x);
  return hipFreeAsync(x, 0) || hipDeviceSynchronize();
}
extern "C" int only_fill() {
  float* x = nullptr;
  return hipMalloc(&x, 256) || hipMemset(x, 1, 256) || hipDeviceSynchronize();
}
extern "C" int compile_and_launch() {
  hiprtcProgram program;
  size_t size = 0;
  if (hiprtcCreateProgram(&program, "extern \"C\" __global__ void made_at_run_time() {}", "a.hip", 0, 0, 0) ||
      hiprtcCompileProgram(program, 0, 0) || hiprtcGetCodeSize(program, &size)) return 1;
  std::vector<char> code(size);
  hipModule_t module;
  hipFunction_t kernel;
  return hiprtcGetCode(program, code.data()) || hipModuleLoadData(&module, code.data()) ||
         hipModuleGetFunction(&kernel, module, "made_at_run_time") ||
         hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) || hipDeviceSynchronize();
}
extern "C" int threads() {
  int count = 0;
#pragma omp parallel num_threads(3) reduction(+ : count)
  ++count;
  return count;
}
"""

PROGRAM = """#include <hip/hip_runtime_api.h>
#include <filesystem>
#include <iostream>
int main() {
  int version = 0;
  if (!std::filesystem::exists("/")) return 1;
  if (hipRuntimeGetVersion(&version) == hipSuccess) std::cout << "the runtime is HIP " << version / 10000000 << "\\n";
}
"""

RECIPE = """build.requires = ["cmake", "ninja"]
matrix.python = ["3.12"]
test.mock_gpu = true
test.smoke = [
  { name = "OpenMP", python = "import saxpy; assert saxpy.library.threads() == 3" },
  { name = "launch", python = "import saxpy; assert saxpy.library.launch() == 0", mock_gpu = true },
  { name = "hipRTC", python = "import saxpy; assert saxpy.library.compile_and_launch() == 0", mock_gpu = true },
]
"""


class HipProject(Workshop):
    """Has the user's network settings, the shared cache, and no ROCm of the machine's."""

    def __init__(self, folder, recipe=""):
        super().__init__(folder)
        self.environment = {key: it for key, it in os.environ.items() if key not in ("LD_LIBRARY_PATH", "ROCM_PATH")}
        self.environment["WHEELSMITH_CACHE"] = str(CACHE)
        files = {"pyproject.toml": PYPROJECT, "CMakeLists.txt": CMAKE, "saxpy.hip": SOURCE, "version.cpp": PROGRAM}
        files["saxpy/__init__.py"] = "import ctypes\nlibrary = ctypes.CDLL(__path__[0] + '/libsaxpy.so')\n"
        for name, content in files.items():
            self.write(f"project/{name}", content)
        self.recipe(recipe)

    def recipe(self, text):
        self.write("wheelsmith.toml", f'source.path = "project"\n{RECIPE}{text}')

    def build(self, *options, **more):
        (cell,) = json.loads(self.wheelsmith("build", "--format=json", *options, **more).stdout)["cells"]
        cell["versions"] = {tool["name"]: tool["version"] for tool in cell["tools"]}
        return cell

    def manifest(self, cell):
        return manifest_of(self.folder / cell["wheel"])

    def checks_of(self, cell):
        result = last_run(self.folder / cell["wheel"])["report"]
        return {check["id"]: (check["outcome"], check.get("message")) for check in result["checks"]}
