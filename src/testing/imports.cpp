#include "testing/imports.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "pep/requirement.hpp"
#include "recipe/framework.hpp"
#include "sys/folder.hpp"
#include "testing/oldest_system.hpp"
#include "testing/undeclared_libraries.hpp"
#include "toolchain/pip.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

/// When the process uses the system's libstdc++, in relation to the imports.
enum class SystemRuntime : std::uint8_t { Before, After };

/// `python` is a command that lacks only its arguments. Throws Rejected if the import fails.
Value probe(const CleanRoom& room, sys::Command python, const fs::path& site_packages, const Strings& modules,
            SystemRuntime order = SystemRuntime::After) {
  const fs::path report = room.folder() / "loaded.json";
  sys::remove_tree(report);
  sys::write_file(room.folder() / "import_probe.py", shipped("src/testing/import_probe.py"));
  append(python.argv, Strings{"import_probe.py", report, site_packages,
                              order == SystemRuntime::Before ? "before" : "after"});
  append(python.argv, modules);
  const sys::Outcome outcome = sys::run(python);
  if (!outcome.ok() || !sys::is_file(report))
    fail<Rejected>("the import failed ({}):\n{}", outcome.ok() ? "Python ended early" : outcome.status_text(),
                   last_lines(outcome.output, 6));
  return parse_json(sys::read_file(report), report);
}

bool is_extension_module(const wheel::Member& member, const std::string& module) {
  const std::string name = module.substr(module.rfind('.') + 1);
  // The second form is new in Python 3.15.
  return member.is_host_binary() && (find_by(member.elf->symbols, &elf::Symbol::name, "PyInit_" + name) ||
                                     find_by(member.elf->symbols, &elf::Symbol::name, "PyModExport_" + name));
}

/// What most often explains a failed import: which symbol is missing, and which release lacks it.
std::string explanation(std::string_view error, const CleanRoom& room) {
  std::string text;
  const std::string_view after = split_once(error, "undefined symbol: ").second;
  const std::string_view symbol = Scanner(after).take_while(is_word_character);
  if (const std::string name = elf::demangled(symbol); name != symbol) text += "\nThat symbol is " + name;
  for (const auto& [package, version] : room.frameworks()) {
    const std::string built_with = toolchain::version_among(room.wheel().request.built_with, package);
    text += built_with.empty()
                ? fmt("\nThe wheel was tested with {} {}. No manifest says what it was built with.", package,
                      version)
                : fmt("\nThe wheel was built with {0} {1}, and tested with {0} {2}.", package, built_with,
                      version);
  }
  return text;
}

Strings modules_of(const wheel::Facts& facts, const Strings& before_extensions) {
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
    if (is_extension_module(member, module)) extensions.push_back(module);
  }
  Strings modules(top.begin(), top.end());
  for (const std::string& package : packages) {
    // In a namespace, the outermost package lies deeper. Sorted, it comes before those inside it.
    if (std::ranges::none_of(modules,
                             [&](const std::string& outer) { return package.starts_with(outer + "."); }))
      modules.push_back(package);
  }
  if (!extensions.empty()) append(modules, before_extensions);
  for (const std::string& module : extensions) add_unique(modules, module);
  return modules;
}

}  // namespace

Strings importable_modules(const wheel::Facts& facts) { return modules_of(facts, {}); }

Strings modules_to_import(const Candidate& wheel) {
  // A package has to import its framework itself, but a bare extension module leaves that to its user.
  Strings frameworks;
  const auto required = pep::valid_requirements(wheel.facts.metadata->all("Requires-Dist"));
  for (const recipe::Framework& framework : recipe::Framework::all(wheel.policy().config)) {
    const auto is_always_required = [&](const pep::Requirement& requirement) {
      return requirement.name == framework.package() && requirement.marker.empty();
    };
    if (!framework.module().empty() && std::ranges::any_of(required, is_always_required))
      frameworks.push_back(framework.module());
  }
  return modules_of(wheel.facts, frameworks);
}

Case check_import(const CleanRoom& room, const Strings& modules) {
  if (modules.empty())
    fail<Rejected>(
        "the wheel has no top-level package or extension module; name what to import with --import or "
        "test.imports");
  Value seen;
  try {
    seen = probe(room, room.python({"-s", "-S"}), "", modules);
  } catch (const Rejected& error) {
    fail<Rejected>("{}{}", trim(error.what()), explanation(error.what(), room));
  }
  const Strings files = seen["loaded"].texts();
  const Paths undeclared = undeclared_libraries({.files = {files.begin(), files.end()},
                                                 .opened = seen["opened"].texts(),
                                                 .environment = room.environment(),
                                                 .standard_library = seen["stdlib"].text()},
                                                room.wheel().request.external, room.wheel().policy());
  if (!undeclared.empty())
    fail<Rejected>("the import works only because of libraries that users will not have:\n  {}",
                   join(mapped(undeclared, &fs::path::native), "\n  "));
  const auto is_installed = [&](const std::string& file) { return sys::is_inside(file, room.environment()); };
  try {
    if (std::ranges::any_of(files, is_installed))
      probe(room, room.python({"-s", "-S"}), "", modules, SystemRuntime::Before);
  } catch (const Rejected& error) {
    fail<Rejected>("{}, {}", after_system_libstdcxx, error.what());
  }
  return {.message = join(modules, ", ")};
}

Case check_import_on_oldest_system(const CleanRoom& room, const Strings& modules) {
  return on_oldest_system(
      room, {}, [&](const sys::Command& python) { probe(room, python, room.site_packages(), modules); });
}

}  // namespace wheelsmith::testing
