#include "toolchain/pip.hpp"

#include <mutex>
#include <ranges>
#include <unordered_set>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/requirement.hpp"
#include "pep/wheel_name.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "sys/temporary_folder.hpp"
#include "sys/url.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/package_store.hpp"
#include "toolchain/pip_settings.hpp"
#include "wheel/metadata.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string key_for(Strings requirements, const Strings& more, const Provisioner& provisioner) {
  std::ranges::sort(requirements);
  requirements.push_back(pip_index_settings(requirements));
  append(requirements, more);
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

void note_unread_uv_indexes(const Provisioner& provisioner) {
  static std::once_flag once;
  if (!provisioner.indexes().all().empty() || !pip_setting("index-url").empty() ||
      !pip_setting("extra-index-url").empty())
    return;
  std::call_once(once, [&] {
    if (const std::string place = place_of_uv_indexes(); !place.empty())
      provisioner.fetcher().progress->say(
          fmt("note: packages come through pip, so the indexes in {} are not read; name them in [indexes] or "
              "in pip's settings",
              place));
  });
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
    note_unread_uv_indexes(provisioner);
    append(options, provisioner.indexes().pip_options());
    fill(folder, options);
  };
  return changes_itself ? fetcher.obtain(entry, what, fill_it) : fetcher.obtain_intact(entry, what, fill_it);
}

Paths wheels_in(const fs::path& folder) { return sys::list_folder(folder, "*.whl"); }

std::string project_of(const fs::path& wheel) {
  return pep::WheelName::parse(wheel.filename().native()).project();
}

/// Whether a requirement leaves pip no other version than the wheel's.
bool is_pinned(const fs::path& wheel, const std::vector<pep::Requirement>& requirements) {
  const std::string project = project_of(wheel);
  return std::ranges::any_of(requirements, [&](const pep::Requirement& requirement) {
    const std::string versions = requirement.versions.text();
    return requirement.name == project && versions.starts_with("==") && !versions.contains('*');
  });
}

/// Whether the wheels that pip once chose into `folder` may stand for its choice today.
bool is_current(const fs::path& folder, const Strings& requirements, const store::Fetcher& fetcher) {
  const bool is_old = fs::file_time_type::clock::now() - fs::last_write_time(folder) > std::chrono::days(1);
  const std::vector<pep::Requirement> parsed = pep::valid_requirements(requirements);
  return std::ranges::all_of(wheels_in(folder), [&](const fs::path& wheel) {
    const fs::path given = fetcher.sources_folder / wheel.filename();
    const bool was_rebuilt =
        !fetcher.sources_folder.empty() && sys::is_file(given) &&
        fetcher.cache.fingerprint_of_contents({given}) != fetcher.cache.fingerprint_of_contents({wheel});
    return is_in_store(wheel, fetcher.cache) && !was_rebuilt &&
           (!is_old || fetcher.offline || is_pinned(wheel, parsed));
  });
}

/// The cache entry of the last resolution if it is current, and otherwise that of a new one. An old one stays
/// as it is, since another run may be using it.
std::string entry_of_resolution(const std::string& key, const Strings& requirements,
                                const store::Fetcher& fetcher) {
  if (const Paths marks = sys::list_folder(fetcher.cache.root() / "wheels", key + "-*.done");
      !marks.empty()) {
    std::string last = "wheels" / marks.back().stem();
    if (fetcher.cache.has(last) && is_current(fetcher.cache.root() / last, requirements, fetcher))
      return last;
  }
  return fmt("wheels/{}-{}", key, std::chrono::system_clock::now().time_since_epoch().count());
}

void make_empty_environment(const Interpreter& python, const fs::path& folder) {
  sys::run_to("make a virtual environment",
              {.argv = {python.tool.path, "-I", "-m", "venv", "--without-pip", folder}});
}

/// The first call lists what a shared environment holds. Later ones remove what a build has added since.
void remove_additions(const fs::path& environment) {
  const fs::path list = environment / ".wheelsmith-files";
  Strings names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(environment)) {
    const std::string name = entry.path().native().substr(environment.native().size() + 1);
    if (entry.path() != list && !name.contains("__pycache__")) names.push_back(name);
  }
  if (!sys::is_file(list)) sys::write_file(list, join(names, std::string(1, '\0')));
  const auto known = split(sys::read_file(list), '\0') | std::ranges::to<std::unordered_set>();
  for (const std::string& name : names) {
    if (!known.contains(name)) sys::remove_tree(environment / name);
  }
}

std::string requirements_text(const Interpreter& python, const Strings& requirements) {
  return fmt("the build requirements for {}: {}", python.abi.abi_tag(),
             requirements.empty() ? "none" : join(requirements, ", "));
}

/// Something to link against has to suit the platform; something to run here only this machine.
bool is_for_here(const WheelsWanted& wanted) {
  return wanted.platform.machine == sys::host_machine() && wanted.with_dependencies;
}

/// pip asks the index for a project, and downloads what it finds, unless it has already read that project's
/// URL.
Strings with_urls_first(Strings requirements) {
  std::ranges::stable_partition(requirements, [](const std::string& text) {
    const auto parsed = pep::valid_requirements({text});
    return !parsed.empty() && !parsed.front().url.empty();
  });
  return requirements;
}

