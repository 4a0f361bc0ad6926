#pragma once

#include <map>
#include <span>

#include "compile/compiler_record.hpp"
#include "compile/run_settings.hpp"

// What each file took when it was last compiled. That decides how many compilers run, which shard gets a
// file, and how long a build has left.
namespace wheelsmith::compile {

/// By unit; see call_outline.hpp.
using FileCosts = std::map<std::string, CompileCost>;

/// Returns the costs that the calls tell. A call that tells none, as a hit may, takes it from `earlier`.
FileCosts costs_of(std::span<const CompilerCall> calls, const FileCosts& earlier);

/// These two write and read a line for each unit. A damaged line is passed over.
std::string costs_text(const FileCosts& costs);
FileCosts parse_costs(std::string_view text);
/// Reads one unit's line from such a text, or from that of `owners_text`. Returns nothing if there is none.
std::string_view line_of_unit(std::string_view text, const std::string& unit);

/// A source of the tree, which the build may or may not compile.
struct SourceFile {
  std::string unit;
  std::uint64_t size = 0;
};

/// Deals the units out to `count` shards. Every shard that has the same costs and sources deals alike.
std::string owners_text(const FileCosts& costs, std::vector<SourceFile> sources, unsigned count);
/// Returns the number of the shard that compiles a unit, whether or not it was dealt.
unsigned owner_of(std::string_view owners, const std::string& unit, unsigned count);

}  // namespace wheelsmith::compile
