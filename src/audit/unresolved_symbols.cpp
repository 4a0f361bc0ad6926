#include "audit/unresolved_symbols.hpp"

#include "audit/requirements.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {

using Kind = wheel::UnresolvedSymbol::Kind;
using Outcome = wheel::LinkModel::Outcome;

namespace {

/// A bridge is a private module that is imported only once the user has loaded a framework, and that takes
/// the framework's symbols without linking to it. Returns that framework, or null.
const policy::Runtime* framework_bridged_by(const Subject& wheel, const wheel::UnresolvedSymbol& each) {
  const std::string& member = wheel.member_name(each.user);
  const auto is_other_module = [&](const wheel::LoadScope& scope) {
    return scope.entry == wheel::LoadScope::Entry::Module && scope.root().elf != each.user.elf;
  };
  const auto is_its_owner = [&](const policy::Runtime& runtime) {
    const std::string_view name = each.symbol->name;
    const bool has_symbol = matches_any(runtime.stable_symbols, name) || runtime.is_unstable(name) ||
                            runtime.symbol_releases.contains(name);
    return !runtime.framework_module.empty() && has_symbol &&
           !AdmittedReleases(wheel, runtime.wheels.at(0).package).is_required() &&
           wheel.imports->use_of(runtime.framework_module + ".py") != wheel::ImportStatement::When::Always;
  };
  if (each.kind != Kind::Undefined || !base_name(member).starts_with('_') || wheel.imports->use_of(member) ||
      std::ranges::none_of(wheel.link_model->scopes(), is_other_module))
    return nullptr;
  return find_by(wheel.policy.vendors.runtimes(), is_its_owner, true);
}

}  // namespace

Strings SymbolGroup::names() const {
  Strings sorted = symbols;
  std::ranges::sort(sorted);
  return mapped(sorted, elf::demangled);
}

std::vector<SymbolGroup> unresolved_symbols(const Subject& wheel, Kind kind) {
  if (!wheel.link_model) return {};
  wheel::LoadingHints hints = {
      .uses_rtld_global = wheel.imports->uses_rtld_global(),
      .dependency_uses_rtld_global = std::ranges::any_of(
          wheel.dependencies, [](const wheel::Facts* it) { return wheel::uses_rtld_global(*it); }),
      .has_unread_dependencies = !uninspected_requirements(wheel).empty()};
  std::map<std::tuple<std::string, Strings, bool, bool>, Strings> groups;
  for (const wheel::UnresolvedSymbol& each : wheel.link_model->unresolved()) {
    // With another C library nothing would resolve; manylinux/wrong-libc tells the cause.
    const policy::LinuxTag::Libc libc = wheel.policy.platforms.libc_of(*each.user.elf);
    if (libc != policy::LinuxTag::Libc::Any && libc != wheel.view.libc()) continue;
    if (const policy::Runtime* framework = framework_bridged_by(wheel, each)) {
      if (kind == Kind::Unjudged)
        groups[{wheel.member_name(each.user), {framework->name}, false, false}].emplace_back(
            each.symbol->name);
      continue;
    }
    if (each.kind != kind) continue;
    hints.is_optional = wheel.optional_files.contains(each.user.path);
    hints.is_preloaded = wheel.is_preloaded(wheel.link_model->scopes().at(each.scope));
    hints.is_opened_by_python =
        wheel.imports->may_open(wheel.link_model->scopes().at(each.scope).root().path);
    const Outcome outcome =
        kind == Kind::Unjudged ? Outcome::MayFail : wheel.link_model->outcome_of(each, hints);
    hints.is_optional = wheel.is_known_plug_in(each.user.path);
    const bool fails_if_loaded =
        kind != Kind::Unjudged && wheel.link_model->outcome_of(each, hints) == Outcome::Fails;
    if (outcome != Outcome::Loads)
      groups[{wheel.member_name(each.user), each.sources, outcome == Outcome::Fails, fails_if_loaded}]
          .emplace_back(each.symbol->name);
  }
  return mapped(groups, [](const auto& group) {
    const auto& [member, sources, is_certain, fails_if_loaded] = group.first;
    return SymbolGroup{.member = member,
                       .sources = sources,
                       .is_certain = is_certain,
                       .fails_if_loaded = fails_if_loaded,
                       .symbols = group.second};
  });
}

}  // namespace wheelsmith::audit
