#include "toolchain/provisioner.hpp"

#include "base/scanner.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string package_name(std::string_view spec) {
  return std::string(spec.substr(0, spec.find_first_of("=<>!~ ")));
}

fs::path find_conda() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (const auto found = sys::find_program(name)) return *found;
  }
  fail(
      "provisioning needs micromamba, mamba or conda on PATH; see "
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html");
}

std::string conda_entry(const Strings& specs, const std::string& machine, const std::string& glibc) {
  return fmt("conda/{}-{}", replace_all(package_name(specs.front()), "/", "-"),
             sys::fingerprint({join(specs, "\n"), conda_platform(machine) + glibc}));
}

/// "NAME==VERSION=BUILD" for each.
Strings packages_in(const fs::path& prefix) {
  return mapped(sys::list_folder(prefix / "conda-meta", "*-*-*.json"), [](const fs::path& record) {
    std::string spec = record.stem();
    spec[spec.rfind('-')] = '=';
    return spec.replace(spec.rfind('-'), 1, "==");
  });
}

}  // namespace

std::string Tool::text() const {
  return fmt("{} {} ({})", name, version, origin == "system" ? path.string() : origin);
}

Provisioner::Provisioner(store::Fetcher fetcher, const policy::Policy& policy)
    : fetcher_(std::move(fetcher)), policy_(&policy), settings_(policy.config.toml("toolchains.toml")) {
  settings_.allow_only({"python", "compiler", "cuda", "rocm", "old_systems", "programs"});
}

Provisioner Provisioner::with_indexes(recipe::Indexes indexes) const {
  Provisioner copy = *this;
  copy.indexes_ = std::move(indexes);
  return copy;
}

fs::path Provisioner::conda(const Strings& specs, const std::string& machine,
                            const std::string& glibc) const {
  const std::string request = std::string(trim(fmt("{} for {} {}", join(specs, " "), machine, glibc)));
  const Strings pinned = conda_pins_->packages_for(request).texts();
  const fs::path usual = fetcher_.cache.root() / conda_entry(specs, machine, glibc);
  const bool will_do = pinned.empty() || (fetcher_.cache.has(conda_entry(specs, machine, glibc)) &&
                                          packages_in(usual) == pinned);
  Strings wanted = specs;
  if (!will_do) append(wanted, pinned);
  fs::path prefix = conda_environment(wanted, machine, glibc);
  conda_pins_->record(request, packages_in(prefix));
  return prefix;
}

fs::path Provisioner::conda_environment(const Strings& specs, const std::string& machine,
                                        const std::string& glibc) const {
  const std::string platform = conda_platform(machine);
  const std::string what =
      fmt("{} from conda-forge{}", specs.size() > 6 ? specs.front() + " and more" : join(specs, " "),
          machine == sys::host_machine() ? "" : ", for " + machine);
  return fetcher_.obtain(conda_entry(specs, machine, glibc), what, [&](const fs::path& prefix) {
    sys::Command command = {.argv = {find_conda(), "create", "--yes", "--prefix", prefix,
                                     "--override-channels", "--channel", "conda-forge"}};
    append(command.argv, specs);
    command.environment["CONDA_SUBDIR"] = command.environment["MAMBA_PLATFORM"] = platform;
    if (!glibc.empty()) command.environment["CONDA_OVERRIDE_GLIBC"] = glibc;
    command.environment["CONDA_REGISTER_ENVS"] = command.environment["MAMBA_REGISTER_ENVS"] = "false";
    command.environment.try_emplace("CONDA_PKGS_DIRS", fetcher_.cache.root() / "conda-packages");
    const sys::FileLock one_at_a_time(fetcher_.cache.root() / "locks/conda");
    sys::run_to("install " + what, command);
  });
}

Tool Provisioner::program(const std::string& name) const {
  const Value& entry = settings("programs")[name];
  if (entry.is_null()) fail("toolchains.toml does not say where to get {}", name);
  const Strings names = entry.at("names").texts();
  for (const std::string& candidate : names) {
    if (const auto found = sys::find_program(candidate)) {
      return {.name = name,
              .version = version_in(probe({*found, "--version"}).output),
              .origin = "system",
              .path = *found};
    }
  }
  const std::string package = entry.at("package").text();
  const fs::path prefix = conda({package});
  return {.name = name,
          .version = conda_version(prefix, package),
          .origin = "conda-forge",
          .path = prefix / "bin" / names.back()};
}

std::string conda_platform(const std::string& machine) {
  return machine == "x86_64" ? "linux-64" : "linux-" + machine;
}

std::string conda_version(const fs::path& prefix, std::string_view spec) {
  const std::string name = package_name(spec);
  for (const fs::path& record : sys::list_folder(prefix / "conda-meta", name + "-*.json")) {
    // NAME-VERSION-BUILD, where only the name may hold hyphens.
    const Strings rest = split(record.stem().native().substr(name.size() + 1), '-');
    if (rest.size() == 2) return rest[0];
  }
  return "";
}

std::string version_in(std::string_view output) {
  for (Scanner in(output); !in.done();) {
    in.take_while([](char c) { return !is_digit(c); });
    const std::string_view candidate = in.take_while([](char c) { return is_digit(c) || c == '.'; });
    if (dotted_numbers(candidate).size() > 1) return std::string(candidate);
  }
  return "";
}

std::string series_of(std::string_view version) {
  std::vector<std::uint64_t> numbers = dotted_numbers(version_in(version));
  numbers.resize(std::min<size_t>(numbers.size(), 2));
  return dotted(numbers);
}

std::string filled_in(std::string text, const std::map<std::string, std::string>& values) {
  for (const auto& [name, value] : values) text = replace_all(text, fmt("{{{}}}", name), value);
  return text;
}

sys::Outcome probe(const Strings& argv) {
  sys::Command command = {.argv = argv, .time_limit = std::chrono::seconds(120)};
  command.environment["LC_ALL"] = "C";
  return sys::run(command);
}

}  // namespace wheelsmith::toolchain
