#include "base/text.hpp"
#include "elf/summary.hpp"
#include "pep/wheel_name.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/gpu_toolkit.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::toolchain {
namespace {

class CudaFinder {
 public:
  CudaFinder(const recipe::Variant& variant, const Provisioner& provisioner)
      : variant_(&variant), provisioner_(&provisioner), settings_(&provisioner.settings("cuda")) {}

  GpuToolkit find(const policy::LinuxTag& platform) const {
    const Tool nvcc = find_nvcc();
    const fs::path root = nvcc.path.parent_path().parent_path();
    GpuToolkit toolkit = {.tools = {nvcc},
                          .version = nvcc.version,
                          .compiler_name = "nvcc",
                          .compiler = {nvcc.path},
                          .root = root,
                          .headers = headers_of(root),
                          .libraries = libraries_of(root)};
    toolkit.newest_compilers = {.gcc = limit_for(nvcc, "newest_gcc"),
                                .clang = limit_for(nvcc, "newest_clang")};
    if (variant_->machine != sys::host_machine()) aim_at_other_machine(toolkit, platform);
    if (const std::string runtime = runtime_name(nvcc.version); !sys::is_file(toolkit.libraries / runtime)) {
      fail("nvcc is {}, but {} has no {}; the major versions of the compiler and the runtime must agree",
           nvcc.version, toolkit.libraries, runtime);
    }
    return toolkit;
  }

  fs::path find_driver_stub(const std::string& machine) const {
    const Value& stub = settings_->at("driver_stub");
    const bool is_native = machine == sys::host_machine();
    const auto stub_in = [&](const fs::path& root) {
      return (is_native ? libraries_of(root) : target_folder(root, machine) / "lib") / stub["file"].text();
    };
    for (const fs::path& root : installations(*settings_, variant_->toolkit)) {
      if (sys::is_file(stub_in(root))) return stub_in(root);
    }
    if (!is_native) return stub_for_other_machine(find_driver_stub(sys::host_machine()), machine);
    const std::string package = stub["package"].text();
    fs::path provisioned = stub_in(provisioner_->conda({package + "=" + series()}));
    if (!sys::is_file(provisioned)) fail("{} has no {}", package, stub["file"].text());
    return provisioned;
  }

 private:
  /// No wheel has the stub. It has the same functions on every machine, and each only returns
  /// CUDA_ERROR_STUB_LIBRARY.
  fs::path stub_for_other_machine(const fs::path& native, const std::string& machine) const {
    const sys::File file = sys::File::open(native);
    const elf::Summary library = elf::Summary::read(file);
    std::string code;
    for (const elf::Symbol& symbol : library.symbols) {
      if (symbol.is_exported() && symbol.name.starts_with("cu") &&
          std::ranges::all_of(symbol.name, is_word_character))
        code += fmt("int {}(void) {{ return 34; }}\n", symbol.name);
    }
    const auto compile = [&](const fs::path& folder) {
      const auto glibc = dotted_numbers(provisioner_->settings("python")["emulated_glibc"].text());
      const Compiler compiler = find_compiler(
          {.platform = {.libc = policy::LinuxTag::Libc::Gnu, .version = glibc, .machine = machine}},
          *provisioner_);
      sys::write_file(folder / "stubs/stub.c", code);
      sys::run_to("make a stub of the driver for " + machine,
                  {.argv = {compiler.c_compiler, "-shared", "-fPIC", "-nostdlib", "-s",
                            fmt("-Wl,-soname,{}", library.soname), "stub.c", "-o", native.filename()},
                   .folder = folder / "stubs"});
    };
    return provisioner_->fetcher().cache.ensure("cross/driver-" + sys::fingerprint({code, machine}),
                                                compile) /
           "stubs" / native.filename();
  }

  static std::string package_in(const std::string& spec) {
    return spec.substr(0, spec.find_first_of("=<>!~ "));
  }

  std::string series() const {
    return variant_->toolkit.empty() ? (*settings_)["default"].text() : variant_->toolkit;
  }

  std::uint64_t limit_for(const Tool& nvcc, std::string_view table) const {
    std::int64_t newest = 0;
    for (const auto& [since, major] : (*settings_)[table].fields()) {
      if (dotted_numbers(since) <= dotted_numbers(nvcc.version)) newest = major.integer();
    }
    return static_cast<std::uint64_t>(newest);
  }

  static fs::path first_folder(const Paths& candidates) {
    const fs::path* found = find_by(candidates, sys::is_folder, true);
    return found ? *found : candidates.back();
  }

  fs::path target_folder(const fs::path& root, const std::string& machine) const {
    return root / "targets" / (*settings_)["target_folders"].at(machine).text();
  }

  fs::path headers_of(const fs::path& root) const {
    return first_folder({target_folder(root, sys::host_machine()) / "include", root / "include"});
  }

  fs::path libraries_of(const fs::path& root) const {
    return first_folder({target_folder(root, sys::host_machine()) / "lib", root / "lib64", root / "lib"});
  }

  std::string runtime_name(const std::string& version) const {
    return fmt("{}.{}", (*settings_)["runtime"].text(), split_once(version, ".").first);
  }

