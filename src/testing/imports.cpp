#include "testing/imports.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "pep/requirement.hpp"
#include "recipe/framework.hpp"
#include "sys/folder.hpp"
#include "testing/late_loading.hpp"
#include "testing/oldest_system.hpp"
#include "testing/undeclared_libraries.hpp"
#include "toolchain/gpu_toolkit.hpp"
#include "toolchain/pip.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::testing {
namespace {

bool is_library_item(const std::string& item) { return item.starts_with('/'); }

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
  std::string module(split_once(split_once(error, "No module named '").second, "'").first);
  // Cython and NumPy's C API replace the error that names the module with one of their own.
  if (error.contains(".multiarray failed to import") && !fs::exists(room.site_packages() / "numpy"))
    module = "numpy";
  if (!module.empty() && !module.contains('.') && !room.wheel().facts.has_folder(module))
    text +=
        fmt("\nIf the project forgot to require the package of {0}, add it to the wheel with repair.requires "
            "= [\"{0}\"]. If users bring it themselves, set test.import_requires = [\"{0}\"], or pass "
            "--import-requires.",
            module);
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
  if (!extensions.empty() || (!modules.empty() && !libraries_opened_by_python(facts).empty()))
    append(modules, before_extensions);
  for (const std::string& module : extensions) add_unique(modules, module);
  return modules;
}

}  // namespace

Strings importable_modules(const wheel::Facts& facts) { return modules_of(facts, {}); }

Strings modules_to_import(const Candidate& wheel) {
  // A package has to import its framework itself, but a bare extension module leaves that to its user.
  Strings frameworks;
  auto required = pep::valid_requirements(wheel.facts.metadata->all("Requires-Dist"));
  append(required, pep::valid_requirements(wheel.request.settings.import_requires));
  for (const recipe::Framework& framework : recipe::Framework::all(wheel.policy().config)) {
    const auto is_always_required = [&](const pep::Requirement& requirement) {
      return requirement.name == framework.package() && requirement.marker.empty();
    };
    if (!framework.module().empty() && std::ranges::any_of(required, is_always_required))
      frameworks.push_back(framework.module());
  }
  return modules_of(wheel.facts, frameworks);
}

struct ImportCheck::Attempt {
  sys::Outcome outcome;
  Value seen;        ///< Null if it failed.
  std::string item;  ///< The one at which it failed; empty if that was after the last.
  std::string error;

  bool ok() const { return !seen.is_null(); }
  void require_ok() const {
    if (!ok()) fail<Rejected>("{}", error);
  }
};

std::string ImportCheck::shown(const std::string& item) const {
  if (!is_library_item(item)) return item;
  return sys::is_inside(item, room_->site_packages())
             ? fs::path(item).lexically_relative(room_->site_packages()).native()
             : std::string(base_name(item));
}

Strings ImportCheck::modules() const {
  Strings names = items_;
  std::erase_if(names, is_library_item);
  return names;
}

ImportCheck::Attempt ImportCheck::attempt(sys::Command python, const fs::path& site_packages,
                                          bool uses_libstdcxx_first) const {
  const fs::path report = room_->folder() / "loaded.json";
  const fs::path progress = room_->folder() / "loading.txt";
  sys::remove_tree(report);
  sys::write_file(progress, "");
  sys::write_file(room_->folder() / "import_probe.py", shipped("src/testing/import_probe.py"));
  append(python.argv, Strings{"import_probe.py", report, progress, site_packages,
                              uses_libstdcxx_first ? "before" : "after"});
  append(python.argv, items_);
  Attempt done = {.outcome = sys::run(python)};
  if (done.outcome.ok() && sys::is_file(report)) {
    done.seen = parse_json(sys::read_file(report), report);
    return done;
  }
  Strings steps = split(sys::read_file(progress), '\n');
  steps.resize(2);
  done.item = steps[0];
  std::string place = done.item.empty() ? "" : " in " + shown(done.item);
  if (!steps[1].empty() && steps[1] != done.item) place += ", while it loaded " + shown(steps[1]);
  done.error = fmt("the import failed ({}){}:\n{}",
                   done.outcome.ok() ? "Python ended early" : done.outcome.status_text(), place,
                   last_lines(done.outcome.output, 6));
  return done;
}

