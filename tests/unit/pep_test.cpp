#include <doctest/doctest.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/headers.hpp"
#include "pep/marker.hpp"
#include "pep/record.hpp"
#include "pep/requirement.hpp"
#include "pep/version_file.hpp"

namespace wheelsmith::pep {
namespace {

Version version(std::string_view text) { return Version::parse(text).value_or(Version()); }

bool allows(std::string_view specifiers, std::string_view text) {
  const auto parsed = Specifiers::parse(specifiers);
  return parsed && parsed->allows(version(text));
}

}  // namespace

TEST_CASE("versions are normalised and ordered") {
  CHECK(version(" V1!2.0-ALPHA_1-3.dev+Ab-007").text() == "1!2.0a1.post3.dev0+ab.7");
  for (const char* bad : {"", "1.", "1..0", "1.0+", "1.0-", "one", "1.0 a"}) CHECK_FALSE(Version::parse(bad));
  const Strings rising =
      words("1.dev0 1a1.dev1 1a1 1a1.post1 1rc1 1 1+a 1+1 1.post1.dev1 1.post1 1.0.1 1.10 1!0");
  for (size_t i = 1; i < rising.size(); ++i) CHECK(version(rising[i - 1]) < version(rising[i]));
  CHECK(version("1.0.0") == version("1"));
}

TEST_CASE("specifiers") {
  CHECK(allows("~=2.9.0, !=2.9.2", "2.9.1+cu128"));
  CHECK(allows("==2.*", "2.13.0a0"));
  CHECK_FALSE(allows("~=2.9.0", "2.10"));
  CHECK_FALSE(allows("<2.13", "2.13.0a0"));
  CHECK_FALSE(allows(">2", "2.post1"));
  for (const char* bad : {"2", "=2", ">=2.*", "~=2", ">2+a"}) CHECK_FALSE(Specifiers::parse(bad));
}

TEST_CASE("requirements and markers") {
  const Requirement parsed = Requirement::parse(
      "Foo_Bar [b, A] (>=1, <2) ; os_name=='posix' and (extra == 'x' or python_version<'3.10')");
  CHECK(parsed.text().starts_with("foo-bar[a,b]<2,>=1; "));
  CHECK(parsed.may_apply({{"python_version", "3.12"}}));
  CHECK_FALSE(parsed.may_apply({{"python_version", "3.12"}, {"extra", ""}}));
  CHECK(parsed.may_apply({{"python_version", "3.9"}, {"extra", ""}}));
  for (const char* bad : {"a b", "a[", "a;", "a; os == 'x'", "a; extra == 'x' or", "a @"})
    CHECK_THROWS_AS(Requirement::parse(bad), Error);
}

TEST_CASE("a Python's minor version settles its full version, except against a release of its own") {
  const auto on_3_12 = [](const char* marker) {
    return evaluate_marker(marker, {{"python_version", "3.12"}});
  };
  CHECK(on_3_12("python_full_version < '3.11.0a7'") == false);
  CHECK(on_3_12("'3.9.1' <= python_full_version") == true);
  CHECK(on_3_12("python_full_version < '4'") == true);
  CHECK_FALSE(on_3_12("python_full_version >= '3.12.2'").has_value());
  CHECK_FALSE(on_3_12("python_full_version > '3.12'").has_value());
}

TEST_CASE("setting a field changes nothing else") {
  Headers headers("Tag: a\r\nlong: b\r\n  c\r\nTAG: d\r\n\r\nTag: body");
  CHECK(headers.all("tag") == Strings{"a", "d"});
  headers.set("Tag", {"x"});
  CHECK(headers.text() == "Tag: x\r\nlong: b\r\n  c\r\n\r\nTag: body");
}

TEST_CASE("RECORD quotes what needs it") {
  const std::string text = "\"a,\"\"b\"\"\",sha256=x,1\nRECORD,,\n";
  CHECK(parse_record(text).at(0).path == "a,\"b\"");
  CHECK(format_record(parse_record(text)) == text);
}

TEST_CASE("a version is read from an assignment, and not from a docstring or a comment") {
  for (const char* start : {"", "\"\"\"Notes.\n\nVersion 0.9 added this.\n\"\"\"\n",
                            "a = '''\nversion = '0.9'\n'''\n", "version = other  # 0.9 had \"\"\"\n"}) {
    CAPTURE(start);
    CHECK(version_in_file(std::string(start) + "__version__ = '1.0rc1'\n") == Version::parse("1.0rc1"));
  }
}

}  // namespace wheelsmith::pep
