#include "testing/clean_room.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "recipe/framework.hpp"
#include "recipe/variables.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"
#include "toolchain/gpu_toolkit.hpp"
#include "toolchain/pip.hpp"
#include "wheel/linux_view.hpp"

namespace wheelsmith::testing {
namespace {

/// pip would judge markers by the machine that it runs on, so they are settled here for the wheel's.
std::vector<pep::Requirement> requirements_of(const wheel::Facts& facts, const Candidate& wheel,
                                              const std::string& extra = "") {
  pep::MarkerValues values = pep::linux_marker_values(wheel.platform.machine);
  values.insert({{"extra", extra}, {"python_version", wheel.python.version()}});
  std::vector<pep::Requirement> wanted;
  for (const std::string& text : facts.metadata->all("Requires-Dist")) {
    if (pep::valid_requirements({text}).empty())
      fail<Rejected>("{} has a requirement that no installer can read: {}", facts.file_name, text);
    pep::Requirement requirement = pep::Requirement::parse(text);
    if (!requirement.may_apply(values)) continue;
    if (!requirement.marker.empty() && pep::evaluate_marker(requirement.marker, values))
      requirement.marker.clear();
    wanted.push_back(std::move(requirement));
  }
  return wanted;
}

bool requires_sdk(const Candidate& wheel) {
  const auto requirements = requirements_of(wheel.facts, wheel);
  return find_by(requirements, &pep::Requirement::name,
                 wheel.provisioner.settings("rocm")["sdk"]["package"].text()) != nullptr;
}

/// AMD's index also has the frameworks that are built on its SDK.
std::string sdk_index(const Candidate& wheel) {
  const bool builds_on_rocm =
      !wheel.request.with.empty() && wheel.condition_context.variant.family == gpu::Family::Rocm;
  return requires_sdk(wheel) || builds_on_rocm ? wheel.request.variant.rocm.index : "";
}

std::string project_of(const fs::path& wheel) {
  return pep::WheelName::parse(wheel.filename().native()).project();
}

}  // namespace

CleanRoom::CleanRoom(const Candidate& wheel, sys::File& log)
    : wheel_(&wheel), log_(&log), host_(find_python(wheel.python, nullptr, wheel.provisioner)) {
  sys::reset_folder(folder());
  if (wheel.is_foreign()) {
    const std::string& machine = wheel.platform.machine;
    const auto usual = dotted_numbers(wheel.provisioner.settings("python")["emulated_glibc"].text());
    const policy::LibcVersion glibc =
        oldest_glibc_from(std::max(wheel.platform.version, usual), wheel.provisioner);
    if (glibc.empty()) fail("there is no sysroot as new as {}", wheel.platform.text());
    foreign_system_ = get_old_system(glibc, machine, wheel.provisioner);
    foreign_ = find_foreign_python(wheel.python, machine, wheel.provisioner);
    emulator_ = wheel.provisioner.program("qemu-" + machine);
    launcher_ = {emulator_->path, "-L", foreign_system_.sysroot};
    // Without binfmt, a shell cannot start the environment's own Python.
    const std::string script =
        fmt("#!/bin/sh\nexec {} {} \"$@\"\n", join(mapped(launcher_, shell_quote), " "),
            shell_quote((environment() / "bin/python").native()));
    for (const char* name : {"bin/python", "bin/python3"}) {
      sys::write_file(folder() / name, script);
      fs::permissions(folder() / name, fs::perms::owner_exec, fs::perm_options::add);
    }
  }
  if (!wheel.is_foreign()) link_driver();

  Strings argv = launcher_;
  append(argv, Strings{base().path, "-I", "-m", "venv", "--without-pip", environment()});
  sys::run_to("make a virtual environment", command(argv));
}

// Containers and clusters often put the driver on LD_LIBRARY_PATH. The other libraries there stay out of
// reach.
void CleanRoom::link_driver() const {
  for (const fs::path& place : sys::split_paths(sys::variable("LD_LIBRARY_PATH"))) {
    for (const fs::path& library : sys::find_paths(sys::normal(place), "lib*")) {
      const fs::path link = driver_folder() / library.filename();
      if (!wheel_->policy().vendors.is(policy::Role::Driver, library.filename().native()) ||
          !sys::is_file(library) || fs::exists(link))
        continue;
      sys::make_folder(driver_folder());
      fs::create_symlink(library, link);
    }
  }
}

std::vector<Gpu> CleanRoom::find_gpus(Strings& notes) const {
  if (foreign_) return {};
  const sys::Command probe = python({"-I", "-S"});
  std::vector<Gpu> gpus = usable_nvidia_gpus(probe, notes);
  append(gpus, usable_amd_gpus(probe.environment));
  return gpus;
}

void CleanRoom::use_driver_stub() const {
  const fs::path stub = find_driver_stub(wheel_->condition_context.variant, wheel_->provisioner);
  sys::copy_whole(stub, driver_folder() / base_name(elf::Summary::read(sys::File::open(stub)).soname));
}

toolchain::Installer CleanRoom::installer() const {
  return {.cache = wheel_->provisioner.fetcher().cache,
          .environment = environment(),
          .python = wheel_->python,
          .interpreter = (foreign_ ? folder() : environment()) / "bin/python"};
}

fs::path CleanRoom::headers() const {
  return foreign_ ? foreign_->headers
                  : fs::path(sys::run_to(
                        "find Python's headers",
                        python({"-c", "import sysconfig; print(sysconfig.get_path('include'))"})));
}

sys::Command CleanRoom::command(Strings argv) const {
  const recipe::TestSettings& settings = wheel_->request.settings;
  sys::Command command = {.argv = std::move(argv), .folder = folder(), .log = log_};
  if (settings.timeout_seconds > 0) command.time_limit = std::chrono::seconds(settings.timeout_seconds);
  std::erase_if(command.environment, [](const auto& variable) {
    return !matches_any({"TMPDIR", "*_VISIBLE_DEVICES"}, variable.first);
  });
  command.environment.insert(
      {{"PATH", sys::join_paths({folder() / "bin", environment() / "bin", "/usr/bin", "/bin"})},
       {"HOME", folder()},
       {"LANG", "C.UTF-8"},
       {"VIRTUAL_ENV", environment()},
       {"WHEELSMITH_SITE_PACKAGES", site_packages()}});
  // The command line's values are literal, since the user's shell has expanded them.
  for (const auto& [name, value] : settings.environment) {
    if (const Value& own = settings.environment_as_written[name]; own.is_null() || own.text() != value)
      command.environment[name] = value;
  }
  for (const auto& [name, value] : settings.environment_as_written.fields()) {
    if (settings.environment.at(name) == value.text())
      command.environment[name] = recipe::expand_environment(value, command.environment);
  }
  if (sys::is_folder(driver_folder()))
    append_item(command.environment["LD_LIBRARY_PATH"], ':', driver_folder().native());
  return command;
}

sys::Command CleanRoom::python(const Strings& arguments) const {
  Strings argv = launcher_;
  append(argv, Strings{environment() / "bin/python", "-X", "faulthandler"});
  append(argv, arguments);
  return command(argv);
}

policy::LinuxTag CleanRoom::platform() const {
  return {.libc = policy::LinuxTag::Libc::Gnu,
          .version = foreign_ ? foreign_system_.glibc : dotted_numbers(sys::host_glibc()),
          .machine = wheel_->platform.machine};
}

void CleanRoom::install_wheel() {
  Paths wheels = {sys::normal(wheel_->request.wheel)};
  std::vector<pep::Requirement> wanted = requirements_of(wheel_->facts, *wheel_);
  append(wanted, mapped(wheel_->request.settings.import_requires, pep::Requirement::parse));
  std::map<std::string, pep::Version> given;
  for (const fs::path& path : wheel_->request.with) {
    const wheel::Facts other = wheel::read_facts(path, wheel_->request.jobs,
                                                 {.known = wheel_->request.known, .hash_whole_file = false});
    if (!other.name || !other.metadata)
      fail("{}: this is not a sound wheel; `wheelsmith audit` says why", path);
    if (!other.name->serves(wheel_->python) ||
        !wheel::can_be_installed_together(*wheel_->facts.name, *other.name, wheel_->policy().platforms))
      continue;
    if (!given.emplace(other.name->project(), other.name->version).second)
      fail("--with gives several wheels of {} that would fit", other.name->project());
    given_.push_back(wheels.emplace_back(sys::normal(path)));
    append(wanted, requirements_of(other, *wheel_));
  }
  given.emplace(wheel_->facts.name->project(), wheel_->facts.name->version);
  for (const pep::Requirement& requirement : wanted) {
    const auto found = given.find(requirement.name);
    // pip finds what the extras of a given wheel bring.
    const bool has_extras = !requirement.extras.empty() && find_by(given_, project_of, requirement.name);
    if (found == given.end() || has_extras) add_unique(dependencies_, requirement.text());
    if (found != given.end() && !requirement.versions.allows(found->second))
      fail<Rejected>("{} is required, but version {} was given", requirement.text(), found->second.text());
  }
  for (const recipe::Against& against : wheel_->request.against) {
    const auto found = given.find(against.package);
    if (found == given.end()) add_unique(dependencies_, against.test_pin());
    if (found != given.end() && !is_of_series(found->second.without_local().text(), against.version))
      fail("--with gives {} {}, but this test is with {}; name the version with --against", against.package,
           found->second.text(), against.version);
  }
  const Paths dependencies = fetch(dependencies_);
  install_with_pip(wheels);
  install_from_store(dependencies);
}

Paths CleanRoom::fetch(const Strings& requirements) const {
  return fetch_wheels(host_,
                      {.requirements = requirements,
                       .platform = platform(),
                       .extra_index = sdk_index(*wheel_),
                       .at_hand = given_},
                      wheel_->provisioner.with_indexes(wheel_->request.indexes));
}

void CleanRoom::install(Strings requirements) {
  // With the dependencies named again, pip chooses versions that suit them too.
  append(requirements, dependencies_);
  install_from_store(fetch(requirements));
}

Strings CleanRoom::requirements_of_extras(const Strings& extras) const {
  const wheel::Facts& facts = wheel_->facts;
  const Strings provided = mapped(facts.metadata->all("Provides-Extra"), pep::canonical_name);
  Strings wanted = mapped(extras, pep::canonical_name);
  Strings requirements;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::string extra = wanted[i];
    if (!contains(provided, extra))
      fail("test.extras names '{}', but the extras of {} are: {}", extra, facts.file_name,
           provided.empty() ? "none" : join(provided, ", "));
    for (const pep::Requirement& requirement : requirements_of(facts, *wheel_, extra)) {
      // An extra may include others by requiring the project itself.
      if (requirement.name == facts.name->project()) {
        for (const std::string& more : requirement.extras) add_unique(wanted, pep::canonical_name(more));
      } else if (!find_by(installed_, project_of, requirement.name) || !requirement.extras.empty()) {
        add_unique(requirements, requirement.text());
      }
    }
  }
  return requirements;
}

