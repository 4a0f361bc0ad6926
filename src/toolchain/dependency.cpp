#include "toolchain/dependency.hpp"

#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "toolchain/download.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::toolchain {
namespace {

/// What a build may read of a system dependency. /usr is shared, so there only what has its name counts.
Paths files_of(const std::string& name, const fs::path& prefix) {
  const bool is_shared = prefix == "/usr" || prefix == "/";
  const Strings patterns =
      is_shared
          ? words(
                "include/{name}* include/*-linux-*/{name}* lib*/lib{name}[.-]* lib/*-linux-*/lib{name}[.-]* "
                "lib*/pkgconfig/{name}.pc lib/*-linux-*/pkgconfig/{name}.pc share/pkgconfig/{name}.pc")
          : words("include lib lib64 bin share/cmake share/pkgconfig share/{name}");
  Paths files;
  for (const std::string& pattern : patterns) {
    for (const fs::path& found : sys::find_paths(prefix, replace_all(pattern, "{name}", name)))
      append(files, sys::files_under(found));
  }
  return files;
}

/// By the recipe's prefix, the user's own value of the variable, or pkg-config.
void find_on_system(const recipe::Dependency& dependency, Tool& tool) {
  tool.path = dependency.prefix;
  if (tool.path.empty() && !dependency.variable.empty())
    tool.path = sys::variable(dependency.variable.c_str());
  const auto ask = [&](const std::string& question) {
    sys::Command command = {.argv = {"pkg-config", question, "--", dependency.name}};
    if (!tool.path.empty()) {
      command.environment.erase("PKG_CONFIG_PATH");
      command.environment["PKG_CONFIG_LIBDIR"] = sys::join_paths(
          {tool.path / "lib/pkgconfig", tool.path / "lib64/pkgconfig", tool.path / "share/pkgconfig"});
    }
    const sys::Outcome answer = sys::run(command);
    return answer.ok() ? std::string(trim(answer.standard_output)) : "";
  };
  const std::string installed = ask("--modversion");
  if (tool.path.empty()) tool.path = ask("--variable=prefix");
  if (tool.path.empty()) {
    fail("pkg-config does not know the system dependency {}; install it, or give its prefix in the recipe{}",
         dependency.name, dependency.variable.empty() ? "" : " or in $" + dependency.variable);
  }
  tool.path = sys::normal(tool.path);
  tool.version = installed.empty() ? dependency.version + " (not verified)" : installed;
  const auto wanted = pep::Specifiers::parse(pep::as_range(dependency.version));
  const auto version = pep::Version::parse(installed);
  if (wanted && version && !wanted->allows(*version)) {
    fail("the recipe needs {} {}, but {} has {}", dependency.name, dependency.version, tool.path, installed);
  }
}

}  // namespace

Tool find_dependency(const recipe::Dependency& dependency, const Interpreter& python,
                     const policy::LinuxTag& platform, const Provisioner& provisioner) {
  Tool tool = {.name = dependency.name, .version = dependency.version, .origin = dependency.provider};
  if (dependency.provider == "conda-forge") {
    const bool bare = !dependency.version.empty() && is_digit(dependency.version[0]);
    tool.path = provisioner.conda(
        {dependency.name + (bare ? "=" + dependency.version : pep::as_range(dependency.version))},
        platform.machine);
    tool.version = conda_version(tool.path, dependency.name);
  } else if (dependency.provider == "wheel") {
    tool.path =
        unpacked_wheel(python, dependency.name + pep::as_range(dependency.version), platform, provisioner);
    tool.version = split(tool.path.filename().native(), '-').at(1);
  } else if (dependency.provider == "archive") {
    tool.path = provisioner.fetcher().cache.ensure(
        "unpacked/" + dependency.download.sha256, [&](const fs::path& folder) {
          const fs::path archive = fetch(dependency.download, provisioner);
          sys::extract(archive, folder, dependency.download.file_name);
        });
    // Most archives wrap their prefix in a folder, but lib/ alone is no wrapper.
    const Paths top = sys::list_folder(tool.path);
    if (top.size() == 1 && sys::is_folder(top[0]) &&
        !contains(Paths{"bin", "include", "lib", "lib64"}, top[0].filename()))
      tool.path = top[0];
  } else {
    find_on_system(dependency, tool);
    tool.contents = provisioner.fetcher().cache.fingerprint_of(
        files_of(dependency.name, sys::normal(tool.path / dependency.subdirectory)));
  }
  tool.path = sys::normal(tool.path / dependency.subdirectory);
  if (!sys::is_folder(tool.path))
    fail("the prefix of the dependency {}, {}, is not a folder", dependency.name, tool.path);
  return tool;
}

}  // namespace wheelsmith::toolchain
