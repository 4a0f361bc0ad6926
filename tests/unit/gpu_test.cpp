#include <doctest/doctest.h>

#include "base/error.hpp"
#include "base/msgpack.hpp"
#include "gpu/kernel_pack.hpp"

namespace wheelsmith::gpu {

TEST_CASE("MessagePack ends where its first value does") {
  const Value table = parse_msgpack("\x82\xA1k\x92\x01\xA2hi\xA1m\x81\xA1n\xC3 and padding");
  CHECK(table["k"].items().at(0).integer() == 1);
  CHECK(table["k"].items().at(1).text() == "hi");
  CHECK(table["m"]["n"].flag());
}

TEST_CASE("MessagePack that is cut short, too deep or too long is refused") {
  CHECK_THROWS_AS(parse_msgpack("\x82\xA1k"), Error);
  CHECK_THROWS_AS(parse_msgpack(std::string(1'000'000, '\x91')), Error);
  CHECK_THROWS_AS(parse_msgpack("\xDD\xFF\xFF\xFF\xFF" + std::string(2'100'000, '\xC0')), Error);
}

TEST_CASE("a pack counts only for its own library, and under the name that the runtime looks for") {
  const KernelPackReference reference = {.library = "lib/a.so",
                                         .search_paths = {"../.kpack/a_@GFXARCH@.kpack"}};
  const KernelPack pack = {
      .targets_by_unit = {{"lib/a.so#0", {"gfx950", "gfx942"}}, {"lib/a.so.1#0", {"gfx950"}}}};
  PackedCode code;
  reference.add_code(pack, "../.kpack/a_gfx90a.kpack", code);
  CHECK(code.empty());
  reference.add_code(pack, "../.kpack/a_gfx950.kpack", code);
  CHECK(code.size() == 1);
  CHECK(code["lib/a.so#0"].images == std::vector<Image>{{.target = {.name = "gfx950"}}});
}

}  // namespace wheelsmith::gpu