std::map<std::string, std::string> CleanRoom::frameworks() const {
  Strings packages = mapped(recipe::Framework::all(wheel_->policy().config), &recipe::Framework::package);
  append(packages, mapped(wheel_->request.against, &recipe::Against::package));
  std::map<std::string, std::string> versions;
  for (const fs::path& file : installed_ | std::views::drop(1)) {
    const pep::WheelName name = pep::WheelName::parse(file.filename().native());
    if (contains(packages, name.project())) versions[name.project()] = name.version.text();
  }
  return versions;
}

void CleanRoom::install_from_store(Paths wheels) {
  // A test requirement may depend on the project itself, and the index's copy must not replace this one.
  std::erase_if(wheels,
                [&](const fs::path& wheel) { return find_by(installed_, project_of, project_of(wheel)); });
  for (const fs::path& wheel : wheels) log_->append(fmt("installing {}\n", wheel.filename()));
  installer().install(wheels);
  append(installed_, wheels);
  append(from_store_, wheels);
}

void CleanRoom::return_lent_files() { installer().unlink(std::exchange(from_store_, {})); }

void CleanRoom::install_with_pip(const Paths& wheels) {
  Strings arguments = {"--python", environment() / "bin/python", "install"};
  if (foreign_) {
    arguments = {"install", "--upgrade", "--target", site_packages()};
    append(arguments, toolchain::platform_options(platform(), wheel_->policy().platforms));
  }
  append(arguments, Strings{"--no-index", "--no-deps", "--no-compile"});
  for (const fs::path& wheel : wheels) {
    installed_.push_back(wheel);
    fs::path file = sys::normal(wheel);
    // pip does not know wheel variants yet, and refuses their names.
    if (pep::WheelName name = pep::WheelName::parse(wheel.filename().native()); name.is_variant()) {
      name.label.clear();
      fs::create_symlink(file, folder() / name.file_name());
      file = sys::normal(folder() / name.file_name());
    }
    // In a plain path, pip would take a semicolon for the start of a marker.
    arguments.push_back("file://" + sys::percent_encoded(file.native(), "/+"));
  }
  sys::Command command = toolchain::pip_command(host_, arguments);
  command.log = log_;
  if (const sys::Outcome outcome = sys::run(command); !outcome.ok())
    fail_because<Rejected>(outcome.cause(), "pip cannot install the wheel ({}):\n{}", outcome.status_text(),
                           last_lines(outcome.output, 5));
}

}  // namespace wheelsmith::testing
