#include "base/text.hpp"
#include "sys/folder.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {
namespace {

Paths folders_at(const Value& place, const Value& settings, const std::string& series) {
  place.allow_only({"variable", "program", "command", "folder"});
  if (place.fields().size() != 1) place.refuse("give one of variable, program, command and folder");
  const auto& [kind, value] = place.fields().front();
  if (kind == "variable") return {sys::variable(value.text().c_str())};
  if (kind == "folder") {
    const fs::path pattern =
        filled_in(value.text(), {{"folder", settings["folder"].text()}, {"series", series}});
    return sys::list_folder(pattern.parent_path(), pattern.filename().native());
  }
  const Strings argv = value.texts();
  const auto program = argv.empty() ? std::nullopt : sys::find_program(argv.front());
  if (!program) return {};
  if (kind == "program") return {fs::canonical(*program).parent_path().parent_path()};
  const sys::Outcome answer = probe(argv);
  return answer.ok() ? Paths{trim(answer.standard_output)} : Paths();
}

}  // namespace

Paths installations(const Value& settings, const std::string& series) {
  Paths roots;
  for (const Value& place : settings["look_in"].items()) {
    for (const fs::path& root : folders_at(place, settings, series)) {
      if (!root.empty()) add_unique(roots, sys::normal(root));
    }
  }
  return roots;
}

}  // namespace wheelsmith::toolchain
