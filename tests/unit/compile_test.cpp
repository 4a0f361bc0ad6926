#include <doctest/doctest.h>

#include "compile/first_error.hpp"

namespace wheelsmith::compile {

TEST_CASE("the first real error is the compiler's, not the backend's") {
  CHECK(first_error("[1/2] cc -Werror=format error.c\nerror: subprocess failed\nk.cu(7): error: bad\n  here\n"
                    "ninja: build stopped\nRuntimeError: failed\n") == "k.cu(7): error: bad\n  here");
  CHECK(first_error("Traceback (most recent call last):\n  File x\nKeyError: 'CUDA'\n") ==
        "KeyError: 'CUDA'");
  CHECK(first_error("one\ntwo\n") == "one\ntwo");
}

}  // namespace wheelsmith::compile