Strings arguments_for(const WheelsWanted& wanted, Strings arguments, const Provisioner& provisioner) {
  if (!is_for_here(wanted))
    append(arguments, platform_options(wanted.platform, provisioner.policy().platforms));
  if (!wanted.with_dependencies) arguments.emplace_back("--no-deps");
  if (!wanted.extra_index.empty()) arguments.push_back("--extra-index-url=" + wanted.extra_index);
  append(arguments, with_urls_first(wanted.requirements));
  return arguments;
}

std::string key_of_resolution(const Interpreter& python, const WheelsWanted& wanted,
                              const Provisioner& provisioner) {
  Strings more = {python.abi.abi_tag(), wanted.platform.text(), wanted.with_dependencies ? "all" : "alone",
                  wanted.extra_index};
  // Only these bear on pip's choice, so a rebuilt wheel at hand is no reason to download the others again.
  for (const fs::path& wheel : wanted.at_hand) {
    more.push_back(wheel.filename());
    append(more, wheel::read_metadata(wheel).all("Requires-Dist"));
  }
  return key_for(wanted.requirements, more, provisioner);
}

/// pip does not know wheel variants yet, and refuses their names.
std::string constraints_for(Paths wheels) {
  std::erase_if(wheels, [](const fs::path& wheel) {
    return pep::WheelName::parse(wheel.filename().native()).is_variant();
  });
  return join(mapped(wheels, requirement_of_file), "\n");
}

/// Puts the wheels that pip chooses in the store, and links to them in `into`.
void resolve_into(const fs::path& into, const Interpreter& python, const WheelsWanted& wanted,
                  const Strings& options, const std::string& what, const Provisioner& provisioner) {
  Strings arguments = arguments_for(
      wanted,
      is_for_here(wanted) ? Strings{"wheel", "--wheel-dir", into} : Strings{"download", "--dest", into},
      provisioner);
  append(arguments, options);
  const sys::TemporaryFolder scratch;
  if (!wanted.at_hand.empty()) {
    sys::write_file(scratch.path() / "at-hand.txt", constraints_for(wanted.at_hand));
    append(arguments, Strings{"--constraint", scratch.path() / "at-hand.txt"});
  }
  sys::run_to(what, pip_fetching(python, arguments, provisioner));
  for (const fs::path& wheel : wanted.at_hand) sys::remove_tree(into / wheel.filename());
  const Paths wheels = wheels_in(into);
  sys::parallel_for(wheels.size(), sys::usable_cores(),
                    [&](size_t i) { move_to_store(wheels[i], provisioner.fetcher().cache); });
}

/// `what` completes "getting ...".
Paths resolved_wheels(const Interpreter& python, const WheelsWanted& wanted, const std::string& what,
                      const Provisioner& provisioner) {
  if (wanted.requirements.empty()) return {};
  const std::string key = key_of_resolution(python, wanted, provisioner);
  const sys::FileLock lock(provisioner.fetcher().cache.root() / "locks" / key);
  return wheels_in(obtain(provisioner, entry_of_resolution(key, wanted.requirements, provisioner.fetcher()),
                          what, [&](const fs::path& into, const Strings& options) {
                            resolve_into(into, python, wanted, options, "get " + what, provisioner);
                          }));
}

}  // namespace

std::string requirement_of_file(const fs::path& wheel) {
  return fmt("{} @ file://{}", project_of(wheel), sys::percent_encoded(sys::normal(wheel).native(), "/"));
}

sys::Command pip_command(const Interpreter& python, const Strings& arguments, const Strings& start) {
  sys::Command command = {.argv = {python.tool.path, "-I"}};
  for (const Strings& more : {start, {"--no-input", "--disable-pip-version-check"}, arguments})
    append(command.argv, more);
  for (const char* redirects : {"PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"})
    command.environment.erase(redirects);
  command.environment["PIP_USER"] = command.environment["PIP_REQUIRE_VIRTUALENV"] = "0";
  // With --no-input, pip asks no keyring unless it is told which kind there is.
  if (contains(Strings{"", "auto"}, pip_setting("keyring-provider")))
    command.environment["PIP_KEYRING_PROVIDER"] = sys::find_program("keyring") ? "subprocess" : "import";
  command.environment["PIP_PROGRESS_BAR"] = "off";
  command.environment["PIP_ROOT_USER_ACTION"] = "ignore";
  return command;
}

sys::Command pip_fetching(const Interpreter& python, const Strings& arguments,
                          const Provisioner& provisioner) {
  const std::string& index = provisioner.indexes().rocm;
  return pip_command(python, arguments,
                     {"-c", std::string(shipped("src/toolchain/pip_with_sdk_index.py")),
                      index.empty() ? "" : recipe::as_address(index),
                      join(provisioner.settings("rocm").at("sdk").at("projects").texts(), " ")});
}

