#include "base/text.hpp"
#include "base/wording.hpp"
#include "gpu/mentions.hpp"
#include "sys/folder.hpp"
#include "toolchain/rocm_sources.hpp"

namespace wheelsmith::toolchain {
namespace {

using Source = recipe::RocmSettings::Source;

constexpr std::string_view way_out =
    "install ROCm and set ROCM_PATH, or name AMD's SDK with --rocm-index or --rocm-tarball";

/// Why a ROCm will not do for the variant; empty if it will.
std::string rocm_misfit(const GpuToolkit& rocm, const recipe::Variant& variant) {
  if (!sys::is_file(rocm.compiler.front()) || hip_version(rocm.headers).empty())
    return "it has no bin/hipcc, or no HIP headers";
  if (rocm.root == "/usr")
    return "its headers are mixed with the system's, which are too new for a portable wheel";
  if (!rocm.is_stand_in && !is_of_series(version_in(rocm.version), variant.toolkit))
    return fmt("it is ROCm {}, not {}", rocm.version, variant.toolkit);
  for (const gpu::Target& target : variant.targets) {
    // AMD's hipcc would take its clang from the ROCm that these variables name.
    if (!probe({"env", "-u", "HIP_CLANG_PATH", "ROCM_PATH=" + rocm.root.native(),
                "HIP_PATH=" + rocm.root.native(), rocm.compiler.front(), "-x", "hip",
                "--offload-arch=" + target.text(), "--cuda-device-only", "-nogpuinc", "-nogpulib",
                "-fsyntax-only", "/dev/null"})
             .ok())
      return "it cannot compile for " + target.name;
  }
  return "";
}

std::optional<GpuToolkit> find_own(const recipe::Variant& variant, const Provisioner& provisioner,
                                   Strings& passed_over) {
  const Value& settings = provisioner.settings("rocm");
  for (const fs::path& root : installations(settings, variant.toolkit)) {
    GpuToolkit rocm = describe_rocm(root, settings);
    if (const std::string reason = rocm_misfit(rocm, variant); !reason.empty()) {
      passed_over.push_back(fmt("{}: {}", root, reason));
      continue;
    }
    rocm.tools = {{.name = "ROCm",
                   .version = rocm.version,
                   .origin = "system",
                   .path = root,
                   .version_in_old_locks = hip_version(rocm.headers)}};
    return rocm;
  }
  return std::nullopt;
}

/// A lock may ask for it, a variant by its version, and --config-dir by changing it.
bool is_fallback_wanted(const recipe::Variant& variant, const Provisioner& provisioner) {
  const Value& fallback = provisioner.settings("rocm")["stand_in"];
  const auto is_users = [&](const char* key) {
    return fallback[key].place().file != "configs/toolchains.toml";
  };
  const bool is_changed = is_users("compiler") || is_users("runtime");
  return variant.rocm.source == Source::Fallback || is_changed ||
         provisioner.settings("rocm")["debian"]["suites"].texts().empty() ||
         (!variant.toolkit.empty() && is_of_series(version_in(fallback["runtime"].text()), variant.toolkit));
}

GpuToolkit get_any_stand_in(const recipe::Variant& variant, const Provisioner& provisioner,
                            Strings& passed_over) {
  if (sys::host_machine() != "x86_64") fail("it is for x86_64 only");
  const bool needs_components = !variant.rocm.components.empty();
  if (is_fallback_wanted(variant, provisioner)) {
    if (needs_components) fail("its older runtime comes without {}", join(variant.rocm.components, ", "));
    return get_fallback_rocm(provisioner);
  }
  try {
    return get_stand_in_rocm(variant, provisioner);
  } catch (const Error& error) {
    // What a lock names must not be replaced.
    if (needs_components || !provisioner.debian_pins().all().fields().empty()) throw;
    passed_over.emplace_back(error.what());
    const bool is_offline = dynamic_cast<const store::NotCached*>(&error) != nullptr;
    const std::exception_ptr first = std::current_exception();
    try {
      return get_fallback_rocm(provisioner);
    } catch (const Error&) {
      if (is_offline) std::rethrow_exception(first);
      throw;
    }
  }
}

GpuToolkit stand_in(const recipe::Variant& variant, const Provisioner& provisioner, Strings& passed_over) {
  GpuToolkit rocm;
  try {
    rocm = get_any_stand_in(variant, provisioner, passed_over);
  } catch (const store::NotCached&) {
    throw;
  } catch (const Error& error) {
    fail_because(error.cause(), "{}the stand-in ROCm is unavailable: {}\nTo go on, {}",
                 variant.rocm.source == Source::Auto ? "there is no fitting ROCm here, and " : "",
                 error.what(), way_out);
  }
  rocm.is_stand_in = true;
  rocm.warnings.push_back(
      fmt("these wheels are built on the stand-in ROCm {}, which is not AMD's build, so `publish` needs "
          "--allow-stand-in. For a release, name AMD's SDK with --rocm-index or the recipe's rocm.index",
          rocm.version));
  if (!is_of_series(rocm.version, variant.toolkit))
    rocm.warnings.push_back(
        fmt("the variant asks for ROCm {}, but the stand-in's runtime is {}", variant.toolkit, rocm.version));
  return rocm;
}

GpuToolkit provision_rocm(const recipe::Variant& variant, const Provisioner& provisioner,
                          Strings& passed_over) {
  if (variant.rocm.source == Source::System)
    fail("this machine has no fitting ROCm{}\nTo go on, {}",
         passed_over.empty() ? "" : ":\n" + join(passed_over, "\n"), way_out);
  const bool is_sdk = variant.rocm.source == Source::Sdk;
  GpuToolkit rocm = is_sdk ? get_rocm_sdk(variant, provisioner) : stand_in(variant, provisioner, passed_over);
  if (const std::string reason = rocm_misfit(rocm, variant); !reason.empty())
    fail("{} does not fit the variant {}: {}", is_sdk ? "AMD's SDK" : "the stand-in ROCm", variant.name,
         reason);
  return rocm;
}

/// A runtime can drive only the GPUs that each of its layers knows by name.
void warn_of_unknown_targets(GpuToolkit& rocm, const recipe::Variant& variant,
                             const policy::Vendors& vendors) {
  const std::string runtime =
      rocm.is_stand_in ? fmt("the stand-in ROCm runtime, {},", rocm.version) : "ROCm " + rocm.version;
  for (const policy::Runtime& known : vendors.runtimes()) {
    for (const std::string& pattern : known.names_targets_in) {
      const Paths files = sys::list_folder(rocm.libraries, pattern);
      if (files.empty() || !sys::is_file(files.back())) continue;
      const Strings mentioned = gpu::amd_targets_mentioned(sys::File::open(files.back()));
      for (const std::string& target : variant.target_names()) {
        if (mentioned.empty() || contains(mentioned, target)) continue;
        rocm.knows_the_targets = false;
        add_unique(rocm.warnings, fmt("{0} is too old to drive {1}: the wheels hold real {1} code and "
                                      "import, but will not find that "
                                      "GPU. For a release, build with a ROCm that supports it",
                                      runtime, target));
      }
    }
  }
}

/// Those of the folders that exist.
Paths folders_in(const fs::path& root, const Value& names) {
  Paths folders = mapped(names.texts(), [&](const std::string& name) { return root / name; });
  std::erase_if(folders, std::not_fn(sys::is_folder));
  return folders;
}

}  // namespace

std::string hip_version(const fs::path& headers) {
  const fs::path file = headers / "hip/hip_version.h";
  if (!sys::is_file(file)) return "";
  const std::string text = sys::read_file(file);
  const auto part = [&](std::string_view name) {
    return trim(split_once(split_once(text, fmt("#define HIP_VERSION_{} ", name)).second, "\n").first);
  };
  return fmt("{}.{}", part("MAJOR"), part("MINOR"));
}

GpuToolkit describe_rocm(const fs::path& root, const Value& settings) {
  GpuToolkit rocm = {.compiler_name = "hipcc",
                     .compiler = {root / "bin/hipcc"},
                     .root = root,
                     .headers = root / "include",
                     .libraries = root / "lib",
                     .more_libraries = folders_in(root, settings["library_folders"]),
                     .clang_libraries = folders_in(root, settings["clang_library_folders"])};
  // A build number follows the hyphen. A ROCm without this file is old enough to share HIP's numbers.
  const fs::path version_file = root / settings["version_file"].text();
  if (sys::is_file(version_file)) rocm.version = trim(split_once(sys::read_text(version_file), "-").first);
  if (dotted_numbers(rocm.version).empty()) rocm.version = hip_version(rocm.headers);
  for (const fs::path& folder : folders_in(root, settings["clang_folders"])) {
    if (rocm.clang_folder.empty() && sys::is_file(folder / "clang++")) rocm.clang_folder = folder;
  }
  if (const Paths folders = folders_in(root, settings["device_library_folders"]); !folders.empty())
    rocm.device_libraries = folders.front();
  return rocm;
}

void choose_locked_rocm(const std::map<std::string, std::string>& tools, recipe::RocmSettings& settings) {
  const auto has = [&](std::string_view name) { return tools.contains(std::string(name)); };
  if (has(stand_in_runtime_tool))
    settings.source = has(fallback_headers_tool) ? Source::Fallback : Source::StandIn;
  if (has("ROCm")) settings.source = Source::System;
  if (!has(sdk_tool)) return;
  settings.source = Source::Sdk;
  settings.version = tools.at(std::string(sdk_tool));
}

GpuToolkit find_rocm(const recipe::Variant& variant, const Provisioner& provisioner) {
  if (variant.machine != sys::host_machine())
    fail("ROCm wheels for {} cannot be built on {}", variant.machine, sys::host_machine());
  const Value& known = provisioner.settings("rocm")["debian"]["components"];
  for (const std::string& component : variant.rocm.components) {
    if (known[component].is_null())
      fail("rocm.components names '{}', which is unknown; {}", component,
           suggest(component, mapped(known.fields(), &Field::key)));
  }
  Strings passed_over;
  const bool may_be_own = variant.rocm.source == Source::Auto || variant.rocm.source == Source::System;
  const std::optional<GpuToolkit> own =
      may_be_own ? find_own(variant, provisioner, passed_over) : std::nullopt;
  GpuToolkit rocm = own ? *own : provision_rocm(variant, provisioner, passed_over);
  rocm.tools.front().passed_over = passed_over;
  warn_of_unknown_targets(rocm, variant, provisioner.policy().vendors);
  return rocm;
}

}  // namespace wheelsmith::toolchain
