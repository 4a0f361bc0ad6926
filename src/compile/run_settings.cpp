#include "compile/run_settings.hpp"

#include "base/json_mapping.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"

namespace wheelsmith::compile {

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, number, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MachineLimits, jobs, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunSettings, folder, gate_folder, limits, memory_per_job,
                                                cell_folder, toolchain_folder, uses_ccache, notes_folder,
                                                helper_socket, shard, start)
// NOLINTEND(misc-use-internal-linkage)

Shard Shard::parse(std::string_view text) {
  constexpr std::uint64_t most = 10'000;
  const std::uint64_t number = parse_number(split_once(text, "/").first).value_or(0);
  const std::uint64_t count = parse_number(split_once(text, "/").second).value_or(0);
  if (number == 0 || number > count || count > most)
    fail("--shard {}: write it as K/N, where K is from 1 to N, as in 2/8", text);
  return {.number = static_cast<unsigned>(number), .count = static_cast<unsigned>(count)};
}

RunSettings RunSettings::of_this_build() {
  const fs::path file = sys::variable(variable);
  return sys::is_file(file) ? Json::parse(sys::read_file(file)).get<RunSettings>() : RunSettings();
}

fs::path RunSettings::save() const {
  fs::path file = fs::path(folder) / "settings.json";
  sys::write_file(file, Json(*this).dump(-1, ' ', false, Json::error_handler_t::replace));
  return file;
}

}  // namespace wheelsmith::compile
