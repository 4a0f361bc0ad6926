#include <doctest/doctest.h>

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

}  // namespace
}  // namespace wheelsmith::importers
