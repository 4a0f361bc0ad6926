#include "compile/outside_inputs.hpp"

#include <sys/stat.h>

#include <deque>
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

/// Whether the file, or the link that leads to it, has changed since a time in nanoseconds.
bool has_changed_since(const fs::path& file, std::int64_t time) {
  return std::ranges::any_of(std::array{stat, lstat}, [&](const auto ask) {
    struct stat status = {};
    return ask(file.c_str(), &status) == 0 &&
           (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec > time;
  });
}

}  // namespace

OutsideInputs OutsideInputs::of(const CompilerRecord& record, const CompilerCalls& calls,
                                const store::Cache& cache) {
  // The cache's folder may have other uses, so only its own entries count as inside.
  std::set<std::string, std::less<>> own = {fs::weakly_canonical(record.folder().parent_path())};
  const fs::path real_root = fs::weakly_canonical(cache.root());
  for (const std::string& entry : cache.own_entries()) own.insert({cache.root() / entry, real_root / entry});
  for (const CompilerCall& call : calls) {
    for (const CompilerCall::Output& output : call.outputs) own.insert(output.path);
  }
  const auto is_own = [&](std::string_view path) {
    while (path.size() > 1 && !own.contains(path)) path = folder_of(path);
    return path.size() > 1;
  };

  OutsideInputs inputs;
  std::deque<std::string> paths;
  std::unordered_set<std::string_view> seen;
  for (const CompilerCall& call : calls) {
    record.for_each_file(call, [&](std::string_view path, bool was_found) {
      if (seen.contains(path)) return;
      seen.insert(paths.emplace_back(path));
      if (is_own(path)) return;
      const fs::path& file = inputs.files.emplace_back(path);
      if (was_found ? has_changed_since(file, call.start) : sys::is_file(file)) inputs.edited.push_back(file);
    });
  }
  return inputs;
}

}  // namespace wheelsmith::compile
