#include <doctest/doctest.h>

#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/deflate.hpp"
#include "sys/file.hpp"
#include "sys/hash.hpp"
#include "sys/inflate.hpp"
#include "sys/parallel.hpp"
#include "sys/process.hpp"
#include "sys/relay.hpp"
#include "sys/splice.hpp"
#include "sys/url.hpp"

namespace wheelsmith::sys {
namespace {

/// Stretches that compress well alternate with ones that do not, so that both codecs get used.
DeflateSink into(File& file) {
  return [&](std::string_view part, std::uint64_t) { file.append(part); };
}

std::string mixed_content(size_t size) {
  std::minstd_rand random(size);
  std::string content(size, '\0');
  for (size_t i = 0; i < size; ++i)
    content[i] = static_cast<char>(random() % (i / (3 * mebibyte) % 2 == 0 ? 251 : 3));
  return content;
}

}  // namespace

TEST_CASE("deflated content can be read back at any offset") {
  for (const size_t size : {size_t{0}, size_t{1}, mebibyte, (9 * mebibyte) + 5}) {
    const std::string content = mixed_content(size);
    File packed = File::scratch(fs::temp_directory_path());
    CHECK(hex(deflate(MemorySource(content), into(packed), 3).sha256) == sha256_of(MemorySource(content)));
    const InflatedSource unpacked(Slice(packed, 0, packed.size()), size);
    CHECK(sha256_of(unpacked) == sha256_of(MemorySource(content)));
    for (size_t left = size; left > 0; left = left * 3 / 4) {
      const size_t count = std::min<size_t>(300'000, size - left + 1);
      CHECK((unpacked.bytes(left - 1, count) == content.substr(left - 1, count)));
    }
  }
}

TEST_CASE("a stream must have the size that it promises") {
  File packed = File::scratch(fs::temp_directory_path());
  deflate(MemorySource(mixed_content(1000)), into(packed), 1);
  const Slice whole(packed, 0, packed.size());
  CHECK_THROWS_AS(InflatedSource(whole, 999).bytes(0, 999), Error);
  CHECK_THROWS_AS(InflatedSource(whole, 1001).bytes(0, 1001), Error);
  CHECK_THROWS_AS(InflatedSource(Slice(packed, 0, 500), 1000).bytes(0, 1000), Error);
}

TEST_CASE("of several failures in parallel, the first in order is thrown") {
  CHECK_THROWS_WITH(parallel_for(100, 4,
                                 [](size_t i) {
                                   if (i >= 10) fail("{}", i);
                                 }),
                    "10");
}

TEST_CASE("a command's arguments stay text, and its end is told") {
  CHECK(run({.argv = {"printf", "%s", "$(date) *"}}).output == "$(date) *");
  CHECK(run({.argv = {"sh", "-c", "kill -9 $$"}}).status_text() == "killed by signal 9 (Killed)");
  CHECK(run_to("ask", {.argv = {"sh", "-c", "echo a warning >&2; echo the answer"}}) == "the answer");
  CHECK(run({.argv = {"no-such-program"}}).status_text() == "exit code 127");
}

TEST_CASE("addresses are shown without secrets") {
  CHECK(url_for_display("https://me:p@ss@example.org/a@b.tgz?sig=1") == "https://example.org/a@b.tgz");
}

TEST_CASE("only a percent sign with two hexadecimal digits is decoded") {
  CHECK(percent_decoded("a%2Bb+%zz%4") == "a+b+%zz%4");
  CHECK(percent_decoded("%00x") == std::string("\0x", 2));
  CHECK(percent_decoded("").empty());
}

TEST_CASE("a relay hands on every block, in order") {
  std::string sent;
  std::string received;
  {
    Relay relay([&](std::string_view bytes) { received += bytes; });
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      const std::string block(300'000, letter);
      relay.pass(block);
      sent += block;
    }
  }
  CHECK(fingerprint({received}) == fingerprint({sent}));
}

TEST_CASE("a splice gives the edited content, and compresses only around the edits") {
  // Words from a small stock, so that blocks lean on what comes before them.
  std::string content;
  for (std::uint32_t state = 1; content.size() < 12 * mebibyte;) {
    state = (state * 1664525) + 1013904223;
    content += std::to_string(state >> 22U) + " ";
  }
  const MemorySource original(content);
  const std::string deflated = deflate_part(content, true);
  for (std::uint64_t at = 0; at < content.size(); at += 1'111'111) {
    Patchwork edited;
    edited.copy(0, Slice(original, 0, content.size()));
    edited.write(at, std::string(40'000, 'x'));
    edited.write(content.size() + 5, "tail");
    File spliced = File::scratch(fs::temp_directory_path());
    std::uint64_t reused = 0;
    const auto sink = [&](std::string_view part, std::uint64_t count) {
      spliced.append(part);
      if (deflated.contains(part)) reused += count;
    };
    CHECK(hex(splice(MemorySource(deflated), content.size(), edited, sink).sha256) == sha256_of(edited));
    CHECK(sha256_of(InflatedSource(Slice(spliced, 0, spliced.size()), edited.size())) == sha256_of(edited));
    CHECK(reused > content.size() / 2);
  }
}

}  // namespace wheelsmith::sys
