#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_litter(std::string_view path) {
  static const Strings folders = words(
      "__pycache__ __MACOSX .hg .svn .idea .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache "
      "CMakeFiles");
  static const Strings files = words(".DS_Store Thumbs.db .coverage CMakeCache.txt nohup.out");
  const bool by_ending = std::ranges::any_of(std::array{".pyc", ".pyo", ".orig", ".rej", ".swp", ".bak", "~"},
                                             [&](const char* end) { return path.ends_with(end); });
  return by_ending || contains(files, base_name(path)) || base_name(path).starts_with("._") ||
         std::ranges::any_of(split(folder_of(path), '/'),
                             [](const std::string& folder) { return contains(folders, folder); });
}

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.is_folder() && is_litter(member.name)) found.add("it does not belong in a release");
}

const Registered registered({
    .id = "archive/litter",
    .severity = Severity::Warning,
    .finds = "The wheel has bytecode, backups, or files that tools leave behind.",
    .why = "It was packed from a working tree, and may hold other accidents.",
    .fix = "build from a clean checkout, or exclude them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
