#include "repair/elf_fixups.hpp"

#include "base/error.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"
#include "elf/strip.hpp"

namespace wheelsmith::repair {
namespace {

struct Binary {
  std::string member;
  const elf::Summary* elf;
  elf::Edits* edits;
};

bool links_cxx_runtime(const RepairContext& context, const elf::Summary& elf) {
  return std::ranges::any_of(elf.needed, [&](const std::string& name) {
    return context.policy.vendors.is(policy::Role::CxxRuntime, name);
  });
}

/// If one strong symbol has leaked, the weak ones go too: half of a runtime must not bind to another's state.
std::vector<size_t> leaked_symbols(const RepairContext& context, const Binary& binary) {
  if (context.policy.vendors.is(policy::Role::CxxRuntime, binary.member)) return {};
  std::vector<size_t> positions;
  bool any_strong = false;
  for (size_t i = 0; i < binary.elf->symbols.size(); ++i) {
    const elf::Symbol& symbol = binary.elf->symbols[i];
    if (!symbol.is_exported() || !context.policy.is_libstdcxx_own(symbol.name)) continue;
    // With the shared runtime loaded too, the weak ones are ordinary instances of its templates.
    if (symbol.binding == STB_GLOBAL || !links_cxx_runtime(context, *binary.elf)) positions.push_back(i);
    any_strong = any_strong || symbol.binding == STB_GLOBAL;
  }
  return any_strong ? positions : std::vector<size_t>();
}

/// What a file on the shared C++ runtime asks for without a version, that runtime did not have when it was
/// linked. Another library of the wheel supplies it, and must go on doing so.
std::set<std::string_view> taken_from_siblings(const RepairContext& context,
                                               const std::vector<Binary>& binaries) {
  std::set<std::string_view> taken;
  for (const Binary& binary : binaries) {
    if (!links_cxx_runtime(context, *binary.elf)) continue;
    for (const elf::Symbol& symbol : binary.elf->symbols) {
      const elf::VersionNeed* need = binary.elf->version_needed_by(symbol);
      if (symbol.is_required() &&
          (!need || !context.policy.vendors.is(policy::Role::CxxRuntime, need->library)))
        taken.insert(symbol.name);
    }
  }
  return taken;
}

void hide_leaked_symbols(const RepairContext& context, const std::vector<Binary>& binaries, Plan& plan) {
  const auto taken = taken_from_siblings(context, binaries);
  std::map<std::string_view, const Binary*> hidden;
  for (const Binary& binary : binaries) {
    if (binary.elf->is_program() || context.must_not_edit(binary.member)) continue;
    Strings kept;
    for (const size_t position : leaked_symbols(context, binary)) {
      const std::string_view name = binary.elf->symbols[position].name;
      if (taken.contains(name)) {
        kept.push_back(elf::demangled(name));
      } else {
        binary.edits->hidden.push_back(position);
        hidden[name] = &binary;
      }
    }
    if (!kept.empty())
      plan.notes.push_back(fmt("{}: still exports {}, which other files of the wheel import", binary.member,
                               abridged(kept, 3)));
    if (!binary.edits->hidden.empty())
      plan.record(binary.member, fmt("hide {} of libstdc++", count_of(binary.edits->hidden.size(), "symbol")),
                  "they would displace the process's own");
  }
  for (const Binary& binary : binaries) {
    if (hidden.empty() || links_cxx_runtime(context, *binary.elf)) continue;
    for (const elf::Symbol& symbol : binary.elf->symbols) {
      if (symbol.defined || symbol.binding == STB_WEAK || !hidden.contains(symbol.name)) continue;
      fail<Rejected>("the C++ runtime in {} cannot be hidden, as {} takes {} from it",
                     hidden.at(symbol.name)->member, binary.member, symbol.name);
    }
  }
}

}  // namespace

void plan_elf_fixups(const RepairContext& context, Plan& plan) {
  std::vector<Binary> binaries;
  for (const auto& [member, elf] : context.view.binaries) {
    if (!plan.removed.contains(member))
      binaries.push_back({.member = member, .elf = elf, .edits = &plan.edits[member]});
  }
  for (Bundled& bundled : plan.bundled)
    binaries.push_back({.member = bundled.member, .elf = &bundled.file->elf(), .edits = &bundled.edits});

  for (const auto& [member, elf, edits] : binaries) {
    if (context.must_not_edit(member)) continue;
    edits->strip = context.request.strip && elf::can_be_stripped(*elf);
    if (edits->strip) plan.record(member, "strip it", "it has a symbol table or debug information");
    edits->clear_executable_stack =
        context.request.clear_executable_stack && !elf->dynamic.empty() && elf->has_executable_stack();
    if (edits->clear_executable_stack)
      plan.record(member, "clear the executable stack", "glibc 2.41 refuses to load it");
  }
  if (context.request.hide_libstdcxx) hide_leaked_symbols(context, binaries, plan);
}

}  // namespace wheelsmith::repair
