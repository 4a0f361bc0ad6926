#include "repair/symbols.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"
#include "wheel/link_model.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::repair {
namespace {

using wheel::LinkModel;
using Entry = wheel::LoadScope::Entry;
using Kind = wheel::UnresolvedSymbol::Kind;

/// Only a wheel with unresolved symbols has its Python files read.
bool uses_rtld_global(const RepairContext& context) {
  return std::ranges::any_of(context.facts.members, [&](const wheel::Member& member) {
    return member.name.ends_with(".py") && member.size <= 16 * mebibyte &&
           wheel::PythonSource::scan(wheel::open_entry(context.input, member)->bytes(0, member.size), false)
               .mentions_rtld_global;
  });
}

std::string describe_symbols(const std::string& path, const Strings& symbols) {
  return fmt("{} needs {}, which nothing that it loads defines", wheel::shown_path(path),
             abridged(symbols, 3));
}

LinkModel model_of(const RepairContext& context, const Closure& closure) {
  std::vector<elf::Object> binaries = closure.own;
  append(binaries, closure.external_libraries);
  std::vector<elf::Object> installed = binaries;
  append(installed, closure.companions.objects());
  return LinkModel({.policy = context.policy,
                    .machine = *context.view.machine,
                    .libc = context.libc(),
                    .binaries = binaries,
                    .links = closure.links,
                    .installed = installed,
                    .pythons = wheel::LinuxView::pythons(context.facts)});
}

}  // namespace

void require_versions(const elf::Link& link) {
  if (const Strings missing = wheel::missing_versions(link); !missing.empty()) {
    fail<Rejected>(
        "{} would not load: it needs version {} of {}, which that copy lacks. Is it the one that it was "
        "linked against?",
        wheel::shown_path(link.from.path), missing.front(), policy::public_name(link.name));
  }
}

void check_symbols(const RepairContext& context, const Closure& closure, Plan& plan) {
  const LinkModel model = model_of(context, closure);
  for (const elf::Link& link : model.links()) require_versions(link);
  plan.symbol_needs = model.host_needs();
  for (policy::HostNeed& need : plan.symbol_needs) need.path = wheel::shown_path(need.path);

  const bool has_modules = find_by(model.scopes(), &wheel::LoadScope::entry, Entry::Module) != nullptr;
  std::optional<wheel::LoadingHints> hints;
  std::map<LinkModel::Outcome, std::map<std::string, Strings>> by_outcome;
  for (const wheel::UnresolvedSymbol& each : model.unresolved()) {
    plan.unresolved_symbols.emplace(each.symbol->name);
    const std::string name = elf::demangled(each.symbol->name);
    if (each.kind < Kind::OutOfScope || matches_any(context.request.allow_undefined, name) ||
        matches_any(context.request.allow_undefined, each.symbol->name))
      continue;
    if (!hints) {
      hints = {.uses_rtld_global = uses_rtld_global(context),
               .dependency_uses_rtld_global = !context.companions.empty(),
               .has_unread_dependencies = !plan.requirements.empty()};
    }
    const wheel::LoadScope& scope = model.scopes()[each.scope];
    hints->is_optional =
        scope.entry == Entry::Library && (has_modules || !wheel::is_installed_path(scope.root().path));
    by_outcome[model.outcome_of(each, *hints)][each.user.path].push_back(name);
  }
  for (const auto& [path, symbols] : by_outcome[LinkModel::Outcome::MayFail])
    plan.notes.push_back(describe_symbols(path, symbols));
  const Strings failures = mapped(by_outcome[LinkModel::Outcome::Fails],
                                  [](const auto& file) { return describe_symbols(file.first, file.second); });
  if (!failures.empty()) {
    fail<Rejected>(
        "it would not load:\n  {}\nLink what has these symbols; or, if something else loads it first, name "
        "them with --allow-undefined or the recipe's repair.allow_undefined",
        join(failures, "\n  "));
  }
}

}  // namespace wheelsmith::repair