bool ImportCheck::leave_out(const std::string& item, std::string_view reason) {
  notes_->push_back(fmt("the import check leaves out {}: {}", shown(item), reason));
  std::erase(items_, item);
  return true;
}

bool ImportCheck::load_first(const fs::path& library, const std::string& item) {
  if (contains(loaded_first_, library.native())) return false;
  loaded_first_.push_back(library);
  std::erase(items_, library.native());
  items_.insert(std::ranges::find(items_, item), library);
  return true;
}

bool ImportCheck::work_around_module(const Attempt& failed) {
  const wheel::Facts& facts = room_->wheel().facts;
  Strings others = modules();
  std::erase(others, failed.item);
  if (others.empty() || !is_chosen_at_run_time(failed.item, others, facts)) return false;
  if (failed.outcome.signal == SIGILL)
    return leave_out(failed.item,
                     "it needs a newer CPU than this one, and the package chooses it at run time");
  // pybind11 lets a process have only one of the modules that bind the same classes.
  return last_lines(failed.outcome.output, 1).contains("is already registered") &&
         leave_out(failed.item,
                   "it links, but cannot be imported beside the module that stands in its place");
}

bool ImportCheck::work_around_library(const Attempt& failed) {
  const Candidate& wheel = room_->wheel();
  const std::string last(trim(last_lines(failed.outcome.output, 1)));
  if (failed.outcome.signal == SIGILL && wheel::is_named_for_a_cpu(shown(failed.item)))
    return leave_out(failed.item,
                     "it needs a newer CPU than this one, and the package chooses it at run time");
  if (failed.outcome.signal != 0 && uses_driver_stub_)
    return leave_out(failed.item, "it crashes on the stub of the driver");
  if (last.contains("undefined symbol") && wheel::uses_rtld_global(wheel.facts))
    return leave_out(failed.item, "it needs symbols that the package may load first");
  if (!last.contains(": cannot open shared object file")) return false;

  const std::string missing = words(split_once(last, ": cannot open shared object file").first).back();
  const std::string need = "it needs " + missing;
  if (wheel.policy().vendors.is(policy::Role::Driver, missing)) {
    try {
      if (load_first(find_driver_stub(wheel.condition_context.variant, wheel.provisioner), failed.item)) {
        uses_driver_stub_ = true;
        notes_->push_back(
            fmt("CUDA's stub stood in for the driver, so that {} could be loaded", shown(failed.item)));
        return true;
      }
    } catch (const Error& error) {
      return leave_out(failed.item,
                       fmt("{}, and its stub cannot be had: {}", need, lines(error.what()).front()));
    }
    return leave_out(failed.item, need + " of the driver");
  }
  if (matches_any(wheel.request.external, missing))
    return leave_out(failed.item, need + ", which users provide");
  // Python code often loads a library of another wheel first. The audit judges whether it does.
  for (const fs::path& file : sys::files_under(room_->site_packages())) {
    if (file.filename() == missing) return load_first(file, failed.item);
  }
  return wheel.policy().vendors.runtime_of(missing) && wheel.facts.metadata->first("Provides-Extra") &&
         leave_out(failed.item, need + ", which one of the wheel's extras may bring");
}

bool ImportCheck::work_around(const Attempt& failed) {
  // What the user has named must load as it is.
  if (room_->wheel().request.settings.imports || !contains(items_, failed.item)) return false;
  return is_library_item(failed.item) ? work_around_library(failed) : work_around_module(failed);
}

ImportCheck::Attempt ImportCheck::load() {
  for (;;) {
    Attempt done = attempt(room_->python({"-s", "-S"}), "", false);
    if (done.ok() || !work_around(done)) return done;
  }
}

