#include <doctest/doctest.h>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"

namespace wheelsmith {

TEST_CASE("reads stop at the end, even where the sum would wrap") {
  const MemorySource source("abcdef");
  CHECK(Slice(source, 2, 3).bytes(1, 2) == "de");
  CHECK_THROWS_AS(source.bytes(4, 3), Error);
  CHECK_THROWS_AS(source.bytes(2, ~0ULL), Error);
  CHECK_THROWS_AS(ByteReader("abc").u32(), Error);
}

TEST_CASE("numbers go both ways in both byte orders") {
  CHECK(encode_number(0x0102, 4, std::endian::big) == std::string("\0\0\1\2", 4));
  CHECK(ByteReader("\1\2").u16() == 0x0201);
  CHECK_THROWS_AS(encode_number(0x10000, 2), Error);
}

TEST_CASE("foreign text is made harmless") {
  CHECK(printable("größe\x1B[0m\xFF") == "größe\\x1b[0m\\xff");
  CHECK(shell_quote("it's $HOME") == "'it'\\''s $HOME'");
  CHECK_FALSE(is_utf8("\xC0\x80"));
}

TEST_CASE("TOML keeps its order and its lines") {
  const Value document = parse_toml("\xEF\xBB\xBFz = 1\r\na = ['x']\r\n", "f.toml");
  CHECK(to_json_line(document) == "{\"z\":1,\"a\":[\"x\"]}");
  CHECK_THROWS_WITH(document["a"].flag(), "f.toml:2: expected true or false, found a list");
}

}  // namespace wheelsmith
