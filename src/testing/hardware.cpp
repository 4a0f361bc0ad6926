#include "testing/hardware.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/format.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::testing {
namespace {

/// Files of /proc and /sys do not know their size. Empty if there is no such file.
std::string kernel_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::string(trim(text.str()));
}

/// The rest of the first line that starts with `key`.
std::string field(const std::string& text, std::string_view key) {
  Scanner in(split_once(text, text.starts_with(key) ? std::string(key) : fmt("\n{}", key)).second);
  in.take_while([](char c) { return c == ' ' || c == '\t' || c == ':' || c == '='; });
  return replace_all(in.take_until("\n"), "\"", "");
}

bool are_hidden_by(const Strings& variables) {
  const sys::Environment environment = sys::host_environment();
  return std::ranges::any_of(variables, [&](const std::string& name) {
    return environment.contains(name) && (environment.at(name).empty() || environment.at(name) == "-1");
  });
}

std::vector<Gpu> nvidia_gpus() {
  if (!sys::find_program("nvidia-smi") || are_hidden_by({"CUDA_VISIBLE_DEVICES"})) return {};
  const sys::Outcome answer = toolchain::probe(
      {"nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"});
  std::vector<Gpu> gpus;
  for (const std::string_view line : lines(answer.standard_output)) {
    const Strings columns = split(line, ',');
    const auto target = answer.ok() && columns.size() == 3 ? gpu::Target::parse(columns[1]) : std::nullopt;
    if (target)
      gpus.push_back({.name = columns[0], .target = *target, .driver = fmt("NVIDIA {}", trim(columns[2]))});
  }
  return gpus;
}

std::vector<Gpu> amd_gpus() {
  if (access("/dev/kfd", R_OK | W_OK) != 0 || are_hidden_by({"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}))
    return {};
  std::vector<Gpu> gpus;
  for (const fs::path& node : sys::list_folder("/sys/class/kfd/kfd/topology/nodes")) {
    // 90010 is gfx90a, and a CPU has 0.
    const std::uint64_t number =
        parse_number(field(kernel_file(node / "properties"), "gfx_target_version")).value_or(0);
    if (number == 0) continue;
    gpus.push_back(
        {.name = "AMD",
         .target = {.name = fmt("gfx{}{:x}{:x}", number / 10000, number / 100 % 100, number % 100)},
         .driver = std::string(trim("amdgpu " + kernel_file("/sys/module/amdgpu/version")))});
  }
  return gpus;
}

}  // namespace

std::vector<Gpu> find_gpus() {
  std::vector<Gpu> gpus = nvidia_gpus();
  append(gpus, amd_gpus());
  return gpus;
}

Value describe_machine(const std::vector<Gpu>& gpus) {
  const std::string model = field(kernel_file("/proc/cpuinfo"), "model name");
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  const Strings all = mapped(gpus, [](const Gpu& gpu) { return fmt("{} ({})", gpu.name, gpu.target.name); });
  Strings kinds;
  Strings drivers;
  for (const std::string& kind : all) add_unique(kinds, fmt("{} x {}", std::ranges::count(all, kind), kind));
  for (const Gpu& gpu : gpus) add_unique(drivers, gpu.driver);
  return Value::table(
      {{"OS", fmt("{}, Linux {}, glibc {}", field(kernel_file("/etc/os-release"), "PRETTY_NAME"),
                  kernel_file("/proc/sys/kernel/osrelease"), sys::host_glibc())},
       {"CPU", fmt("{}, {}, {} of memory", model.empty() ? sys::host_machine() : model,
                   count_of(sys::usable_cores(), "core"), human_size(memory))},
       {"GPU", gpus.empty() ? "none" : join(kinds, ", ")},
       {"driver", gpus.empty() ? "none" : join(drivers, ", ")}});
}

}  // namespace wheelsmith::testing
