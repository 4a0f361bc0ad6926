#include "base/cause.hpp"

#include <cerrno>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith {
namespace {

struct Description {
  Cause cause;
  std::string_view name;
  std::vector<std::string_view> signs;
  bool can_retry_help;
  std::string_view advice;
};

/// In order, since a full disk may make a compiler die in other ways too.
const std::vector<Description>& descriptions() {
  // NOLINTBEGIN(modernize-use-designated-initializers): this reads best as a table.
  static const std::vector<Description> all = {
      {Cause::None, "", {}, false, ""},
      {Cause::DiskFull,
       "disk_full",
       {"No space left on device", "Disk quota exceeded"},
       false,
       "The disk is full. Make room, as with `wheelsmith cache prune --max-size`, and run again."},
      {Cause::Timeout,
       "timeout",
       {},
       true,
       "It timed out. What was compiled is in the compile cache, so another run gets further."},
      {Cause::OutOfMemory,
       "out_of_memory",
       {"Killed signal terminated program", "killed by signal 9 ", "terminated with signal 9",
        "died due to signal 9", "command: Killed", "exit code 137", "virtual memory exhausted",
        "out of memory allocating", "LLVM ERROR: out of memory", "Cannot allocate memory",
        "of 'std::bad_alloc'"},
       false,
       "It ran out of memory, or was killed as if it had. Raise build.memory_per_job, or lower --jobs."},
      {Cause::HiddenDownload,
       "hidden_download",
       {},
       false,
       "What it downloads must be in the recipe, as an extra source, a dependency or a requirement."},
      {Cause::Network,
       "network",
       {"Could not resolve", "ould not connect to", "Failed to connect to", "Network is unreachable",
        "Timeout was reached", "Connection reset", "Connection refused", "Temporary failure",
        "Max retries exceeded", "Download error"},
       true,
       "The network failed. Run again."},
      {Cause::Cancelled, "cancelled", {}, true, "Its job was cancelled."},
      {Cause::NodeFailure, "node_failure", {}, true, "Its node failed, or was taken back."}};
  // NOLINTEND(modernize-use-designated-initializers)
  return all;
}

const Description& describe(Cause cause) { return *find_by(descriptions(), &Description::cause, cause); }

}  // namespace

std::string_view name_of(Cause cause) { return describe(cause).name; }
bool can_retry_help(Cause cause) { return describe(cause).can_retry_help; }
std::string_view advice_for(Cause cause) { return describe(cause).advice; }

Cause cause_named(std::string_view name) {
  const Description* found = find_by(descriptions(), &Description::name, name);
  return found ? found->cause : Cause::None;
}

Cause cause_in_log(std::string_view output) {
  for (const Description& each : descriptions()) {
    if (std::ranges::any_of(each.signs, [&](std::string_view sign) { return output.contains(sign); }))
      return each.cause;
  }
  return Cause::None;
}

Cause cause_of_errno(int number) {
  if (number == ENOSPC || number == EDQUOT) return Cause::DiskFull;
  return number == ENOMEM ? Cause::OutOfMemory : Cause::None;
}

}  // namespace wheelsmith
