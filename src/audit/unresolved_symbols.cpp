#include "audit/unresolved_symbols.hpp"

#include "audit/requirements.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {

using Kind = wheel::UnresolvedSymbol::Kind;
using Outcome = wheel::LinkModel::Outcome;

std::string SymbolGroup::names() const {
  constexpr size_t most_shown = 3;
  Strings shown = symbols;
  std::ranges::sort(shown);
  for (size_t i = 0; i < std::min(shown.size(), most_shown + 1); ++i) shown[i] = elf::demangled(shown[i]);
  return abridged(shown, most_shown);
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
    if (each.kind != kind || (libc != policy::LinuxTag::Libc::Any && libc != wheel.view.libc())) continue;
    hints.is_optional = wheel.optional_files.contains(each.user.path);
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
