"""C++ that is built for an older platform than the compiler's still has one runtime in the process."""

import sys

import pytest
from project import BACKEND

# Streams and std::filesystem need a newer libstdc++ than manylinux_2_28 has.
SOURCE = """#include <filesystem>
#include <iostream>
#include <sstream>
#include <stdexcept>
extern "C" int answer() {
  std::ostringstream text;
  text << std::filesystem::path("a/../b").lexically_normal().string() << 4.5;
  std::cout << text.str() << std::endl;
  try {
    std::filesystem::file_size("/no/such/file");
  } catch (const std::filesystem::filesystem_error&) {
    return 41;
  }
  return 0;
}
extern "C" int catches(void (*thrower)()) {
  try {
    thrower();
  } catch (const std::runtime_error&) {
  }
  return std::uncaught_exceptions();
}
"""
HOST = """#include <iostream>
#include <sstream>
#include <stdexcept>
extern "C" int answer();
extern "C" int catches(void (*)());
extern "C" int uncaught() { return 10 * catches([] { throw std::runtime_error(""); }) + std::uncaught_exceptions(); }
extern "C" int shares_cout() {
  std::ostringstream text;
  std::streambuf* usual = std::cout.rdbuf(text.rdbuf());
  answer();
  std::cout.rdbuf(usual);
  return text.str() == "b4.5\\n";
}
"""
RECIPE = """[build]
# Rust links in this way, with an lld of its own.
steps = ["echo 'int main(void) {}' | cc -xc - -fuse-ld=lld -lm"]
[repair]
platform = "manylinux_2_28"
[test]
oldest_glibc = true
[audit]
strict = true
"""


@pytest.mark.toolchains
def test_exceptions_and_streams_are_shared_and_the_rest_is_hidden(project, builder):
    project.write("backend.py", BACKEND.replace('"CC"', '"CXX"').replace("answer.c", "answer.cpp"))
    project.write("answer.cpp", SOURCE)
    project.recipe(RECIPE)
    project.build()
    library = builder.install(project.wheels()[0]) / "tiny/libanswer.so"
    assert "libstdc++.so.6" in builder.dynamic(library, "NEEDED")
    assert library.stat().st_size < 600_000
    assert ".debug_info" not in builder.run("readelf", "--sections", library).stdout
    assert "filesystem::file_size" not in builder.run("nm", "-DC", "--defined-only", library).stdout

    host = builder.library("host.so", HOST, library, compiler="g++")
    script = f"import ctypes; host = ctypes.CDLL('{host}'); print(host.uncaught(), host.shares_cout())"
    assert builder.run(sys.executable, "-c", script).stdout == "0 1\n"
