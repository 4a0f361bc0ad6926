#include "testing/test.hpp"

#include <set>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "pep/requirement.hpp"
#include "sys/folder.hpp"
#include "testing/strays.hpp"
#include "toolchain/pip.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

/// The top-level modules and the outermost packages, then every extension module.
Strings importable_modules(const wheel::Facts& facts) {
  std::set<std::string> top;
  std::set<std::string> packages;
  Strings extensions;
  for (const wheel::Member& member : facts.members) {
    if (!wheel::lands_in_site_packages(member.name)) continue;
    const std::string path = wheel::shown_path(wheel::installed_path(member.name));
    const std::string module = replace_all(split_once(path, ".").first, "/", ".");
    if (!std::ranges::all_of(module, [](char c) { return is_word_character(c) || c == '.'; })) continue;
    if (path == module + ".py") top.insert(module);
    if (base_name(path) == "__init__.py") packages.insert(module.substr(0, module.rfind('.')));
    const std::string entry_point = "PyInit_" + module.substr(module.rfind('.') + 1);
    if (member.is_host_binary() && find_by(member.elf->symbols, &elf::Symbol::name, entry_point))
      extensions.push_back(module);
  }
  Strings modules(top.begin(), top.end());
  for (const std::string& package : packages) {
    // In a namespace, the outermost package lies deeper. Sorted, it comes before those inside it.
    if (std::ranges::none_of(modules,
                             [&](const std::string& outer) { return package.starts_with(outer + "."); }))
      modules.push_back(package);
  }
  for (const std::string& module : extensions) add_unique(modules, module);
  return modules;
}

/// pip would judge markers by the machine that it runs on, so they are settled here for the wheel's.
Strings requirements_of(const wheel::Facts& facts, const toolchain::CellTools& tools) {
  pep::MarkerValues values = pep::linux_marker_values(tools.platform.machine);
  values.insert({{"extra", ""}, {"python_version", tools.python.abi.version()}});
  Strings wanted;
  for (const std::string& text : facts.metadata->all("Requires-Dist")) {
    pep::Requirement requirement = pep::Requirement::parse(text);
    if (!requirement.may_apply(values)) continue;
    if (!requirement.marker.empty() && pep::evaluate_marker(requirement.marker, values))
      requirement.marker.clear();
    wanted.push_back(requirement.text());
  }
  return wanted;
}

class CleanRoom {
 public:
  CleanRoom(const Request& request, const toolchain::Provider& provider, sys::File& log)
      : request_(&request), provider_(&provider), log_(&log), environment_(request.folder / "venv") {}

  Result run() {
    const wheel::Facts facts = wheel::read_facts(request_->wheel, request_->jobs);
    create();
    const Strings dependencies = requirements_of(facts, request_->tools);
    install(dependencies, {request_->wheel});
    result_.imported =
        request_->settings.imports.empty() ? importable_modules(facts) : request_->settings.imports;
    import_modules();
    if (!request_->suite.empty()) run_suite(dependencies);
    return result_;
  }

 private:
  /// Runs the wheel's Python with nothing of the user's environment that could supply a library or a module.
  sys::Outcome python(const fs::path& program, const Strings& arguments) const {
    sys::Command command = {.words = emulator_,
                            .folder = request_->folder,
                            .log = log_,
                            .time_limit = std::chrono::seconds(request_->settings.timeout_seconds)};
    if (request_->settings.timeout_seconds == 0) command.time_limit.reset();
    std::erase_if(command.environment, [](const auto& variable) {
      return !matches_any({"TMPDIR", "*_VISIBLE_DEVICES"}, variable.first);
    });
    command.environment.insert({{"PATH", sys::join_paths({environment_ / "bin", "/usr/bin", "/bin"})},
                                {"HOME", request_->folder},
                                {"LANG", "C.UTF-8"}});
    append(command.words, Strings{program, "-I", "-X", "faulthandler"});
    append(command.words, arguments);
    return sys::run(command);
  }

