#include <doctest/doctest.h>

#include "compile/failure_advice.hpp"
#include "compile/first_error.hpp"
#include "compile/missing_inputs.hpp"

namespace wheelsmith::compile {

TEST_CASE("the first real error is the compiler's, not the backend's") {
  CHECK(first_error("[1/2] cc -Werror=format error.c\nerror: subprocess failed\nk.cu(7): error: bad\n  here\n"
                    "ninja: build stopped\nRuntimeError: failed\n") == "k.cu(7): error: bad\n  here");
  CHECK(first_error("Traceback (most recent call last):\n  File x\nKeyError: 'CUDA'\n") ==
        "KeyError: 'CUDA'");
  CHECK(first_error("/bin/ld: warning: old\n/bin/ld: a.so: wrong format\ncollect2: error: ld returned 1")
            .starts_with("/bin/ld: a.so"));
  CHECK(first_error(
            "/tmp/tmpab/a.c:1:1: error: no nccl.h\n1\n2\n3\n4\n5\n6\n7\n8\nException: CUDA is not found\n")
            .ends_with("...\nException: CUDA is not found"));
  CHECK(first_error("--   Library m: not found\nCMake Error at a.cmake:4\n") == "CMake Error at a.cmake:4");
  CHECK(first_error("one\ntwo\n") == "one\ntwo");
}

namespace {

std::string advice_in_a_cell_for(gpu::Family family, std::string_view output, bool is_stand_in = true) {
  recipe::Variant variant = {.family = family};
  variant.rocm.components = {"rccl"};
  return advice_on(output, variant, {.root = "/opt/rocm", .is_stand_in = is_stand_in}, policy::Config(""));
}

}  // namespace

TEST_CASE("a missing part of a toolkit is answered with the recipe's whole line") {
  for (const char* output :
       {"k.hip:1:10: fatal error: 'hipblas/hipblas.h' file not found",
        "k.c:1:10: fatal error: hipblas/hipblas.h: No such file or directory",
        "/bin/ld: cannot find -lhipblas: No such file", "ld.lld: error: unable to find library -lhipblas",
        "CMake Error at a:4 (find_package):\n  a configuration file provided\n  by \"hipblas\", but"}) {
    CAPTURE(output);
    CHECK(advice_in_a_cell_for(gpu::Family::Rocm, output)
              .ends_with(R"(rocm.components = ["rccl", "hipblas"])"));
    CHECK(advice_in_a_cell_for(gpu::Family::Rocm, output, false).contains("Install that in /opt/rocm"));
  }
  CHECK(advice_in_a_cell_for(gpu::Family::Cuda,
                             "CMake Error at a:4:\n  Target \"k\" links to:\n\n    CUDA::nvrtc\n\n  but")
            .ends_with(R"(build.toolkit_packages = ["cuda-nvrtc-dev"])"));
}

TEST_CASE("no part is blamed that the build did without, or that the recipe has") {
  for (const char* output :
       {"-- Could NOT find hipblas\nk.c:1:1: error: expected ';'", "ld: cannot find -lrccl",
        "k.c:1:10: fatal error: ours.h: No such file or directory"})
    CHECK(advice_in_a_cell_for(gpu::Family::Rocm, output).empty());
}

TEST_CASE("a build that asks for another family's compiler is told why there is none") {
  for (const char* output :
       {"/bin/sh: 1: nvcc: not found", "FileNotFoundError: [Errno 2] No such file or directory: 'nvcc'"}) {
    CHECK(advice_in_a_cell_for(gpu::Family::Cpu, output).contains("a cpu cell, so it has no nvcc"));
    CHECK(advice_in_a_cell_for(gpu::Family::Cuda, output).empty());
  }
}

TEST_CASE("a project that gives gcc HIP code is told to use ROCm's compiler") {
  const char* output = "FAILED: k.o\ng++: error: unrecognized command-line option '--offload-arch=gfx950'";
  CHECK(advice_in_a_cell_for(gpu::Family::Rocm, output).ends_with(R"(env.CXX = "amdclang++")"));
  CHECK(advice_in_a_cell_for(gpu::Family::Rocm, "g++: error: unrecognized command-line option '-R'").empty());
}

TEST_CASE("a package is named for a missing module only if it is known to provide it") {
  const auto advice_for = [](const std::string& module) {
    return advice_on_missing_inputs("Traceback\nModuleNotFoundError: No module named '" + module + "'\n",
                                    {"cffi"}, "none", policy::Config(""));
  };
  CHECK(advice_for("Cython.Build").ends_with(R"(build.requires = ["cffi", "cython"])"));
  CHECK(advice_for("helpers") == "\nIf helpers comes from a package, add that to build.requires.");
  CHECK(advice_for("cffi").empty());
}

TEST_CASE("a missing library is answered with the package that has it") {
  const auto advice_for = [](const char* output) { return advice_in_a_cell_for(gpu::Family::Cuda, output); };
  CHECK(advice_for("CMake Error at a.cmake:6 (message):\n  Could NOT find FFTW (missing: A)\n")
            .contains("name = \"fftw\""));
  CHECK(
      advice_for("a.c:1:1: fatal error: gsl/gsl_sf.h: No such file or directory").contains("name = \"gsl\""));
  CHECK(advice_for("a.c:1:1: fatal error: ours.h: No such file or directory").empty());
  CHECK(advice_for("a.cu:1:1: fatal error: nvToolsExt.h: No such file").ends_with(R"(toolkit = "12.8")"));
  CHECK(advice_for("/bin/ld: cannot find -lcufft_static")
            .ends_with(R"(toolkit_packages = ["libcufft-static"])"));
}

TEST_CASE("only a relocation that measures a distance is blamed on a library's size") {
  for (const char* output :
       {"k.c:(.text+0x6): relocation truncated to fit: R_X86_64_PC32 against `.bss'",
        "ld.lld: error: k.o:(.text+0x6): relocation R_X86_64_PC32 out of range: 2415 is not in"})
    CHECK(advice_in_a_cell_for(gpu::Family::Cuda, output).contains("2 GiB"));
  for (const char* output :
       {"ld: k.o: relocation R_X86_64_PC32 against symbol `a' can not be used; recompile with -fPIC",
        "k.c:(.text+0x6): relocation truncated to fit: R_AARCH64_LD64_GOTPAGE_LO15 against `a'"})
    CHECK(advice_in_a_cell_for(gpu::Family::Cuda, output).empty());
}

}  // namespace wheelsmith::compile
