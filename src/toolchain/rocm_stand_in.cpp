// The stand-in is a ROCm put together from what Debian and conda-forge offer, for where there is no other.

#include "base/glob.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "toolchain/debian.hpp"
#include "toolchain/folder_contents.hpp"
#include "toolchain/glibc_backport.hpp"
#include "toolchain/rocm_sources.hpp"
#include "toolchain/stand_in_cmake.hpp"

namespace wheelsmith::toolchain {
namespace {

constexpr std::string_view multiarch = "x86_64-linux-gnu";
constexpr std::string_view support_name = "wheelsmith_stand_in";
/// Counts up whenever the same packages would be put together in another way.
constexpr std::string_view layout_version = "2";

/// What both stand-ins have: hipcc, hipconfig, and conda-forge's clang in the places that ROCm has its own.
FolderContents compilers(const fs::path& conda) {
  FolderContents contents;
  for (const char* name : {"hipcc", "hipconfig"})
    contents.files[fmt("bin/{}", name)] = shipped(fmt("src/toolchain/stand_in_{}.sh", name));
  for (const char* pattern : {"clang-*", "llvm-*", "lld", "ld.lld"}) {
    for (const fs::path& program : sys::list_folder(conda / "bin", pattern))
      contents.links["lib/llvm/bin" / program.filename()] = program;
  }
  // By its default settings it would use a sysroot of its own, and write its folder into every RPATH.
  for (const std::string name : {"clang", "clang++"})
    contents.scripts["lib/llvm/bin/" + name] =
        fmt("exec {} --no-default-config \"$@\"\n", shell_quote((conda / "bin" / name).native()));
  contents.links["lib/llvm/lib"] = conda / "lib";
  contents.links["llvm"] = "lib/llvm";
  return contents;
}

Tool clang_tool(const fs::path& conda, std::string_view spec) {
  return {.name = "stand-in ROCm: clang",
          .version = conda_version(conda, spec),
          .origin = "conda-forge",
          .path = conda / "bin/clang++"};
}

class StandIn {
 public:
  StandIn(const recipe::Variant& variant, const Provisioner& provisioner)
      : variant_(&variant),
        provisioner_(&provisioner),
        settings_(&provisioner.settings("rocm").at("debian")) {
    for (const std::string& component : variant.rocm.components) {
      for (const std::string& package : (*settings_)["components"][component].texts())
        add_unique(components_, package);
    }
    std::ranges::sort(components_);
  }

  GpuToolkit get() const {
    const std::string request(
        trim(fmt("ROCm {} from {} {}", variant_->toolkit.empty() ? "*" : variant_->toolkit,
                 join(setting("suites"), ","), join(components_, " "))));
    const DebianPackages packages = pinned_or_chosen(
        request, "a stand-in for ROCm, from Debian and conda-forge", [this] { return choose(); },
        *provisioner_);
    const fs::path conda = get_conda(packages);
    GpuToolkit toolkit = describe_rocm(assemble(packages, conda), provisioner_->settings("rocm"));
    toolkit.tools = {clang_tool(conda, setting("compiler").at(0)),
                     {.name = std::string(stand_in_runtime_tool),
                      .version = toolkit.version,
                      .origin = "Debian",
                      .path = toolkit.root}};
    return toolkit;
  }

 private:
  Strings setting(std::string_view key) const { return settings_->at(key).texts(); }

  /// The first HIP, in the order of the suites, that is new enough and can be put together. One of the
  /// variant's series comes before any other.
  DebianPackages choose() const {
    DebianPackages listed;
    Strings reasons;
    for (const std::string& suite : setting("suites")) {
      try {
        append(listed, list_debian_suite(suite, setting("packages"), *provisioner_));
      } catch (const Error& error) {
        add_unique(reasons, error.what());
      }
    }
    DebianPackages candidates = listed;
    std::erase_if(candidates,
                  [&](const DebianPackage& package) { return package.name != setting("hip").at(0); });
    std::ranges::stable_partition(candidates, [&](const DebianPackage& hip) {
      return is_of_series(hip.upstream_version(), variant_->toolkit);
    });
    for (const DebianPackage& hip : candidates) {
      try {
        if (dotted_numbers(hip.upstream_version()) < dotted_numbers(setting("oldest").at(0)))
          fail("it is older than {}", setting("oldest").at(0));
        DebianPackages packages = with_dependencies(hip, listed);
        assemble(packages, get_conda(packages));
        return packages;
      } catch (const Error& error) {
        add_unique(reasons, fmt("HIP {}: {}", hip.upstream_version(), error.what()));
      }
    }
    fail("no suite of Debian has a fitting HIP{}", reasons.empty() ? "" : ":\n" + join(reasons, "\n"));
  }

