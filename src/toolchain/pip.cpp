#include "toolchain/pip.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/package_store.hpp"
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

Paths wheels_in(const fs::path& folder) { return sys::list_folder(folder, "*.whl"); }

/// For an entry with links to stored wheels, which is filled again if one of those is gone or damaged.
fs::path obtain_with_wheels(const Provisioner& provisioner, const std::string& entry, const std::string& what,
                            const std::function<void(const fs::path&, const Strings&)>& fill) {
  const store::Cache& cache = provisioner.fetcher().cache;
  const sys::FileLock lock(cache.root() / "locks" / sys::fingerprint({"wheels of", entry}));
  const auto is_stored = [&](const fs::path& link) { return is_in_store(link, cache); };
  if (!std::ranges::all_of(wheels_in(cache.root() / entry), is_stored))
    sys::remove_tree(cache.root() / entry);
  return obtain(provisioner, entry, what, fill);
}

void make_empty_environment(const Interpreter& python, const fs::path& folder) {
  sys::run_to("make a virtual environment",
              {.argv = {python.tool.path, "-I", "-m", "venv", "--without-pip", folder}});
}

std::string environment_entry(const Interpreter& python, const Strings& requirements,
                              const std::string& index, const Provisioner& provisioner) {
  return "environments/" + key_for(requirements, {python.tool.path, python.tool.version, index}, provisioner);
}

std::string requirements_text(const Interpreter& python, const Strings& requirements) {
  return fmt("the build requirements for {}: {}", python.abi.abi_tag(),
             requirements.empty() ? "none" : join(requirements, ", "));
}

/// Puts the wheels that pip chooses in the store, and links to them in `into`.
void resolve_into(const fs::path& into, const Interpreter& python, const WheelsWanted& wanted,
                  const Strings& options, const std::string& what, const Provisioner& provisioner) {
  // Something to link against has to suit the platform; something to run here only this machine.
  const bool for_here = wanted.platform.machine == sys::host_machine() && wanted.with_dependencies;
  Strings arguments = for_here ? Strings{"wheel", "--wheel-dir", into} : Strings{"download", "--dest", into};
  if (!for_here) append(arguments, platform_options(wanted.platform, provisioner.policy().platforms));
  if (!wanted.with_dependencies) arguments.emplace_back("--no-deps");
  if (!wanted.extra_index.empty()) arguments.push_back("--extra-index-url=" + wanted.extra_index);
  append(arguments, options);
  append(arguments, wanted.requirements);
  sys::run_to(what, pip_command(python, arguments));
  const Paths wheels = wheels_in(into);
  sys::parallel_for(wheels.size(), sys::usable_cores(),
                    [&](size_t i) { move_to_store(wheels[i], provisioner.fetcher().cache); });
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
  const std::string key = key_for(wanted.requirements,
                                  {python.abi.abi_tag(), wanted.platform.text(),
                                   wanted.with_dependencies ? "all" : "alone", wanted.extra_index},
                                  provisioner);
  const std::string what =
      fmt("{} for {} on {}", join(wanted.requirements, ", "), python.abi.abi_tag(), wanted.platform.machine);
  return wheels_in(obtain_with_wheels(
      provisioner, "wheels/" + key, what, [&](const fs::path& into, const Strings& options) {
        resolve_into(into, python, wanted, options, "get " + what, provisioner);
      }));
}

fs::path isolated_environment(const Interpreter& python, const Strings& requirements,
                              const Provisioner& provisioner) {
  if (std::ranges::any_of(requirements, [&](const std::string& text) {
        return text.starts_with(provisioner.settings("rocm")["sdk"]["package"].text() + "[");
      }))
    return self_unpacking_environment(python, requirements, provisioner, "");
  const store::Cache& cache = provisioner.fetcher().cache;
  const std::string entry = environment_entry(python, requirements, "", provisioner);
  const std::string what = requirements_text(python, requirements);
  const Installer installer = {.cache = cache, .environment = cache.root() / entry, .python = python.abi};
  obtain_with_wheels(provisioner, entry, what, [&](const fs::path& folder, const Strings& options) {
    make_empty_environment(python, folder);
    if (requirements.empty()) return;
    resolve_into(folder, python, {.requirements = requirements, .platform = {.machine = sys::host_machine()}},
                 options, "install " + what, provisioner);
    installer.copy(wheels_in(folder));
  });
  // The cache watches the entry's own files, and the store those that it lends.
  installer.link(wheels_in(installer.environment));
  return installer.environment;
}

fs::path self_unpacking_environment(const Interpreter& python, const Strings& requirements,
                                    const Provisioner& provisioner, const std::string& index) {
  const std::string what = requirements_text(python, requirements);
  return obtain(
      provisioner, environment_entry(python, requirements, index, provisioner), what,
      [&](const fs::path& folder, const Strings& index_options) {
        make_empty_environment(python, folder);
        Strings arguments = {"--python", folder / "bin/python", "install"};
        append(arguments, index_options);
        if (!index.empty()) arguments.push_back("--index-url=" + index);
        append(arguments, requirements);
        sys::run_to("install " + what, pip_command(python, arguments));
      },
      true);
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
