#include "wheel/link_model.hpp"

#include <doctest/doctest.h>

#include "base/format.hpp"
#include "base/text.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

struct File {
  std::string name;
  std::string needed;
  std::vector<std::string_view> exports;
  std::vector<std::string_view> imports;
};

/// Such as "f undefined, g too new 2.38", for files that all lie in one package.
std::string unresolved_in(const std::vector<File>& files, std::string_view python = "3.12") {
  static const policy::Policy policy;
  const policy::Machine& machine = *policy.platforms.machine("x86_64");
  std::vector<elf::Summary> summaries(files.size());
  std::vector<elf::Object> objects;
  for (size_t i = 0; i < files.size(); ++i) {
    elf::Summary& summary = summaries[i];
    summary.identity = machine.identity;
    summary.needed = words(files[i].needed);
    for (const std::string_view name : files[i].exports)
      summary.symbols.push_back({.name = name, .binding = STB_GLOBAL, .defined = true});
    for (const std::string_view name : files[i].imports)
      summary.symbols.push_back({.name = name, .binding = STB_GLOBAL});
    objects.push_back({.path = installed_path("pkg/" + files[i].name), .elf = &summary});
  }
  const LinkModel model({.policy = policy,
                         .machine = machine,
                         .libc = policy::LinuxTag::Libc::Gnu,
                         .binaries = objects,
                         .installed = objects,
                         .pythons = pep::parse_pythons({std::string(python)})});
  return join(mapped(model.unresolved(),
                     [](const UnresolvedSymbol& it) {
                       const Strings kinds = {"unjudged", "needs", "out of scope", "undefined"};
                       return fmt("{} {}{}", it.symbol->name, kinds.at(static_cast<size_t>(it.kind)),
                                  it.since ? " " + dotted(*it.since) : "");
                     }),
              ", ");
}

std::string unresolved_in_module(const std::string& needed, std::string_view symbol,
                                 std::string_view python = "3.12") {
  return unresolved_in({{"m.so", needed, {"PyInit_m"}, {symbol}}}, python);
}

}  // namespace

TEST_CASE("Python has loaded libm, libdl and libpthread, but not librt, zlib or libstdc++") {
  for (const char* symbol : {"pow", "dladdr", "pthread_create", "malloc"})
    CHECK(unresolved_in_module("", symbol).empty());
  CHECK(unresolved_in_module("", "shm_open") == "shm_open needs 2.34");
  CHECK(unresolved_in_module("librt.so.1", "shm_open").empty());
  CHECK(unresolved_in_module("", "deflate") == "deflate undefined");
  CHECK(unresolved_in_module("libz.so.1", "deflate").empty());
  CHECK(unresolved_in_module("libstdc++.so.6", "_Unwind_Resume").empty());
  CHECK(
      unresolved_in_module("libstdc++.so.6", "_ZSt28__throw_bad_array_new_lengthv").ends_with("needs 2.34"));
}

TEST_CASE("Python's symbols are those of the wheel's Python") {
  CHECK(unresolved_in_module("", "PyLong_AsInt32", "3.13") == "PyLong_AsInt32 undefined");
  CHECK(unresolved_in_module("", "PyLong_AsInt32", "3.14").empty());
  CHECK(unresolved_in_module("", "PyNot_YetInvented", "3.30").empty());
}

TEST_CASE("an unread library leaves a symbol unjudged, unless the tables know better") {
  CHECK(unresolved_in_module("libother.so", "f") == "f unjudged");
  CHECK(unresolved_in_module("libother.so", "__isoc23_strtol") == "__isoc23_strtol needs 2.38");
  CHECK(unresolved_in_module("libother.so", "PyLong_AsInt32") == "PyLong_AsInt32 undefined");
  CHECK(unresolved_in_module("libcudart.so.13", "_Z1fv") == "_Z1fv undefined");
  CHECK(unresolved_in_module("libstdc++.so.6 libother.so", "__cxa_call_terminate").ends_with("unjudged"));
  CHECK(
      unresolved_in_module("libstdc++.so.6 libcudart.so.13", "__cxa_call_terminate").ends_with("needs 2.39"));
}

TEST_CASE("a library is judged in the scope of each module that loads it") {
  std::vector<File> files = {
      {"libf.so", "", {"f"}, {}}, {"libg.so", "", {}, {"f"}}, {"a.so", "libg.so libf.so", {"PyInit_a"}, {}}};
  CHECK(unresolved_in(files).empty());
  files.push_back({"b.so", "libg.so", {"PyInit_b"}, {}});
  CHECK(unresolved_in(files) == "f out of scope");
}

TEST_CASE("libraries that need only each other are still judged") {
  CHECK(unresolved_in({{"liba.so", "libb.so", {"a"}, {"b"}}, {"libb.so", "liba.so", {"b"}, {"a", "c"}}}) ==
        "c undefined");
}

}  // namespace wheelsmith::wheel
