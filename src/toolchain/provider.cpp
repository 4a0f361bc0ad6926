#include "toolchain/provider.hpp"

#include "base/scanner.hpp"
#include "sys/extract.hpp"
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

/// The address of the main Debian archive in this system's apt sources; empty if it has none.
std::string debian_mirror() {
  const sys::Outcome sources =
      probe({"apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"});
  const std::string system = sys::is_file("/etc/os-release") ? sys::read_file("/etc/os-release") : "";
  if (!sources.ok() || !contains(lines(system), "ID=debian")) return "";
  const std::string_view codename = split_once(split_once(system, "VERSION_CODENAME=").second, "\n").first;
  for (const std::string_view line : lines(sources.output)) {
    const Strings parts = words(line);
    if (parts.size() == 2 &&
        contains(Strings{std::string(codename), "stable", "testing", "unstable", "sid"}, parts[1]))
      return parts[0];
  }
  return "";
}

/// apt-get with a state of its own in `folder`, and without the hooks that would touch the system's.
sys::Command private_apt(const fs::path& folder, const Strings& arguments) {
  sys::Command command = {.words = {"apt-get", "--quiet", "-c", folder / "apt.conf"}, .folder = folder};
  for (const auto& [option, name] : {std::pair("Dir::Etc::SourceList", "sources.list"),
                                     {"Dir::Etc::SourceParts", "none"},
                                     {"Dir::State::Lists", "lists"},
                                     {"Dir::State::status", "status"},
                                     {"Dir::Cache", "cache"}}) {
    append(command.words, Strings{"-o", fmt("{}={}", option, folder / name)});
  }
  append(command.words, arguments);
  return command;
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

Value Tool::json() const {
  return Value::table({{"name", name},
                       {"version", version},
                       {"origin", origin},
                       {"path", path.native()},
                       {"passed_over", passed_over}});
}

Provider::Provider(store::Supply supply, const policy::Policy& policy)
    : supply_(std::move(supply)), policy_(&policy), settings_(policy.config.toml("toolchains.toml")) {
  settings_.allow_only({"python", "compiler", "cuda", "rocm", "old_systems", "programs"});
}

fs::path Provider::conda(const Strings& specs, const std::string& machine, const std::string& glibc) const {
  const std::string request = std::string(trim(fmt("{} for {} {}", join(specs, " "), machine, glibc)));
  const Strings pinned = pins_->packages_for(request);
  const fs::path usual = supply_.cache.root() / conda_entry(specs, machine, glibc);
  const bool will_do = pinned.empty() || (supply_.cache.has(conda_entry(specs, machine, glibc)) &&
                                          packages_in(usual) == pinned);
  Strings wanted = specs;
  if (!will_do) append(wanted, pinned);
  fs::path prefix = conda_environment(wanted, machine, glibc);
  pins_->record(request, packages_in(prefix));
  return prefix;
}

fs::path Provider::conda_environment(const Strings& specs, const std::string& machine,
                                     const std::string& glibc) const {
  const std::string platform = conda_platform(machine);
  const std::string what = fmt("{} from conda-forge{}",
                               specs.size() > 6 ? specs.front() + " and more, as locked," : join(specs, " "),
                               machine == sys::host_machine() ? "" : ", for " + machine);
  return supply_.obtain(conda_entry(specs, machine, glibc), what, [&](const fs::path& prefix) {
    sys::Command command = {.words = {find_conda(), "create", "--yes", "--prefix", prefix,
                                      "--override-channels", "--channel", "conda-forge"}};
    append(command.words, specs);
    command.environment["CONDA_SUBDIR"] = command.environment["MAMBA_PLATFORM"] = platform;
    if (!glibc.empty()) command.environment["CONDA_OVERRIDE_GLIBC"] = glibc;
    command.environment["CONDA_REGISTER_ENVS"] = command.environment["MAMBA_REGISTER_ENVS"] = "false";
    command.environment.try_emplace("CONDA_PKGS_DIRS", supply_.cache.root() / "conda-packages");
    const sys::FileLock one_at_a_time(supply_.cache.root() / "locks/conda");
    sys::run_to("install " + what, command);
  });
}

fs::path Provider::debian(const std::string& package, const std::string& suite) const {
  const std::string what = fmt("{} from Debian {}, through apt", package, suite);
  const std::string entry = fmt("debian/{}-{}", package, suite);
  if (supply_.cache.has(entry)) return supply_.cache.root() / entry;
  const std::string mirror = debian_mirror();
  if (mirror.empty()) fail("cannot get {}: this is not Debian, or apt has no Debian mirror", what);
  return supply_.obtain(entry, what, [&](const fs::path& folder) {
    const fs::path apt = folder / "apt";
    for (const char* part : {"lists/partial", "cache/archives/partial", "none"}) sys::make_folder(apt / part);
    sys::write_file(apt / "status", "");
    sys::write_file(apt / "apt.conf",
                    "#clear APT::Update;\n#clear DPkg;\nAPT::Update::Error-Mode \"any\";\n");
    sys::write_file(
        apt / "sources.list",
        fmt("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {} {} main\n", mirror, suite));
    sys::run_to("list Debian " + suite, private_apt(apt, {"update"}));
    sys::run_to("download " + package, private_apt(apt, {"download", package}));
    for (const fs::path& deb : sys::list_folder(apt, "*.deb")) sys::extract(deb, apt / "parts", package);
    const Paths data = sys::list_folder(apt / "parts", "data.tar*");
    if (data.empty()) fail("apt gave no usable package for {}", package);
    sys::extract(data.front(), folder, package);
    sys::remove_tree(apt);
  });
}

Tool Provider::program(const std::string& name) const {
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

bool is_of_series(std::string_view version, std::string_view wanted) {
  return wanted.empty() || fmt("{}.", version).starts_with(fmt("{}.", wanted));
}

sys::Outcome probe(const Strings& words) {
  sys::Command command = {.words = words, .time_limit = std::chrono::seconds(120)};
  command.environment["LC_ALL"] = "C";
  return sys::run(command);
}

}  // namespace wheelsmith::toolchain
