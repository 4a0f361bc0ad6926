#include "toolchain/pip_catalogue.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "toolchain/pip.hpp"
#include "toolchain/pip_settings.hpp"
#include "wheel/metadata.hpp"

namespace wheelsmith::toolchain {
namespace {

/// "===" tells 1.0 from 1.0+cpu.
std::string pin_of(const std::string& project, const pep::Version& version) {
  return fmt("{}==={}", project, version.text());
}

std::vector<pep::Version> versions_between(std::string_view output, std::string_view start,
                                           std::string_view end) {
  std::vector<pep::Version> versions;
  for (const std::string& text : split(split_once(split_once(output, start).second, end).first, ',')) {
    if (const auto version = pep::Version::parse(trim(text))) versions.push_back(*version);
  }
  return versions;
}

/// Fetches what the memory lacks, several at once.
template <class Item, class Get>
void fill(std::map<std::string, Item>& memory, Strings keys, unsigned jobs, const Get& get) {
  std::erase_if(keys, [&](const std::string& key) { return memory.contains(key); });
  std::vector<Item> items(keys.size());
  sys::parallel_for(keys.size(), jobs, [&](size_t i) { items[i] = get(keys[i]); });
  for (size_t i = 0; i < keys.size(); ++i) memory[keys[i]] = std::move(items[i]);
}

}  // namespace

PipCatalogue::PipCatalogue(Provisioner provisioner, pep::Python python, const Strings& platforms,
                           unsigned jobs)
    : provisioner_(std::move(provisioner)),
      runner_(find_any_python(provisioner_)),
      target_options_{"--only-binary=:all:", "--implementation=cp", "--python-version=" + python.version(),
                      "--abi=" + python.abi_tag()},
      jobs_(jobs) {
  for (const std::string& platform : platforms) target_options_.push_back("--platform=" + platform);
}

bool PipCatalogue::is_built_here(const std::string& project) const {
  return project == provisioner_.settings("rocm").at("sdk").at("package").text();
}

sys::Command PipCatalogue::pip(const std::string& project, Strings arguments) const {
  if (!is_built_here(project)) append(arguments, target_options_);
  append(arguments, provisioner_.indexes().pip_options());
  // The build requirements of AMD's source distribution are in AMD's index too.
  if (const std::string& index = provisioner_.indexes().rocm; is_built_here(project) && !index.empty())
    arguments.push_back("--extra-index-url=" + recipe::as_address(index));
  return pip_fetching(runner_, arguments, provisioner_);
}

std::vector<pep::Version> PipCatalogue::list(const std::string& project) const {
  const sys::Outcome outcome = sys::run(pip(project, {"index", "versions", "--pre", project}));
  // pip ends with the same words for a project that is absent and for an index that is down.
  const bool is_absent = outcome.output.contains("No matching distribution") &&
                         !outcome.output.contains("Retrying") && outcome.cause() == Cause::None;
  if (!outcome.ok() && !is_absent)
    fail_because(outcome.cause(), "cannot list the versions of {}: {}", project,
                 last_lines(outcome.output, 5));
  std::vector<pep::Version> versions = versions_between(outcome.standard_output, "Available versions:", "\n");
  if (versions.empty() && is_built_here(project) && provisioner_.indexes().rocm.empty())
    provisioner_.fetcher().progress->say(
        "note: no index is asked for AMD's SDK; name AMD's with --rocm-index");
  if (versions.empty()) return versions;
  // Older pips also list the releases that have no wheel. A refusal lists the others, yanked or not.
  const sys::Outcome refusal =
      sys::run(pip(project, {"download", "--no-deps", "--pre", project + "<0.dev0"}));
  const std::vector<pep::Version> with_wheels = versions_between(refusal.output, "(from versions:", ")");
  if (refusal.output.contains("(from versions:") && !refusal.output.contains("Retrying"))
    std::erase_if(versions, [&](const pep::Version& version) { return !contains(with_wheels, version); });
  return versions;
}

PipCatalogue::Download PipCatalogue::download(const std::string& pin) const {
  const std::string key = sys::fingerprint(
      {pin, join(target_options_, " "), pip_index_settings(), provisioner_.indexes().fingerprint()});
  const std::string what = replace_all(pin, "===", " ");
  const fs::path folder =
      provisioner_.fetcher().obtain_intact("wheels/" + key, what, [&](const fs::path& into) {
        const std::string project(split_once(pin, "===").first);
        sys::run_to("get " + what, pip(project, is_built_here(project)
                                                    ? Strings{"wheel", "--no-deps", "--wheel-dir", into, pin}
                                                    : Strings{"download", "--no-deps", "--dest", into, pin}));
      });
  const Paths wheels = sys::list_folder(folder, "*.whl");
  if (wheels.size() != 1) fail("pip gave {} wheels for {}", wheels.size(), what);
  return {.wheel = wheels.front(),
          .requirements = pep::valid_requirements(wheel::read_metadata(wheels.front()).all("Requires-Dist"))};
}

std::map<std::string, std::vector<pep::Version>> PipCatalogue::versions_of(const Strings& projects) {
  fill(versions_, projects, jobs_, [&](const std::string& project) { return list(project); });
  std::map<std::string, std::vector<pep::Version>> found;
  for (const std::string& project : projects) found[project] = versions_.at(project);
  return found;
}

std::map<std::string, std::vector<pep::Requirement>> PipCatalogue::requirements_of(const Releases& releases) {
  fill(downloads_,
       mapped(releases, [](const auto& release) { return pin_of(release.first, release.second); }), jobs_,
       [&](const std::string& pin) { return download(pin); });
  std::map<std::string, std::vector<pep::Requirement>> found;
  for (const auto& [project, version] : releases)
    found[project] = downloads_.at(pin_of(project, version)).requirements;
  return found;
}

const fs::path& PipCatalogue::wheel_of(const std::string& project, const pep::Version& version) const {
  return downloads_.at(pin_of(project, version)).wheel;
}

}  // namespace wheelsmith::toolchain