  /// Fills in the version, or says why this nvcc will not do.
  std::string examine(Tool& nvcc) const {
    const sys::Outcome about = probe({nvcc.path, "--version"});
    nvcc.version = version_in(split_once(about.standard_output, ", V").second);
    if (!about.ok() || nvcc.version.empty()) return "it does not run";
    if (!is_of_series(nvcc.version, variant_->toolkit))
      return fmt("it is CUDA {}, not {}", nvcc.version, variant_->toolkit);
    const Strings supported = words(probe({nvcc.path, "--list-gpu-code"}).standard_output);
    for (const gpu::Target& target : variant_->targets) {
      if (!contains(supported, target.gpu_name()))
        return fmt("CUDA {} cannot compile for {}", nvcc.version, target.name);
    }
    const fs::path root = nvcc.path.parent_path().parent_path();
    if (root == "/usr")
      return "its headers are mixed with the system's, which are too new for a portable wheel";
    for (const std::string& spec : variant_->toolkit_packages) {
      const std::string package = package_in(spec);
      for (const auto& [key, folder] :
           {std::pair("header", headers_of(root)), {"library", libraries_of(root)}}) {
        const std::string file = (*settings_)["parts"][package][key].text();
        if (nvcc.origin == "system" && !file.empty() && !sys::is_file(folder / file))
          return fmt("it has no {}, and the recipe asks for {}", file, package);
      }
    }
    const std::string runtime = runtime_name(nvcc.version);
    return sys::is_file(libraries_of(root) / runtime) ? "" : "it has no " + runtime;
  }

  Tool find_nvcc() const {
    Tool nvcc = {.name = "nvcc", .origin = "system"};
    for (const fs::path& root : installations(*settings_, variant_->toolkit)) {
      nvcc.path = root / "bin/nvcc";
      if (!sys::is_file(nvcc.path) && root.native().starts_with((*settings_)["folder"].text())) continue;
      const std::string reason = examine(nvcc);
      if (reason.empty()) return nvcc;
      add_unique(nvcc.passed_over, fmt("{}: {}", nvcc.path, reason));
    }

    Strings specs = mapped((*settings_)["packages"].texts(),
                           [&](const std::string& name) { return name + "=" + series(); });
    append(specs, variant_->toolkit_packages);
    for (const std::string& spec : variant_->toolkit_packages)
      append(specs, (*settings_)["parts"][package_in(spec)]["needs"].texts());
    nvcc.origin = "conda-forge";
    nvcc.path = provisioner_->conda(specs) / "bin/nvcc";
    if (const std::string reason = examine(nvcc); !reason.empty())
      fail("no nvcc fits the variant {}: {}", variant_->name, reason);
    return nvcc;
  }

  fs::path runtime_wheel(const std::string& requirement, const policy::LinuxTag& platform) const {
    try {
      return unpacked_wheel(find_any_python(*provisioner_), requirement, platform, *provisioner_);
    } catch (const store::NotCached&) {
      throw store::NotCached(fmt("the wheel {} for {}", requirement, platform.machine));
    }
  }

  /// Adds the other machine's builds of what the recipe's toolkit_packages have.
  void add_cross_libraries(GpuToolkit& toolkit, const policy::LinuxTag& platform) const {
    Strings extras;
    for (const std::string& package : mapped(variant_->toolkit_packages, package_in)) {
      const Value& own = (*settings_)["parts"][package]["extras"];
      append(extras, own.texts());
      if (package == (*settings_)["driver_stub"]["package"].text())
        toolkit.cross_driver_stub = find_driver_stub(variant_->machine);
      if (own.is_null())
        toolkit.warnings.push_back(
            fmt("build.toolkit_packages gives no library of {} for {}; if the build links to "
                "one, make it a [[dependency]]",
                package, variant_->machine));
    }
    if (extras.empty()) return;
    const std::string requirement = fmt("{}[{}]=={}.*", (*settings_)["cross_libraries"].text(),
                                        join(extras, ","), series_of(toolkit.version));
    for (const fs::path& wheel :
         fetch_wheels(find_any_python(*provisioner_), {.requirements = {requirement}, .platform = platform},
                      *provisioner_)) {
      const fs::path files = unpacked_wheel(wheel, *provisioner_);
      const Paths folders = sys::find_paths(files, "nvidia/*/lib");
      if (folders.empty()) continue;
      append(toolkit.cross_libraries, folders);
      const pep::WheelName name = pep::WheelName::parse(wheel.filename().native());
      toolkit.tools.push_back(
          {.name = name.project(), .version = name.version.text(), .origin = "wheel", .path = files});
    }
  }

  /// The headers are the same for every machine. The libraries are the toolkit's own, or else from NVIDIA's
  /// wheels.
  void aim_at_other_machine(GpuToolkit& toolkit, const policy::LinuxTag& platform) const {
    toolkit.libraries = target_folder(toolkit.root, variant_->machine) / "lib";
    if (sys::is_folder(toolkit.libraries)) return;
    append(toolkit.compiler, Strings{"-target-dir", target_folder("", sys::host_machine()).filename()});
    const auto version = dotted_numbers(toolkit.tools.front().version);
    const std::string package = (*settings_)["cross_runtime"].at(std::to_string(version[0])).text();
    const fs::path files = runtime_wheel(fmt("{}=={}.{}.*", package, version[0], version[1]), platform);
    for (const auto& entry : fs::recursive_directory_iterator(files)) {
      if (entry.path().filename() == runtime_name(toolkit.tools.front().version))
        toolkit.libraries = entry.path().parent_path();
    }
    toolkit.tools.push_back({.name = package,
                             .version = split(files.filename().native(), '-').at(1),
                             .origin = "wheel",
                             .path = files});
    add_cross_libraries(toolkit, platform);
  }

  const recipe::Variant* variant_;
  const Provisioner* provisioner_;
  const Value* settings_;
};

}  // namespace

fs::path find_driver_stub(const recipe::Variant& variant, const Provisioner& provisioner) {
  return CudaFinder(variant, provisioner).find_driver_stub(variant.machine);
}

GpuToolkit find_cuda(const recipe::Variant& variant, const policy::LinuxTag& platform,
                     const Provisioner& provisioner) {
  return CudaFinder(variant, provisioner).find(platform);
}

}  // namespace wheelsmith::toolchain
