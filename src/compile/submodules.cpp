#include "compile/submodules.hpp"

#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

/// Returns the folders that .gitmodules names, and those that it names in them.
Paths listed_submodules(const fs::path& project) {
  Paths found;
  const std::string text =
      sys::is_file(project / ".gitmodules") ? sys::read_file(project / ".gitmodules") : "";
  for (const std::string_view line : lines(text)) {
    const auto [key, value] = split_once(line, "=");
    const fs::path submodule = project / replace_all(trim(value), "\"", "");
    if (trim(key) != "path" || !sys::is_inside(submodule, project) || sys::is_inside(project, submodule))
      continue;
    found.push_back(submodule);
    append(found, listed_submodules(submodule));
  }
  return found;
}

}  // namespace

std::vector<SubmoduleFault> submodule_faults(const Request& request) {
  std::vector<SubmoduleFault> faults;
  for (size_t i = 0; i < request.cell.sources.size(); ++i) {
    const recipe::Source& source = request.cell.sources[i];
    const fs::path root = request.tree / source.into;
    const Snapshots::Folder* snapshot = request.sources.snapshot_of(i);
    const bool is_checkout = snapshot && !snapshot->head.commit.empty();
    // A step may have updated the submodules of the copy.
    const Paths suspects =
        is_checkout ? mapped(unsettled_submodules(sys::is_folder(root / ".git") ? root : source.path),
                             [&](const std::string& path) { return root / path; })
                    : listed_submodules(root);
    for (const fs::path& folder : suspects) {
      if (!sys::is_folder(folder)) continue;
      const bool is_empty = fs::is_empty(folder);
      if (is_empty || (is_checkout && fs::exists(source.path / folder.lexically_relative(root) / ".git")))
        faults.push_back({.path = folder.lexically_relative(request.tree),
                          .is_empty = is_empty,
                          .is_in_checkout = is_checkout});
    }
  }
  return faults;
}

Strings explain(const std::vector<SubmoduleFault>& faults,
                const std::function<bool(const std::string&)>& seems_to_matter) {
  std::map<std::string, Strings> by_advice;
  for (const SubmoduleFault& fault : faults) {
    if (fault.is_in_checkout) {
      by_advice[fmt("{}; run `git submodule update --init --recursive`",
                    fault.is_empty ? "not checked out" : "at another commit than the project records")]
          .push_back(fault.path);
    } else if (seems_to_matter(fault.path)) {
      by_advice["empty, as in the archives that code hosts make; use source.git, or an [[extra_source]]"]
          .push_back(fault.path);
    }
  }
  return mapped(by_advice, [](const auto& entry) {
    const auto& [advice, paths] = entry;
    return fmt("the {} {} {} {}", paths.size() == 1 ? "submodule" : "submodules", abridged(paths),
               paths.size() == 1 ? "is" : "are", advice);
  });
}

}  // namespace wheelsmith::compile
