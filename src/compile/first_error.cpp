#include "compile/first_error.hpp"

#include <algorithm>
#include <span>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::compile {
namespace {

constexpr size_t lines_shown = 6;
constexpr size_t longest_line = 300;

std::string excerpt(std::span<const std::string_view> all, size_t first) {
  Strings shown;
  for (const std::string_view line : all.subspan(first, std::min(lines_shown, all.size() - first))) {
    if (!shown.empty() &&
        (line.starts_with("ninja: ") || line.starts_with('[') || line.starts_with("Traceback")))
      break;
    shown.emplace_back(line.substr(0, longest_line));
  }
  return join(shown, "\n");
}

}  // namespace

std::string first_error(std::string_view output) {
  // The most telling kinds first: the machine's troubles, then a compiler's own words, then those of the
  // tools that ran it.
  const std::vector<Strings> kinds = {
      {"*No space left on device*", "*Disk quota exceeded*", "*Killed signal terminated*",
       "*memory exhausted*", "*out of memory*"},
      {"*: error:*", "*: fatal error:*", "*): error *", "*: undefined reference to *", "ld*: *", "*[-/]ld: *",
       "*[-/]ld.*: *", "*: relocation truncated to fit: *", "* fatal  *:*"},
      {"CMake Error*", "*: not found", "*: command not found"},
      {"error: *", "ERROR: *", "[A-Z]*Error: *", "[A-Z]*Exception: *"},
  };
  std::vector<std::string_view> all = lines(output);
  std::erase_if(all, [](std::string_view line) { return trim(line).empty(); });
  for (const Strings& patterns : kinds) {
    const auto found = std::ranges::find_if(all, [&](std::string_view line) {
      const bool is_cmake_status = line.starts_with("-- ");
      return !is_cmake_status && !line.contains("warning:") && matches_any(patterns, line.substr(0, 1000));
    });
    if (found == all.end()) continue;
    const std::string first = excerpt(all, static_cast<size_t>(found - all.begin()));
    // The first may be that of a probe, which the build took in its stride. Then its own last word tells
    // more.
    const bool is_probe = matches_any({"*/tmp/tmp*", "*/CMakeScratch/*", "*conftest.c*"}, *found);
    return is_probe && !first.contains(all.back())
               ? fmt("{}\n...\n{}", first, all.back().substr(0, longest_line))
               : first;
  }
  return last_lines(output, lines_shown);
}

}  // namespace wheelsmith::compile
