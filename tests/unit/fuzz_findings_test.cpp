#include <doctest/doctest.h>

#include "../fuzz/targets.hpp"
#include "base/error.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::fuzz {

TEST_CASE("what the fuzzers once found is now read or refused") {
  const Paths inputs = sys::files_under(WHEELSMITH_FUZZ_FINDINGS);
  REQUIRE(!inputs.empty());
  for (const fs::path& input : inputs) {
    CAPTURE(input.native());
    const auto read_or_refuse = [&] {
      try {
        targets().at(input.parent_path().filename())(sys::read_file(input));
      } catch (const Error&) {
        return;
      }
    };
    CHECK_NOTHROW(read_or_refuse());
  }
}

}  // namespace wheelsmith::fuzz
