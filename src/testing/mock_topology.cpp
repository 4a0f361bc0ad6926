#include "testing/mock_topology.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "sys/file.hpp"

namespace wheelsmith::testing {
namespace {

/// As in drivers/mock_amdgpu/mock.hpp.
constexpr int gpu_id = 4242;
constexpr std::int64_t has_sram_ecc = std::int64_t{1} << 26U;

void write_properties(const fs::path& folder, const Value& properties) {
  std::string text;
  for (const auto& [name, value] : properties.fields())
    text += fmt("{} {}\n", name,
                value.kind() == Value::Kind::Text ? value.text() : std::to_string(value.integer()));
  sys::write_file(folder / "properties", text);
}

/// 90010 for gfx90a: its last two characters are hexadecimal digits.
int version_number(const std::string& name) {
  const size_t minor = name.size() - 2;
  const auto digit = [&](size_t at) { return std::stoi(name.substr(at, 1), nullptr, 16); };
  return (std::stoi(name.substr(3, minor - 3)) * 10000) + (digit(minor) * 100) + digit(minor + 1);
}

Value gpu_properties(const gpu::Target& target, const Value& settings) {
  Value properties = settings["gpu"];
  for (const auto& [glob, changes] : settings["target"].fields()) {
    if (!matches(glob, target.name)) continue;
    for (const auto& [name, value] : changes.fields()) properties.set(name, value);
  }
  properties.set("gfx_target_version", version_number(target.name));
  if (!target.features.contains("sramecc-"))
    properties.set("capability", properties["capability"].integer() + has_sram_ecc);
  return properties;
}

}  // namespace

void write_mock_topology(const fs::path& folder, const gpu::Target& target, const Value& settings) {
  sys::write_file(folder / "generation_id", "1\n");
  sys::write_file(folder / "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
  // Node 0 is the CPU and node 1 the GPU. Each has one bank of memory, and a link to the other.
  for (const int node : {0, 1}) {
    const fs::path home = folder / "nodes" / std::to_string(node);
    sys::write_file(home / "gpu_id", fmt("{}\n", node == 0 ? 0 : gpu_id));
    write_properties(home, node == 0 ? settings["cpu"] : gpu_properties(target, settings));
    Value memory = settings["memory"];
    memory.set("heap_type", node);
    write_properties(home / "mem_banks/0", memory);
    Value link = settings["link"];
    link.set("node_from", node);
    link.set("node_to", 1 - node);
    write_properties(home / "io_links/0", link);
  }
  int number = 0;
  for (const Value& cache : settings["cache"].items())
    write_properties(folder / "nodes/1/caches" / std::to_string(number++), cache);
}

}  // namespace wheelsmith::testing
