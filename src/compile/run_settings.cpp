#include "compile/run_settings.hpp"

#include "base/json_mapping.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): nlohmann's macros.
namespace wheelsmith {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, number, count)
}  // namespace wheelsmith

namespace wheelsmith::compile {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(MachineLimits, jobs, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunSettings, folder, gate_folder, limits, memory_per_job,
                                                cell_folder, toolchain_folder, uses_ccache, notes_folder,
                                                helper_socket, shard, start)
// NOLINTEND(misc-use-internal-linkage)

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