  void create() {
    const toolchain::CellTools& tools = request_->tools;
    sys::reset_folder(request_->folder);
    fs::path base = tools.python.tool.path;
    if (tools.foreign_python) {
      const toolchain::Tool qemu = provider_->program("qemu-" + tools.platform.machine);
      const fs::path& sysroot = tools.toolchain.compiler.sysroot;
      emulator_ = {qemu.path, "-L",
                   sysroot.empty() || sysroot == "/"
                       ? fs::path("/usr/" + tools.platform.machine + "-linux-gnu")
                       : sysroot};
      result_.emulator = qemu.text();
      base = tools.foreign_python->tool.path;
    }
    const sys::Outcome made = python(base, {"-m", "venv", "--without-pip", environment_});
    if (!made.ok())
      fail("cannot make a virtual environment ({}):\n{}", made.failure, last_lines(made.output, 5));
  }

  void install(const Strings& requirements, Paths wheels) {
    const toolchain::CellTools& tools = request_->tools;
    for (const fs::path& wheel :
         fetch_wheels(tools.python, {.requirements = requirements, .platform = tools.platform}, *provider_)) {
      if (installed_.insert(wheel.filename()).second) wheels.push_back(wheel);
    }
    Strings arguments = {"--python", environment_ / "bin/python", "install"};
    if (tools.foreign_python) {
      arguments = {"install", "--upgrade", "--target",
                   environment_ / "lib" / ("python" + tools.python.abi.text()) / "site-packages"};
      append(arguments, toolchain::platform_options(tools.platform, provider_->policy().platforms));
    }
    append(arguments, Strings{"--no-index", "--no-deps", "--no-compile"});
    append(arguments, wheels);
    sys::Command command = toolchain::pip_command(tools.python, arguments);
    command.log = log_;
    const sys::Outcome outcome = sys::run(command);
    if (!outcome.ok())
      fail<Rejected>("pip cannot install the wheel ({}):\n{}", outcome.failure,
                     last_lines(outcome.output, 5));
  }

  void import_modules() const {
    if (result_.imported.empty())
      fail<Rejected>(
          "the wheel has no top-level package or extension module; name what to import in test.imports");
    const fs::path report = request_->folder / "loaded.json";
    sys::write_file(request_->folder / "import_probe.py", shipped("src/testing/import_probe.py"));
    Strings arguments = {"import_probe.py", report};
    append(arguments, result_.imported);
    const sys::Outcome outcome = python(environment_ / "bin/python", arguments);
    if (!outcome.ok() || !sys::is_file(report)) {
      fail<Rejected>("the import failed ({}):\n{}", outcome.ok() ? "Python ended early" : outcome.failure,
                     last_lines(outcome.output, 6));
    }
    const Value seen = parse_json(sys::read_file(report), report);
    const Strings files = seen["loaded"].texts();
    const Paths strays = stray_libraries({.files = {files.begin(), files.end()},
                                          .environment = environment_,
                                          .standard_library = seen["stdlib"].text()},
                                         request_->external, provider_->policy());
    if (!strays.empty()) {
      fail<Rejected>("the import works only because of libraries that users will not have:\n  {}",
                     join(mapped(strays, &fs::path::native), "\n  "));
    }
  }

  void run_suite(Strings requirements) {
    requirements.emplace_back("pytest");
    append(requirements, request_->settings.requirements);
    install(requirements, {});
    // A copy, since pytest puts the folder above a suite on the path, and there the sources would hide the
    // wheel.
    const fs::path copy = request_->folder / "suite" / request_->suite.filename();
    sys::make_folder(copy.parent_path());
    fs::copy(request_->suite, copy, fs::copy_options::recursive);
    sys::write_file(copy.parent_path() / "pytest.ini", "[pytest]\n");
    const sys::Outcome outcome =
        python(environment_ / "bin/python", {"-m", "pytest", "-q", "-rfEs", "--color=no", copy});
    if (!outcome.ok())
      fail<Rejected>("the test suite failed ({}):\n{}", outcome.failure, last_lines(outcome.output, 12));
    result_.suite_summary = split_once(last_lines(outcome.output, 1), " in ").first;
  }

  const Request* request_;
  const toolchain::Provider* provider_;
  sys::File* log_;
  fs::path environment_;
  Strings emulator_;
  std::set<fs::path> installed_;
  Result result_;
};

}  // namespace

Result test(const Request& request, const toolchain::Provider& provider, sys::File& log) {
  return CleanRoom(request, provider, log).run();
}

}  // namespace wheelsmith::testing
