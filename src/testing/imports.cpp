#include "testing/imports.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "testing/oldest_system.hpp"
#include "testing/undeclared_libraries.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

/// `python` is a command that lacks only its arguments. Throws Rejected if the import fails.
Value probe(const CleanRoom& room, sys::Command python, const fs::path& site_packages,
            const Strings& modules) {
  const fs::path report = room.folder() / "loaded.json";
  sys::remove_tree(report);
  sys::write_file(room.folder() / "import_probe.py", shipped("src/testing/import_probe.py"));
  append(python.argv, Strings{"import_probe.py", report, site_packages});
  append(python.argv, modules);
  const sys::Outcome outcome = sys::run(python);
  if (!outcome.ok() || !sys::is_file(report))
    fail<Rejected>("the import failed ({}):\n{}", outcome.ok() ? "Python ended early" : outcome.status_text(),
                   last_lines(outcome.output, 6));
  return parse_json(sys::read_file(report), report);
}

}  // namespace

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

Case check_import(const CleanRoom& room, const Strings& modules) {
  if (modules.empty())
    fail<Rejected>(
        "the wheel has no top-level package or extension module; name what to import with --import or "
        "test.imports");
  const Value seen = probe(room, room.python({"-s", "-S"}), "", modules);
  const Strings files = seen["loaded"].texts();
  const Paths undeclared = undeclared_libraries({.files = {files.begin(), files.end()},
                                                 .opened = seen["opened"].texts(),
                                                 .environment = room.environment(),
                                                 .standard_library = seen["stdlib"].text()},
                                                room.wheel().request.external, room.wheel().policy());
  if (!undeclared.empty())
    fail<Rejected>("the import works only because of libraries that users will not have:\n  {}",
                   join(mapped(undeclared, &fs::path::native), "\n  "));
  return {.message = join(modules, ", ")};
}

Case check_import_on_oldest_system(const CleanRoom& room, const Strings& modules) {
  return on_oldest_system(
      room, {}, [&](const sys::Command& python) { probe(room, python, room.site_packages(), modules); });
}

}  // namespace wheelsmith::testing
