#include "compile/cache_use.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {

std::int64_t CacheUse::uncached_total() const {
  std::int64_t total = 0;
  for (const auto& [reason, count] : uncached) total += count;
  return total;
}

CacheUse CacheUse::read(const fs::path& log) {
  // Links, probes and compiles that fail give no object to keep, so they are not among these.
  const Strings obstacles = {"could_not_use_*",     "unsupported_*",  "multiple_source_files",
                             "compiled_and_linked", "internal_error", "bad_input_file",
                             "modified_input_file"};
  CacheUse use;
  const std::string text = sys::is_file(log) ? sys::read_file(log) : "";
  // For each call, the log has a comment that names its input, and a line for each counter that it raises.
  bool is_link = false;
  for (const std::string_view counter : lines(text)) {
    if (counter.starts_with('#')) is_link = matches_any({"*.o", "*.a", "*.so"}, counter);
    if (is_link) continue;
    if (counter == "direct_cache_hit" || counter == "preprocessed_cache_hit") ++use.hits;
    if (counter == "cache_miss") ++use.misses;
    if (matches_any(obstacles, counter)) ++use.uncached[std::string(counter)];
  }
  return use;
}

}  // namespace wheelsmith::compile
