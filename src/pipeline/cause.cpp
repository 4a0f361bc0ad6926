#include "pipeline/cause.hpp"

#include <vector>

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::pipeline {
namespace {

struct Kind {
  std::string name;
  Strings signs;
  bool can_retry_help;
  std::string advice;
};

/// In order, since a full disk may make a compiler die in other ways too.
const std::vector<Kind>& kinds() {
  // NOLINTBEGIN(modernize-use-designated-initializers): this reads best as a table.
  static const std::vector<Kind> all = {
      {"disk_full",
       {"*No space left on device*", "*Disk quota exceeded*"},
       false,
       "The disk is full. Make room, as with `wheelsmith cache prune --max-size`, and run again."},
      {"timeout",
       {"*timed out after*"},
       true,
       "It timed out. What was compiled is in the compile cache, so another run gets further."},
      {"out_of_memory",
       {"*Killed signal terminated program*", "*killed by signal 9 *", "*terminated with signal 9*",
        "*died due to signal 9*", "*command: Killed*", "*exit code 137*", "*virtual memory exhausted*",
        "*out of memory allocating*", "*LLVM ERROR: out of memory*", "*Cannot allocate memory*",
        "*std::bad_alloc*"},
       false,
       "It ran out of memory, or was killed as if it had. Raise build.memory_per_job, or lower --jobs."},
      {"hidden_download",
       {"*after asking the network for*", "*with the network cut*Network is unreachable*",
        "*with the network cut*Temporary failure*", "*with the network cut*not resolve*",
        "*with the network cut*Connection refused*", "*with the network cut*onnect to*"},
       false,
       "It needs a download. Add that to the recipe as an extra source, a dependency or a requirement."},
      {"network",
       {"*Could not resolve host*", "*Could not connect to server*", "*Timeout was reached*",
        "*Connection reset*", "*Connection refused*", "*HTTP status 5??*", "*HTTP status 429*",
        "*Temporary failure*", "*Max retries exceeded*", "*Download error*"},
       true,
       "The network failed. Run again."},
      {"cancelled", {}, true, "Its job was cancelled."},
      {"node_failure", {}, true, "Its node failed, or was taken back."}};
  // NOLINTEND(modernize-use-designated-initializers)
  return all;
}

}  // namespace

Cause Cause::of(std::string_view error) {
  const Kind* kind = find_by(kinds(), [&](const Kind& each) { return matches_any(each.signs, error); }, true);
  return {.name = kind ? kind->name : ""};
}

bool Cause::can_retry_help() const {
  const Kind* kind = find_by(kinds(), &Kind::name, name);
  return kind && kind->can_retry_help;
}

std::string Cause::advice() const {
  const Kind* kind = find_by(kinds(), &Kind::name, name);
  return kind ? kind->advice : "";
}

}  // namespace wheelsmith::pipeline
