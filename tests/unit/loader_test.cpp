#include "elf/loader.hpp"

#include <doctest/doctest.h>

#include <map>

namespace wheelsmith::elf {
namespace {

/// How libinner.so is found when pkg/module.so needs lib/libouter.so, which needs it.
Link::Route route_to_inner(const Summary& module, const Strings& library_path = {}) {
  std::map<std::string, Summary> files = {
      {"/pkg/module.so", module}, {"/lib/libouter.so", {}}, {"/lib/libinner.so", {}}};
  files["/pkg/module.so"].needed = {"libouter.so"};
  files["/lib/libouter.so"].needed = {"libinner.so"};
  const auto open = [&](const std::string& path) {
    return files.contains(path) ? std::optional(Object{.path = path, .elf = &files.at(path)}) : std::nullopt;
  };
  const Search search = {.open = open,
                         .is_provided = [](const std::string& /*name*/) { return false; },
                         .library_path = library_path};
  const std::vector<Link> links =
      trace({{.path = "/pkg/module.so", .elf = &files.at("/pkg/module.so")}}, search);
  const Link* link = find_by(links, &Link::name, "libinner.so");
  REQUIRE(link);
  return link->route;
}

}  // namespace

TEST_CASE("DT_RPATH is inherited and comes first, and DT_RUNPATH is neither") {
  Summary module;
  module.rpath = {"/lib"};
  CHECK(route_to_inner(module, {"/lib"}) == Link::Route::InheritedRpath);
  module.runpath = {"/lib"};
  CHECK(route_to_inner(module) == Link::Route::Missing);
  CHECK(route_to_inner(module, {"/lib"}) == Link::Route::LibraryPath);
}

}  // namespace wheelsmith::elf
