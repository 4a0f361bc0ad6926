#include <doctest/doctest.h>

#include "base/text.hpp"
#include "importers/gpu_backends.hpp"
#include "importers/shell_words.hpp"

namespace wheelsmith::importers {
namespace {

TEST_CASE("a simple command is split as a shell would split it") {
  CHECK(shell_words(R"(pytest -m 'not slow' "a b"c d\ e '')") ==
        Strings{"pytest", "-m", "not slow", "a bc", "d e", ""});
  CHECK(shell_words("pip install 'numpy>=2'") == Strings{"pip", "install", "numpy>=2"});
  for (const char* command : {"pytest | tee log", "pip install numpy>=2", "a; b", "echo 'open"})
    CHECK_FALSE(shell_words(command).has_value());
}

TEST_CASE("a script is split only where each part means the same alone") {
  CHECK(split_commands("a && sh -c 'b && c' && d") == Strings{"a", "sh -c 'b && c'", "d"});
  CHECK(split_commands("# Why.\na \\\nb &&\n\nc\n") == Strings{"a b", "c"});
  for (const char* script : {"if a && b; then c; fi", "a && b || c", "(cd a && b)", "cat <<E\na\nE"})
    CHECK(split_commands(script) == Strings{script});
}

TEST_CASE("braces expand to lists and ranges") {
  CHECK(expand_braces("cp3{12,13}-{a,b}") == Strings{"cp312-a", "cp312-b", "cp313-a", "cp313-b"});
  CHECK(expand_braces("cp3{9..11}") == Strings{"cp39", "cp310", "cp311"});
  CHECK(expand_braces("cp3{12") == Strings{"cp3{12"});
}

/// "cuda USE_CUDA=ON libcublas-dev; rocm", for a project with only these build files.
std::string backends_in(const std::vector<std::pair<fs::path, std::string>>& texts) {
  const policy::Config config("");
  BuildFiles build;
  if (texts.front().first == "CMakeLists.txt") build.add_cmake(texts);
  if (texts.front().first != "CMakeLists.txt") build.add_meson(texts);
  Strings found;
  for (const GpuBackend& backend : find_gpu_backends({.rules = config.toml("init.toml")}, build, config)) {
    Strings words = {std::string(gpu::name_of(backend.family))};
    for (const auto& [option, value] : backend.switches) words.push_back(option.name + "=" + value);
    for (const auto& [option, value] : backend.target_lists) words.push_back(option.name + "=" + value);
    if (!backend.cxx_compiler.empty()) words.push_back(backend.cxx_compiler);
    append(words, backend.parts);
    found.push_back(join(words, " "));
  }
  return join(found, "; ");
}

std::string backends_in_cmake(const std::string& text) { return backends_in({{"CMakeLists.txt", text}}); }

TEST_CASE("a switch is told from the other options that name a GPU family") {
  CHECK(backends_in_cmake(
            R"(option(X_CUDA_GRAPHS "a (b) c" OFF) option(X_CUDA_FORCE_CUBLAS "" OFF) option(NO_CUDA "")
      option(USE_GPU "OpenCL") OPTION(X_CUDA "") # option(WITH_HIP "")
#[[
      enable_language(HIP) ]])") == "cuda X_CUDA=ON");
  CHECK(backends_in_cmake("project(cuda C)\nset(USE_HIP OFF)\nif(USE_HIP OR CUDA_FOUND)\nendif()").empty());
}

TEST_CASE("a switch may be in camel case, inverted, or a pattern's alternative") {
  const std::string languages = "\nenable_language(CUDA)\nenable_language(HIP)";
  CHECK(backends_in_cmake(R"(option(UseCuda "") set(EnableHip OFF CACHE BOOL ""))" + languages) ==
        "cuda UseCuda=ON; rocm EnableHip=ON");
  CHECK(backends_in_cmake(R"(option(X_DISABLE_CUDA "" ON) option(X_AMDGPU ""))" + languages) ==
        "cuda X_DISABLE_CUDA=OFF; rocm X_AMDGPU=ON");
  CHECK(backends_in_cmake("if(X_BACKEND MATCHES \"^(HIP|hip)$\")\nendif()" + languages) ==
        "cuda; rocm X_BACKEND=HIP");
}

TEST_CASE("a name that CMake only tests, or only gives a default, is an option") {
  CHECK(backends_in_cmake("if(X_HIP)\nfind_package(hip)\nelse()\nfind_package(CUDAToolkit)\nendif()") ==
        "cuda; rocm X_HIP=ON");
  CHECK(backends_in_cmake("if(NOT DEFINED USE_GPU)\nset(USE_GPU No)\nendif()\nif(USE_GPU AND USE_HIP)\n"
                          "project(a HIP)\nelse()\nenable_language(CUDA)\nendif()") ==
        "cuda USE_GPU=ON; rocm USE_GPU=ON USE_HIP=ON");
}

TEST_CASE("a default list of targets is replaced, and one that the project insists on cannot be") {
  CHECK(backends_in_cmake("if(NOT CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 86)\nendif()\n"
                          "project(a CUDA)") == "cuda CMAKE_CUDA_ARCHITECTURES=${CUDAARCHS}");
  CHECK(backends_in_cmake("set(CMAKE_CUDA_ARCHITECTURES 86)\nproject(a CUDA)") == "cuda");
  CHECK(backends_in_cmake("project(a HIP)\nset(AMDGPU_TARGETS gfx90a CACHE STRING \"\")") ==
        "rocm AMDGPU_TARGETS={{targets}}");
}

TEST_CASE("kernels that CMake compiles as C++ need ROCm's compiler for that language") {
  const std::string text = "find_package(HIP)\ntarget_link_libraries(k hip::device)\n";
  CHECK(backends_in_cmake(text) == "rocm amdclang++");
  CHECK(backends_in_cmake(text + "enable_language(HIP)") == "rocm");
  CHECK(backends_in_cmake("find_package(HIP)\ntarget_link_libraries(k hip::host)") == "rocm");
}

TEST_CASE("a declared option wins over a name that is only tested") {
  CHECK(backends_in({{"CMakeLists.txt", "if(OLD_CUDA) endif()"},
                     {"b/CMakeLists.txt", "option(B_CUDA) project(b CUDA)"}}) == "cuda B_CUDA=ON");
}

TEST_CASE("one family's switch is turned off for the other if it is on by default") {
  CHECK(backends_in_cmake(R"(option(WITH_CUDA "" ON) option(WITH_ROCM "" OFF))") ==
        "cuda WITH_CUDA=ON; rocm WITH_ROCM=ON WITH_CUDA=OFF");
}

TEST_CASE("an option may have the family as its value") {
  CHECK(backends_in_cmake(R"(set(X_BACKEND "CPU" CACHE STRING "")
      if("${X_BACKEND}" STREQUAL "CUDA") elseif(X_BACKEND STREQUAL HIP) endif())") ==
        "cuda X_BACKEND=CUDA; rocm X_BACKEND=HIP");
  CHECK(backends_in(
            {{"meson.options", "option('gpu-backend', type: 'combo', choices: ['none', 'cuda', 'hip'])"}}) ==
        "cuda gpu-backend=cuda; rocm gpu-backend=hip");
}

TEST_CASE("Meson's switches get the values of their types") {
  CHECK(backends_in({{"meson.options",
                      "option('cuda', type : 'feature', value : 'auto')\n"
                      "option('with_hip', type: 'boolean', value: false, description: 'it\\'s (off')"}}) ==
        "cuda cuda=enabled; rocm with_hip=true");
}

TEST_CASE("the outer project's switch wins, and parts under an option that stays off are left out") {
  CHECK(backends_in({{"CMakeLists.txt", "option(A_HIPBLAS \"\")"},
                     {"vendor/b/CMakeLists.txt",
                      "option(B_HIP \"\") option(B_RCCL \"\" OFF) if(B_HIP) find_package(hipblas) if(B_RCCL) "
                      "find_package(rccl) endif() target_link_libraries(b roc::rocblas) endif()"}}) ==
        "rocm A_HIPBLAS=ON hipblas rocblas");
}

}  // namespace
}  // namespace wheelsmith::importers