Strings platform_options(const policy::LinuxTag& platform, const policy::Platforms& platforms) {
  Strings options = {"--only-binary", ":all:"};
  for (policy::LinuxTag tag = platform; tag.version.at(1) >= 5; --tag.version.at(1)) {
    for (const std::string& name : platforms.spellings(tag)) options.push_back("--platform=" + name);
  }
  return options;
}

Paths fetch_wheels(const Interpreter& python, const WheelsWanted& wanted, const Provisioner& provisioner) {
  const std::string what =
      fmt("{} for {} on {}", join(wanted.requirements, ", "), python.abi.abi_tag(), wanted.platform.machine);
  return resolved_wheels(python, wanted, what, provisioner);
}

Strings resolve_versions(const Interpreter& python, const WheelsWanted& wanted,
                         const Provisioner& provisioner) {
  if (wanted.requirements.empty()) return {};
  const store::Cache& cache = provisioner.fetcher().cache;
  const std::string key = key_of_resolution(python, wanted, provisioner);
  if (const std::string entry = entry_of_resolution(key, wanted.requirements, provisioner.fetcher());
      cache.has(entry)) {
    return mapped(wheels_in(cache.root() / entry), [](const fs::path& wheel) {
      const auto name = pep::WheelName::parse(wheel.filename().native());
      return fmt("{}=={}", pep::escaped_name(name.project()), name.version.text());
    });
  }
  const std::string what =
      fmt("the versions of {} for {}", join(wanted.requirements, ", "), python.abi.abi_tag());
  const auto ask_pip = [&](const fs::path& into, const Strings& options) {
    sys::make_folder(into);
    // pip reads only the metadata where it can, and its cache would keep whatever else it downloads.
    Strings arguments = arguments_for(wanted,
                                      {"install", "--dry-run", "--ignore-installed", "--no-cache-dir",
                                       "--target", into / "unused", "--report", into / "report.json"},
                                      provisioner);
    append(arguments, options);
    sys::run_to("get " + what, pip_fetching(python, arguments, provisioner));
  };
  const std::string entry =
      fmt("wheels/versions-{}-{}", key, std::chrono::system_clock::now().time_since_epoch().count());
  const fs::path file = obtain(provisioner, entry, what, ask_pip) / "report.json";
  const Value report = parse_json(sys::read_file(file), file);
  Strings pins = mapped(report.at("install").items(), [](const Value& item) {
    return fmt("{}=={}", pep::escaped_name(item["metadata"].at("name").text()),
               item["metadata"].at("version").text());
  });
  std::ranges::sort(pins);
  return pins;
}

fs::path isolated_environment(const Interpreter& python, const Strings& requirements,
                              const Provisioner& provisioner) {
  if (std::ranges::any_of(requirements, [&](const std::string& text) {
        return text.starts_with(provisioner.settings("rocm")["sdk"]["package"].text() + "[");
      }))
    return self_unpacking_environment(python, requirements, provisioner);
  const store::Cache& cache = provisioner.fetcher().cache;
  const Paths wheels =
      resolved_wheels(python, {.requirements = requirements, .platform = {.machine = sys::host_machine()}},
                      requirements_text(python, requirements), provisioner);
  Strings contents = mapped(wheels, stored_sha256);
  append(contents, Strings{python.tool.path, python.tool.version});
  const std::string key = sys::fingerprint(contents);
  const Installer installer = {
      .cache = cache, .environment = cache.root() / "environments" / key, .python = python.abi};
  const sys::FileLock lock(cache.root() / "locks" / key);
  cache.ensure_intact("environments/" + key, [&](const fs::path& folder) {
    make_empty_environment(python, folder);
    installer.copy(wheels);
  });
  // The cache watches the entry's own files, and the store those that it lends.
  installer.link(wheels);
  remove_additions(installer.environment);
  return installer.environment;
}

fs::path self_unpacking_environment(const Interpreter& python, const Strings& requirements,
                                    const Provisioner& provisioner) {
  const std::string what = requirements_text(python, requirements);
  const std::string key = key_for(requirements, {python.tool.path, python.tool.version}, provisioner);
  return obtain(
      provisioner, "environments/" + key, what,
      [&](const fs::path& folder, const Strings& index_options) {
        make_empty_environment(python, folder);
        Strings arguments = {"--python", folder / "bin/python", "install"};
        append(arguments, index_options);
        append(arguments, with_urls_first(requirements));
        sys::run_to("install " + what, pip_fetching(python, arguments, provisioner));
      },
      true);
}

fs::path unpacked_wheel(const Interpreter& python, const std::string& requirement,
                        const policy::LinuxTag& platform, const Provisioner& provisioner) {
  const Paths wheels = fetch_wheels(
      python, {.requirements = {requirement}, .platform = platform, .with_dependencies = false}, provisioner);
  if (wheels.size() != 1) fail("pip gave {} wheels for {}", wheels.size(), requirement);
  return unpacked_wheel(wheels.front(), provisioner);
}

fs::path unpacked_wheel(const fs::path& wheel, const Provisioner& provisioner) {
  const std::string entry = fmt("unpacked/{}-{}", wheel.stem(), stored_sha256(wheel).substr(0, 16));
  return provisioner.fetcher().cache.ensure(entry, [&](const fs::path& folder) {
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
