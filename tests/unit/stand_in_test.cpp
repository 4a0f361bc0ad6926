#include <doctest/doctest.h>

#include "toolchain/stand_in_cmake.hpp"

namespace wheelsmith::toolchain {
namespace {

TEST_CASE("a CMake package no longer insists on a file that Debian's packages do not bring") {
  const std::string present = "list(APPEND _cmake_import_check_files_for_a \"${_IMPORT_PREFIX}/null\" )\n";
  const std::string absent = "list(APPEND _cmake_import_check_files_for_b \"${_IMPORT_PREFIX}/libb.so\" )\n";
  CHECK(relocated_cmake_file(absent + present, "/dev") == present);
}

TEST_CASE("a CMake package's include folders move into the prefix, and those that it lacks go") {
  CHECK(relocated_cmake_file("  INTERFACE_INCLUDE_DIRECTORIES \"/usr/fd;/usr/absent;$<A:b>\"\n", "/dev") ==
        "  INTERFACE_INCLUDE_DIRECTORIES \"${_IMPORT_PREFIX}/fd;$<A:b>\"\n");
}

}  // namespace
}  // namespace wheelsmith::toolchain
