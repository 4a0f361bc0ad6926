#include "toolchain/dependency.hpp"

#include <set>

#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/download.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string fingerprint_of_prefix(const fs::path& prefix) {
  std::set<std::string> marks;
  for (const char* part : {"include", "lib", "lib64"}) {
    std::error_code ignored;
    for (const auto& entry : fs::recursive_directory_iterator(
             prefix / part, fs::directory_options::skip_permission_denied, ignored)) {
      marks.insert(fmt("{} {}", entry.path(), sys::change_mark(entry.path())));
    }
  }
  return sys::fingerprint({marks.begin(), marks.end()});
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
    // /usr is too large to watch, and its packages have versions.
    if (tool.path != "/usr" && tool.path != "/")
      tool.contents = fingerprint_of_prefix(tool.path / dependency.subdirectory);
  }
  tool.path = sys::normal(tool.path / dependency.subdirectory);
  if (!sys::is_folder(tool.path))
    fail("the prefix of the dependency {}, {}, is not a folder", dependency.name, tool.path);
  return tool;
}

}  // namespace wheelsmith::toolchain
