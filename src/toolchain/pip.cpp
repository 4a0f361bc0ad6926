#include "toolchain/pip.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/pip_settings.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string key_for(Strings requirements, const Strings& more, const Provisioner& provisioner) {
  std::ranges::sort(requirements);
  append(requirements, more);
  requirements.push_back(pip_index_settings());
  requirements.push_back(provisioner.indexes().fingerprint());
  std::erase(requirements, "");
  return sys::fingerprint(requirements);
}

/// Wheels hold no links, so they lack the names without a version that -l looks for.
void add_names_for_linking(const fs::path& folder) {
  for (const fs::path& file : sys::files_under(folder)) {
    const std::string name = file.filename();
    const fs::path plain = file.parent_path() / fmt("{}.so", split_once(name, ".so.").first);
    if (matches("lib*.so.*", name) && !fs::exists(plain)) fs::create_symlink(name, plain);
  }
}

/// Offline, pip may still find what it needs in the sources folder.
fs::path obtain(const Provisioner& provisioner, const std::string& entry, const std::string& what,
                const std::function<void(const fs::path&, const Strings&)>& fill,
                bool changes_itself = false) {
  store::Fetcher fetcher = provisioner.fetcher();
  Strings options;
  if (!fetcher.sources_folder.empty()) {
    options = {"--find-links", fetcher.sources_folder};
    if (std::exchange(fetcher.offline, false)) options.emplace_back("--no-index");
  }
  const auto fill_it = [&](const fs::path& folder) {
    append(options, provisioner.indexes().pip_options());
    fill(folder, options);
  };
  return changes_itself ? fetcher.obtain(entry, what, fill_it) : fetcher.obtain_intact(entry, what, fill_it);
}

}  // namespace

sys::Command pip_command(const Interpreter& python, const Strings& arguments, const Strings& start) {
  sys::Command command = {.argv = {python.tool.path, "-I"}};
  for (const Strings& more : {start, {"--no-input", "--disable-pip-version-check"}, arguments})
    append(command.argv, more);
  for (const char* redirects : {"PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"})
    command.environment.erase(redirects);
  command.environment["PIP_USER"] = command.environment["PIP_REQUIRE_VIRTUALENV"] = "0";
  command.environment["PIP_PROGRESS_BAR"] = "off";
  command.environment["PIP_ROOT_USER_ACTION"] = "ignore";
  return command;
}

Strings platform_options(const policy::LinuxTag& platform, const policy::Platforms& platforms) {
  Strings options = {"--only-binary", ":all:"};
  for (policy::LinuxTag tag = platform; tag.version.at(1) >= 5; --tag.version.at(1)) {
    for (const std::string& name : platforms.spellings(tag)) options.push_back("--platform=" + name);
  }
  return options;
}

Paths fetch_wheels(const Interpreter& python, const WheelsWanted& wanted, const Provisioner& provisioner) {
  if (wanted.requirements.empty()) return {};
  // Something to link against has to suit the platform; something to run here only this machine.
  const bool for_here = wanted.platform.machine == sys::host_machine() && wanted.with_dependencies;
  const std::string key = key_for(wanted.requirements,
                                  {python.abi.abi_tag(), wanted.platform.text(),
                                   wanted.with_dependencies ? "all" : "alone", wanted.extra_index},
                                  provisioner);
  const std::string what =
      fmt("{} for {} on {}", join(wanted.requirements, ", "), python.abi.abi_tag(), wanted.platform.machine);
  const fs::path folder =
      obtain(provisioner, "wheels/" + key, what, [&](const fs::path& into, const Strings& index_options) {
        Strings arguments =
            for_here ? Strings{"wheel", "--wheel-dir", into} : Strings{"download", "--dest", into};
        if (!for_here) append(arguments, platform_options(wanted.platform, provisioner.policy().platforms));
        if (!wanted.with_dependencies) arguments.emplace_back("--no-deps");
        if (!wanted.extra_index.empty()) arguments.push_back("--extra-index-url=" + wanted.extra_index);
        append(arguments, index_options);
        append(arguments, wanted.requirements);
        sys::run_to("get " + what, pip_command(python, arguments));
      });
  return sys::list_folder(folder, "*.whl");
}

fs::path isolated_environment(const Interpreter& python, const Strings& requirements,
                              const Provisioner& provisioner, const std::string& index) {
  const std::string key = key_for(requirements, {python.tool.path, python.tool.version, index}, provisioner);
  const std::string what = fmt("the build requirements for {}: {}", python.abi.abi_tag(),
                               requirements.empty() ? "none" : join(requirements, ", "));
  // AMD's SDK replaces an archive in its environment with the contents on first use.
  const bool unpacks_itself = std::ranges::any_of(requirements, [&](const std::string& text) {
    return text.starts_with(provisioner.settings("rocm")["sdk"]["package"].text() + "[");
  });
  return obtain(
      provisioner, "environments/" + key, what,
      [&](const fs::path& folder, const Strings& index_options) {
        sys::run_to("make a virtual environment",
                    {.argv = {python.tool.path, "-I", "-m", "venv", "--without-pip", folder}});
        if (requirements.empty()) return;
        Strings arguments = {"--python", folder / "bin/python", "install"};
        append(arguments, index_options);
        if (!index.empty()) arguments.push_back("--index-url=" + index);
        append(arguments, requirements);
        sys::run_to("install " + what, pip_command(python, arguments));
      },
      unpacks_itself);
}

fs::path unpacked_wheel(const Interpreter& python, const std::string& requirement,
                        const policy::LinuxTag& platform, const Provisioner& provisioner) {
  const Paths wheels = fetch_wheels(
      python, {.requirements = {requirement}, .platform = platform, .with_dependencies = false}, provisioner);
  if (wheels.size() != 1) fail("pip gave {} wheels for {}", wheels.size(), requirement);
  const fs::path& wheel = wheels.front();
  return provisioner.fetcher().cache.ensure("unpacked/" + wheel.stem().string(), [&](const fs::path& folder) {
    sys::extract(wheel, folder, wheel.filename().native());
    for (const fs::path& data : sys::list_folder(folder, "*-*.data"))
      sys::move_contents(data / "data", folder);
    add_names_for_linking(folder);
  });
}

Strings installed_packages(const fs::path& environment) {
  Strings packages;
  for (const fs::path& library : sys::list_folder(environment / "lib", "python*")) {
    for (const fs::path& info : sys::list_folder(library / "site-packages", "*.dist-info")) {
      add_unique(packages, replace_all(info.stem().native(), "-", "=="));
    }
  }
  return packages;
}

std::string version_among(const Strings& packages, const std::string& name) {
  for (const std::string& package : packages) {
    const auto [its_name, version] = split_once(package, "==");
    if (pep::canonical_name(its_name) == name) return std::string(version);
  }
  return "";
}

bool is_met_by(const std::string& requirement, const Strings& packages) {
  const pep::Requirement wanted = pep::Requirement::parse(requirement);
  const auto version = pep::Version::parse(version_among(packages, wanted.name));
  return wanted.extras.empty() && wanted.url.empty() && version && wanted.versions.allows(*version);
}

}  // namespace wheelsmith::toolchain