  /// A release moves from suite to suite in pieces, so each package may come from any.
  DebianPackages with_dependencies(const DebianPackage& hip, const DebianPackages& listed) const {
    DebianPackages packages = {hip};
    const auto add = [&](const std::string& name) {
      if (!matches_any(setting("packages"), name) || find_by(packages, &DebianPackage::name, name)) return;
      const DebianPackage* best = nullptr;
      for (const DebianPackage& package : listed) {
        if (package.name == name && series_of(package.version) == series_of(hip.version) &&
            (!best || package.version == hip.version))
          best = &package;
      }
      if (!best) fail("no suite has {} of that release", name);
      packages.push_back(*best);
    };
    for (const std::string& name : components_) add(name);
    for (size_t next = 0; next < packages.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      for (const std::string& name : Strings(packages[next].depends)) add(name);
    }
    add(filled_in(setting("device_libraries").at(0), {{"llvm", llvm_version(packages)}}));
    return packages;
  }

  /// The major version that comgr links to. The compiler and the device libraries must be of the same.
  std::string llvm_version(const DebianPackages& packages) const {
    const std::string prefix = setting("llvm").at(0);
    for (const DebianPackage& package : packages) {
      for (const std::string& name : package.depends) {
        if (name.starts_with(prefix) && parse_number(name.substr(prefix.size())))
          return name.substr(prefix.size());
      }
    }
    fail("none of its packages depends on {}", prefix);
  }

  fs::path get_conda(const DebianPackages& packages) const {
    Strings specs = mapped(setting("compiler"), [&](const std::string& spec) {
      return filled_in(spec, {{"llvm", llvm_version(packages)}});
    });
    for (const auto& [name, spec] : (*settings_)["from_conda"].fields()) {
      const auto needs_it = [&](const DebianPackage& package) {
        return std::ranges::any_of(package.depends,
                                   [&](const std::string& other) { return matches(name, other); });
      };
      if (std::ranges::any_of(packages, needs_it)) add_unique(specs, spec.text());
    }
    return provisioner_->conda(specs, sys::host_machine(), setting("glibc").at(0));
  }

  fs::path assemble(const DebianPackages& packages, const fs::path& conda) const {
    FolderContents contents = compilers(conda);
    contents.files[".info/version"] = packages.front().upstream_version() + "\n";
    contents.files[fmt("share/licenses/{}/LICENSE", support_name)] = shipped("LICENSE");
    contents.links["amdgcn"] = filled_in(setting("device_folder").at(0), {{"llvm", llvm_version(packages)}});
    for (const std::string& name : (*settings_)["headers_from_conda"].texts())
      contents.links["include/" + name] = conda / "include" / name;
    Strings inputs = mapped(packages, &DebianPackage::sha256);
    append(inputs, Strings{std::string(layout_version), setting("glibc").at(0),
                           std::string(shipped("src/toolchain/stand_in_support.c"))});
    const auto fill = [&](const fs::path& folder) {
      unpack_debian_packages(packages, folder, *provisioner_);
      const fs::path root = folder / "usr";
      const Paths libraries = flatten_libraries(root, contents);
      const std::string support = fmt("lib{}.so", support_name);
      contents.links[fmt("lib/{}/{}", multiarch, support)] = "../" + support;
      contents.write(root);
      for (const fs::path& file : sys::find_paths(root / "lib" / multiarch, "cmake/*/*.cmake"))
        sys::write_file(file, relocated_cmake_file(sys::read_file(file), root));
      provisioner_->fetcher().progress->say(fmt("adapting Debian's ROCm {} to glibc {}",
                                                packages.front().upstream_version(), setting("glibc").at(0)));
      // Each library can be reached from lib/ and from the folder below it.
      backport({.libraries = libraries,
                .glibc = dotted_numbers(setting("glibc").at(0)),
                .support_library = root / "lib" / support,
                .rpath = {"$ORIGIN", "$ORIGIN/llvm/lib", "$ORIGIN/../llvm/lib"}},
               *provisioner_);
    };
    const store::Cache& cache = provisioner_->fetcher().cache;
    return cache.ensure_intact("debian/rocm-" + contents.fingerprint(inputs, cache.root()), fill) / "usr";
  }