void ImportCheck::add_libraries(Attempt& last) {
  const Candidate& wheel = room_->wheel();
  const auto path_of = [&](const wheel::Member& member) {
    return room_->site_packages() / wheel::shown_path(wheel::installed_path(member.name));
  };
  const Strings loaded = last.seen["loaded"].texts();
  const auto is_loaded = [&](const wheel::Member& member) {
    return member.is_host_binary() && contains(loaded, fs::weakly_canonical(path_of(member)).native());
  };
  Strings named;
  Strings unnamed;
  for (const auto& [member, is_named] : libraries_opened_by_python(wheel.facts)) {
    const policy::Machine* machine = wheel.policy().platforms.machine(member->elf->identity);
    const bool is_plug_in = matches_any(wheel.request.plug_ins, member->name) ||
                            matches_any(wheel.request.plug_ins, base_name(member->name)) ||
                            wheel.policy().vendors.is_plug_in(member->name);
    if (machine && machine->name == wheel.platform.machine && !is_plug_in && !is_loaded(*member) &&
        !wheel.policy().vendors.is_bundled_runtime(member->name, wheel.facts.name->project()))
      (is_named ? named : unnamed).push_back(path_of(*member));
  }
  if (!named.empty()) {
    append(items_, named);
    last = load();
    return;
  }
  if (unnamed.empty() || std::ranges::any_of(wheel.facts.members, is_loaded)) return;
  // The code works out a name, perhaps by the user's toolkit, so it is enough that one of them loads.
  append(items_, unnamed);
  const auto remains = [&](const std::string& library) { return contains(items_, library); };
  for (last = load();
       !last.ok() && contains(unnamed, last.item) && std::ranges::count_if(unnamed, remains) > 1;
       last = load())
    leave_out(last.item, fmt("the package may choose another, and it does not load: {}",
                             trim(last_lines(last.error, 1))));
}

Case ImportCheck::run() {
  // A wheel without modules holds plug-ins, which another program opens.
  if (items_.empty()) {
    for (const wheel::Member& member : room_->wheel().facts.members) {
      if (member.is_host_binary() && matches_any({"*.so", "*.so.*"}, member.name) &&
          !matches("*.libs/*", member.name))
        items_.push_back(room_->site_packages() / wheel::shown_path(wheel::installed_path(member.name)));
    }
  }
  if (items_.empty())
    fail<Rejected>(
        "the wheel has no package, module or library; name what to import with --import or "
        "test.imports");
  const Candidate& wheel = room_->wheel();
  Attempt done = load();
  if (done.ok() && !wheel.request.settings.imports) add_libraries(done);
  if (!done.ok()) fail<Rejected>("{}{}", done.error, explanation(done.error, *room_));
  const Strings files = done.seen["loaded"].texts();
  const Paths undeclared = undeclared_libraries({.files = {files.begin(), files.end()},
                                                 .opened = done.seen["opened"].texts(),
                                                 .environment = room_->environment(),
                                                 .standard_library = done.seen["stdlib"].text()},
                                                wheel.request.external, wheel.policy());
  if (!undeclared.empty())
    fail<Rejected>("the import works only because of libraries that users will not have:\n  {}",
                   join(mapped(undeclared, &fs::path::native), "\n  "));
  const auto is_installed = [&](const std::string& file) {
    return sys::is_inside(file, room_->environment());
  };
  if (std::ranges::any_of(files, is_installed)) {
    if (const Attempt again = attempt(room_->python({"-s", "-S"}), "", true); !again.ok())
      fail<Rejected>("{}, {}", after_system_libstdcxx, again.error);
  }
  Strings checked = items_;
  std::erase_if(checked, [&](const std::string& item) { return contains(loaded_first_, item); });
  return {.message = join(mapped(checked, [&](const std::string& item) { return shown(item); }), ", ")};
}

Case ImportCheck::run_on_oldest_system() const {
  return on_oldest_system(*room_, {}, [&](const sys::Command& python) {
    attempt(python, room_->site_packages(), false).require_ok();
  });
}

}  // namespace wheelsmith::testing
