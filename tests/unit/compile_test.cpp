#include <doctest/doctest.h>

#include "compile/first_error.hpp"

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

}  // namespace wheelsmith::compile
