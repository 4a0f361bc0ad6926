#include "base/text.hpp"
#include "gpu/mentions.hpp"
#include "sys/folder.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {
namespace {

constexpr std::string_view way_out =
    "install ROCm and set ROCM_PATH (AMD's rocm[libraries,devel] wheels will do), or build in a Debian "
    "container";

std::string hip_version(const fs::path& headers) {
  const fs::path file = headers / "hip/hip_version.h";
  if (!sys::is_file(file)) return "";
  const std::string text = sys::read_file(file);
  const auto part = [&](std::string_view name) {
    return trim(split_once(split_once(text, fmt("#define HIP_VERSION_{} ", name)).second, "\n").first);
  };
  return fmt("{}.{}", part("MAJOR"), part("MINOR"));
}

/// Why a compiler cannot make code for the variant; empty if it can.
std::string missing_target(const Strings& compiler, const recipe::Variant& variant) {
  for (const gpu::Target& target : variant.targets) {
    Strings command = compiler;
    append(command, Strings{"-x", "hip", "--offload-arch=" + target.text(), "--cuda-device-only", "-nogpuinc",
                            "-nogpulib", "-fsyntax-only", "/dev/null"});
    if (!probe(command).ok()) return "it cannot compile for " + target.name;
  }
  return "";
}

std::string misfit(const fs::path& root, const recipe::Variant& variant) {
  const std::string version = hip_version(root / "include");
  if (!sys::is_file(root / "bin/hipcc") || version.empty()) return "it has no bin/hipcc, or no HIP headers";
  if (root == "/usr")
    return "its headers are mixed with the system's, which are too new for a portable wheel";
  if (!is_of_series(version, variant.toolkit)) return fmt("it is ROCm {}, not {}", version, variant.toolkit);
  return missing_target({root / "bin/hipcc"}, variant);
}

std::string root_from_rocm_sdk() {
  if (!sys::find_program("rocm-sdk")) return "";
  const sys::Outcome answer = probe({"rocm-sdk", "path", "--root"});
  return answer.ok() && !trim(answer.output).empty() ? std::string(lines(trim(answer.output)).back()) : "";
}

GpuToolkit stand_in(const recipe::Variant& variant, const Provider& provider) {
  const Value& settings = provider.settings("rocm").at("stand_in");
  if (sys::host_machine() != "x86_64")
    fail("there is no ROCm here, and the stand-in is for x86_64 only; {}", way_out);

  const Strings compiler_specs = settings["compiler"].texts();
  const std::string runtime_spec = settings["runtime"].text();
  Strings absent;
  const auto get = [&](const std::function<fs::path()>& part) {
    try {
      return part();
    } catch (const store::NotCached& error) {
      absent.emplace_back(error.thing());
      return fs::path();
    } catch (const Error& error) {
      fail("there is no ROCm here, and the stand-in for it is not to be had: {}\nTo go on, {}", error.what(),
           way_out);
    }
  };
  const fs::path headers = get([&] {
    return provider.debian(settings["headers"]["package"].text(), settings["headers"]["suite"].text()) /
           "usr";
  });
  const fs::path clang = get([&] { return provider.conda(compiler_specs); });
  const fs::path runtime = get([&] { return provider.conda({runtime_spec}); });
  if (!absent.empty()) throw store::NotCached("a stand-in for ROCm:\n" + join(absent, "\n"));

  GpuToolkit toolkit = {
      .tools = {{.name = "stand-in ROCm: clang",
                 .version = conda_version(clang, compiler_specs.front()),
                 .origin = "conda-forge",
                 .path = clang / "bin/clang++"},
                {.name = "stand-in ROCm: HIP runtime",
                 .version = conda_version(runtime, runtime_spec),
                 .origin = "conda-forge",
                 .path = runtime},
                {.name = "stand-in ROCm: HIP headers",
                 .version = hip_version(headers / "include"),
                 .origin = "Debian",
                 .path = headers}},
      .compiler = {clang / "bin/clang++", "--no-default-config"},
      .compile_flags = {"--rocm-path=" + headers.string(),
                        "--rocm-device-lib-path=" + (clang / "lib/amdgcn/bitcode").string()},
      .headers = headers / "include",
      .libraries = runtime / "lib",
      .bundle_host = settings["bundle_host"].texts(),
      .is_stand_in = true};
  if (const std::string reason = missing_target(toolkit.compiler, variant); !reason.empty()) {
    fail("the stand-in ROCm will not do, as {}; {}", reason, way_out);
  }
  if (const std::string& version = toolkit.tools[1].version; !is_of_series(version, variant.toolkit)) {
    toolkit.warnings.push_back(
        fmt("the variant asks for ROCm {}, but the stand-in's runtime is {}", variant.toolkit, version));
  }
  return toolkit;
}

/// A runtime can drive only the GPUs that it knows by name.
void warn_of_unknown_targets(GpuToolkit& toolkit, const std::string& runtime, const recipe::Variant& variant,
                             const policy::Vendors& vendors) {
  for (const policy::Runtime& known : vendors.runtimes()) {
    const Paths files = known.names_targets_in.empty()
                            ? Paths()
                            : sys::list_folder(toolkit.libraries, known.names_targets_in);
    if (files.empty()) continue;
    const Strings mentioned = gpu::amd_targets_mentioned(sys::File::open(files.front()));
    for (const gpu::Target& target : variant.targets) {
      if (contains(mentioned, target.name)) continue;
      toolkit.warnings.push_back(fmt(
          "{} is too old to drive {}: the wheels hold real {} code and import, but will not find that GPU. "
          "For a release, build with a ROCm that supports it",
          runtime, target.name, target.name));
    }
  }
}

}  // namespace

GpuToolkit find_rocm(const recipe::Variant& variant, const Provider& provider) {
  if (variant.machine != sys::host_machine())
    fail("ROCm wheels for {} cannot be built on {}", variant.machine, sys::host_machine());
  const std::string usual = provider.settings("rocm")["folder"].text();
  std::optional<GpuToolkit> own;
  Strings passed_over;
  for (const std::string& folder : {sys::variable("ROCM_PATH"), root_from_rocm_sdk(),
                                    installation_of("hipcc"), sys::is_folder(usual) ? usual : ""}) {
    if (folder.empty() || own) continue;
    const fs::path root = sys::normal(folder);
    if (const std::string reason = misfit(root, variant); !reason.empty()) {
      add_unique(passed_over, fmt("{}: {}", root, reason));
      continue;
    }
    own = {.tools =
               {{.name = "ROCm", .version = hip_version(root / "include"), .origin = "system", .path = root}},
           .compiler = {root / "bin/hipcc"},
           .root = root,
           .headers = root / "include",
           .libraries = root / "lib"};
  }
  GpuToolkit toolkit = own ? *own : stand_in(variant, provider);
  toolkit.compiler_name = "hipcc";
  toolkit.needs_host_flags = true;
  toolkit.tools.front().passed_over = passed_over;
  const std::string runtime = own ? "ROCm " + toolkit.tools[0].version
                                  : fmt("the stand-in ROCm runtime, {},", toolkit.tools[1].version);
  warn_of_unknown_targets(toolkit, runtime, variant, provider.policy().vendors);
  return toolkit;
}

}  // namespace wheelsmith::toolchain
