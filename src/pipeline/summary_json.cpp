#include <cmath>

#include "base/json.hpp"
#include "base/json_mapping.hpp"
#include "base/text.hpp"
#include "pipeline/summary.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann finds these by their arguments.
namespace wheelsmith {
void to_json(Json& json, Cause cause) { json = name_of(cause); }
void from_json(const Json& json, Cause& cause) { cause = cause_named(json.get<std::string>()); }
}  // namespace wheelsmith

namespace wheelsmith::toolchain {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tool, name, version, origin, path, passed_over)
}

namespace wheelsmith::shared_cache {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Traffic, address, fetched, stored, bytes_fetched,
                                                bytes_stored, damaged, failed_reads, failed_writes, error)
}

namespace wheelsmith::compile {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FileFigures, file, seconds, peak_memory, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CompileReport, costliest_files, compiler_seconds,
                                                run_again_alone, trace, shared_cache, shard,
                                                left_to_other_shards, needed_the_other_shards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CacheUse, hits, misses, uncached)
}  // namespace wheelsmith::compile

namespace wheelsmith::pipeline {

void to_json(Json& json, Stage stage) { json = name_of(stage); }
void from_json(const Json& json, Stage& stage) { stage = stage_named(json.get<std::string>()); }
void to_json(Json& json, CellResult::Status status) { json = name_of(status); }
void from_json(const Json& json, CellResult::Status& status) {
  const auto* const found = std::ranges::find(status_names, json.get<std::string>());
  status = found == status_names.end() ? CellResult::Status::Error
                                       : static_cast<CellResult::Status>(found - status_names.begin());
}
// NOLINTEND(misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CellResult, id, status, stage, error, cause, wheel,
                                                further_wheels, log, tree, tests, warnings, tools, seconds,
                                                stage_seconds, ran_again, compile_cache, compile)

namespace {

Value cell_result_json(CellResult result) {
  const auto round_to_tenths = [](double& seconds) { seconds = std::round(seconds * 10) / 10; };
  round_to_tenths(result.seconds);
  for (auto& [stage, seconds] : result.stage_seconds) round_to_tenths(seconds);
  Value json = to_value(result);
  for (const char* key : {"error", "cause", "wheel", "log", "tree", "tests"})
    json.set(key, Value::or_null(json[key].text()));
  json.set("ok", result.ok());
  json.set("retry_can_help", can_retry_help(result.cause));
  return json;
}

}  // namespace

Value summary_json(const std::vector<CellResult>& results) {
  return Value::table({{"schema", 1},
                       {"ok", std::ranges::all_of(results, &CellResult::ok)},
                       {"cells", mapped(results, cell_result_json)}});
}

std::vector<CellResult> reported_results(const fs::path& summary, const fs::path& tests) {
  try {
    auto results = from_value<std::vector<CellResult>>(parse_json(sys::read_file(summary), summary)["cells"]);
    const Value report = sys::is_file(tests) ? parse_json(sys::read_file(tests), tests) : Value();
    for (const Value& wheel : report["wheels"].items()) {
      const testing::Result tested = testing::Result::from_json(wheel);
      const std::string abi = pep::Python::parse(tested.python).transform(&pep::Python::abi_tag).value_or("");
      for (CellResult& result : results) {
        if (result.id.ends_with(
                fmt("{}-{}", recipe::id_part(recipe::against_from_json(tested.against)), abi)))
          result.tested = tested;
      }
    }
    return results;
  } catch (const Error&) {
    return {};
  }
}

std::vector<CellResult> for_each_cell(const recipe::Build& build, CellResult failure) {
  return mapped(build.cells, [&](const recipe::Cell* cell) {
    failure.id = cell->id;
    return failure;
  });
}

std::string cell_ids(const recipe::Build& build) {
  return join(mapped(build.cells, [](const recipe::Cell* cell) { return cell->id; }), ",");
}

}  // namespace wheelsmith::pipeline
