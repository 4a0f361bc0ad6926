#include "testing/hardware.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "base/shipped.hpp"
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

struct AmdDevice {
  Gpu gpu;
  std::string uuid;
};

/// `list` is the value of a variable such as HIP_VISIBLE_DEVICES. It ends at an item that names no device.
std::vector<AmdDevice> selected(const std::vector<AmdDevice>& devices, const std::string& list) {
  std::vector<AmdDevice> chosen;
  for (const std::string& item : split(list, ',')) {
    const AmdDevice* device = find_by(devices, &AmdDevice::uuid, lower(trim(item)));
    if (const auto index = parse_number(trim(item)); index && *index < devices.size())
      device = &devices[*index];
    if (!device) break;
    chosen.push_back(*device);
  }
  return chosen;
}

std::vector<Gpu> listed_nvidia_gpus() {
  const sys::Environment environment = sys::host_environment();
  const auto visible = environment.find("CUDA_VISIBLE_DEVICES");
  const bool are_hidden =
      visible != environment.end() && (visible->second.empty() || visible->second == "-1");
  if (are_hidden || !sys::find_program("nvidia-smi")) return {};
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

bool can_open(const fs::path& device) {
  // A cgroup can refuse a device that its permissions allow.
  return sys::Descriptor(open(device.c_str(), O_RDWR | O_CLOEXEC)).number() >= 0;
}

}  // namespace

std::vector<Gpu> usable_amd_gpus(const sys::Environment& environment, const fs::path& root) {
  if (!can_open(root / "dev/kfd")) return {};
  Paths nodes = sys::list_folder(root / "sys/class/kfd/kfd/topology/nodes");
  std::ranges::sort(nodes, {}, [](const fs::path& node) { return parse_number(node.filename().native()); });
  std::vector<AmdDevice> devices;
  for (const fs::path& node : nodes) {
    const std::string properties = kernel_file(node / "properties");
    // 90010 is gfx90a, and a CPU has 0.
    const std::uint64_t number = parse_number(field(properties, "gfx_target_version")).value_or(0);
    if (number == 0 || !can_open(root / ("dev/dri/renderD" + field(properties, "drm_render_minor"))))
      continue;
    devices.push_back(
        {.gpu = {.name = "AMD",
                 .target = {.name = fmt("gfx{}{:x}{:x}", number / 10000, number / 100 % 100, number % 100)},
                 .driver = std::string(trim("amdgpu " + kernel_file(root / "sys/module/amdgpu/version")))},
         .uuid = fmt("gpu-{:016x}", parse_number(field(properties, "unique_id")).value_or(0))});
  }
  // ROCr chooses first, and HIP then chooses among those by the first of its variables that is set.
  if (environment.contains("ROCR_VISIBLE_DEVICES"))
    devices = selected(devices, environment.at("ROCR_VISIBLE_DEVICES"));
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (environment.contains(name)) return mapped(selected(devices, environment.at(name)), &AmdDevice::gpu);
  }
  return mapped(devices, &AmdDevice::gpu);
}

std::vector<Gpu> usable_nvidia_gpus(sys::Command python, Strings& notes) {
  sys::write_file(python.folder / "cuda_probe.py", shipped("src/testing/cuda_probe.py"));
  const fs::path report = python.folder / "cuda.json";
  append(python.argv, Strings{"cuda_probe.py", report});
  python.log = nullptr;
  if (const sys::Outcome outcome = sys::run(python); !outcome.ok()) {
    const bool is_absent = outcome.output.contains("libcuda.so.1: cannot open");
    if (!is_absent || !listed_nvidia_gpus().empty())
      notes.push_back(fmt("the tests cannot use NVIDIA's driver: {}",
                          outcome.output.empty() ? outcome.status_text() : last_lines(outcome.output, 1)));
    return {};
  }
  const Value answer = parse_json(sys::read_file(report), report);
  return mapped(answer["gpus"].items(), [&](const Value& gpu) {
    return Gpu{.name = gpu["name"].text(),
               .target = gpu::Target::parse(gpu["target"].text()).value_or(gpu::Target()),
               .driver = "NVIDIA, for CUDA " + answer["cuda"].text(),
               .cuda = dotted_numbers(answer["cuda"].text())};
  });
}

std::vector<Gpu> find_gpus() {
  std::vector<Gpu> gpus = listed_nvidia_gpus();
  append(gpus, usable_amd_gpus(sys::host_environment()));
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