  /// Makes what Debian has in lib/MULTIARCH appear in lib/, and returns the shared libraries. The CMake
  /// packages count folders to find their prefix, so they stay where they are and are included from there.
  static Paths flatten_libraries(const fs::path& root, FolderContents& contents) {
    const fs::path debian = root / "lib" / multiarch;
    Paths libraries;
    for (const fs::path& entry : sys::list_folder(debian)) {
      if (entry.filename() != "cmake")
        contents.links["lib" / entry.filename()] = multiarch / entry.filename();
      if (matches("*.so*", entry.filename().native()) && fs::is_regular_file(fs::symlink_status(entry)))
        libraries.push_back(entry);
    }
    for (const fs::path& file : sys::find_paths(debian, "cmake/*/*.cmake")) {
      const fs::path inner = file.lexically_relative(debian);
      contents.files["lib" / inner] =
          fmt("include(\"${{CMAKE_CURRENT_LIST_DIR}}/../../{}/{}\")\n", multiarch, inner);
    }
    return libraries;
  }

  const recipe::Variant* variant_;
  const Provisioner* provisioner_;
  const Value* settings_;
  Strings components_;  ///< Debian's packages.
};

fs::path fallback_headers(const Value& wanted, const Provisioner& provisioner) {
  const std::string name = wanted["package"].text();
  const std::string suite = wanted["suite"].text();
  const auto fill = [&](const fs::path& folder) {
    DebianPackages packages = list_debian_suite(suite, {name}, provisioner);
    if (packages.empty()) fail("Debian {} has no {}", suite, name);
    packages.resize(1);
    unpack_debian_packages(packages, folder, provisioner);
  };
  return provisioner.fetcher().obtain(fmt("debian/{}-{}", name, suite), fmt("{} from Debian {}", name, suite),
                                      fill) /
         "usr";
}

}  // namespace

GpuToolkit get_stand_in_rocm(const recipe::Variant& variant, const Provisioner& provisioner) {
  return StandIn(variant, provisioner).get();
}

GpuToolkit get_fallback_rocm(const Provisioner& provisioner) {
  const Value& settings = provisioner.settings("rocm").at("stand_in");
  const Strings compiler_specs = settings["compiler"].texts();
  const std::string runtime_spec = settings["runtime"].text();
  const fs::path headers = fallback_headers(settings["headers"], provisioner);
  const fs::path clang = provisioner.conda(compiler_specs);
  const fs::path runtime = provisioner.conda({runtime_spec});
  const std::string version = conda_version(runtime, runtime_spec);

  FolderContents contents = compilers(clang);
  contents.files[".info/version"] = version + "\n";
  contents.links.insert(
      {{"include", headers / "include"}, {"share", headers / "share"}, {"amdgcn", clang / "lib/amdgcn"}});
  for (const fs::path& library : sys::list_folder(runtime / "lib", "*.so*"))
    contents.links["lib" / library.filename()] = library;
  const store::Cache& cache = provisioner.fetcher().cache;
  GpuToolkit toolkit =
      describe_rocm(cache.ensure_intact("toolchains/" + contents.fingerprint({}, cache.root()),
                                        [&](const fs::path& folder) { contents.write(folder); }),
                    provisioner.settings("rocm"));
  toolkit.tools = {clang_tool(clang, compiler_specs.front()),
                   {.name = std::string(stand_in_runtime_tool),
                    .version = version,
                    .origin = "conda-forge",
                    .path = runtime},
                   {.name = std::string(fallback_headers_tool),
                    .version = hip_version(headers / "include"),
                    .origin = "Debian",
                    .path = headers}};
  // From there repair finds the runtime's data and licences.
  toolkit.libraries = runtime / "lib";
  toolkit.bundle_host = settings["bundle_host"].texts();
  return toolkit;
}

}  // namespace wheelsmith::toolchain
