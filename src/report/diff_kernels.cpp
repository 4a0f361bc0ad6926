#include <ranges>

#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/diff_outline.hpp"

namespace wheelsmith::report {
namespace {

using compare::KernelChange;
using gpu::KernelCode;

struct NamedChange {
  const std::string* symbol;
  const KernelChange* change;
};
using NamedChanges = std::vector<NamedChange>;
/// The changes of all instances of a template, under its name.
using TemplateGroup = std::pair<std::string, NamedChanges>;

/// Instances that were only renamed cancel each other out.
std::uint64_t bytes_moved(const NamedChanges& changes) {
  std::int64_t changed = 0;
  std::int64_t added = 0;
  for (const auto& [symbol, change] : changes) {
    if (change->older && change->newer) {
      changed += std::abs(change->growth());
    } else {
      added += change->growth();
    }
  }
  return static_cast<std::uint64_t>(changed + std::abs(added));
}

std::int64_t stack_growth(const KernelChange& change) {
  return change.older && change.newer ? std::int64_t{change.newer->stack} - change.older->stack : 0;
}

/// "3 changed, 1 added".
std::string tally(const NamedChanges& changes) {
  Strings parts;
  for (const std::string_view kind : {"changed", "added", "removed"}) {
    const auto count =
        std::ranges::count(changes, kind, [](const NamedChange& it) { return it.change->kind(); });
    if (count > 0) parts.push_back(fmt("{} {}", count, kind));
  }
  return join(parts, ", ");
}

/// Returns the highest value on each side.
std::string peak(const NamedChanges& changes, std::uint32_t KernelCode::* figure) {
  std::optional<std::uint32_t> older;
  std::optional<std::uint32_t> newer;
  for (const auto& [symbol, change] : changes) {
    if (const std::optional<KernelCode> code = change->older)
      older = std::max(older.value_or(0), *code.*figure);
    if (const std::optional<KernelCode> code = change->newer)
      newer = std::max(newer.value_or(0), *code.*figure);
  }
  return old_and_new(std::to_string(older.value_or(newer.value_or(0))),
                     std::to_string(newer.value_or(older.value_or(0))));
}

Strings kernel_cells(const NamedChanges& changes, size_t name_length, const std::string& template_name = "") {
  std::set<std::string_view> targets;
  std::set<const std::string*> symbols;
  std::int64_t growth = 0;
  for (const auto& [symbol, change] : changes) {
    targets.insert(change->target);
    symbols.insert(symbol);
    growth += change->growth();
  }
  const KernelChange& first = *changes.front().change;
  const bool is_one = changes.size() == 1;
  std::string name = symbols.size() == 1 ? gpu::kernel_name(**symbols.begin()) : template_name;
  if (name.starts_with("void ")) name.erase(0, 5);
  return {is_one ? std::string(first.kind()) : tally(changes),
          targets.size() == 1 ? first.target : count_of(targets.size(), "target"),
          is_one && first.older && first.newer
              ? old_and_new(std::to_string(first.older->bytes), std::to_string(first.newer->bytes))
              : signed_size(growth),
          peak(changes, &KernelCode::registers),
          peak(changes, &KernelCode::stack),
          peak(changes, &KernelCode::shared),
          shortened(name, name_length) + (symbols.size() == 1 ? "" : fmt(" ({} instances)", symbols.size()))};
}

/// Keeps the order of the changes, within each group and among their first members.
std::vector<TemplateGroup> by_template(const NamedChanges& changes) {
  std::vector<TemplateGroup> groups;
  std::map<const std::string*, size_t> by_symbol;
  std::map<std::string, size_t> by_name;
  for (const NamedChange& change : changes) {
    const auto [position, is_new] = by_symbol.try_emplace(change.symbol);
    if (is_new) {
      const auto named = by_name.try_emplace(gpu::template_name(*change.symbol), groups.size()).first;
      if (named->second == groups.size()) groups.emplace_back(named->first, NamedChanges());
      position->second = named->second;
    }
    groups[position->second].second.push_back(change);
  }
  return groups;
}

DiffTable kernel_table(std::string title, const std::vector<TemplateGroup>& groups,
                       DiffOutline::Limits limits) {
  DiffTable table = {.title = std::move(title),
                     .columns = {"change", "target", "bytes", "registers", "stack", "shared", "kernel"}};
  for (const auto& [name, changes] : groups | std::views::take(limits.rows)) {
    DiffTable::Row& row = table.rows.emplace_back(kernel_cells(changes, limits.name_length, name));
    if (changes.size() == 1 || limits.members == 0) continue;
    const std::string& library = changes.front().change->library;
    const bool has_one_library =
        std::ranges::all_of(changes, [&](const NamedChange& it) { return it.change->library == library; });
    for (const NamedChange& change : changes | std::views::take(limits.members)) {
      row.members.push_back(kernel_cells({change}, limits.name_length));
      if (!has_one_library) row.members.back().back() += fmt(" in {}", base_name(change.change->library));
    }
    row.more_members = changes.size() - row.members.size();
  }
  table.more_rows = groups.size() - table.rows.size();
  return table;
}

void outline_stack(NamedChanges changes, DiffOutline::Limits limits, PairOutline& outline) {
  std::erase_if(changes, [](const NamedChange& it) {
    return !it.change->starts_to_spill() && stack_growth(*it.change) <= 0;
  });
  std::ranges::stable_sort(changes, std::greater(), [](const NamedChange& it) {
    return std::pair(it.change->starts_to_spill(), stack_growth(*it.change));
  });
  outline.tables.push_back(kernel_table("Kernels that need more stack", by_template(changes), limits));
  const auto summarise = [&](bool is_new, std::string_view one, std::string_view many) {
    NamedChanges chosen = changes;
    std::erase_if(chosen, [&](const NamedChange& it) { return it.change->starts_to_spill() != is_new; });
    if (chosen.empty()) return;
    outline.highlights.push_back(
        highlight(Highlight::Level::Warning,
                  fmt("{} {}", count_of(chosen.size(), "kernel"), chosen.size() == 1 ? one : many),
                  mapped(by_template(chosen), &TemplateGroup::first), 3));
  };
  summarise(true, "now spills, or keeps an array on the stack", "now spill, or keep arrays on the stack");
  summarise(false, "needs more stack than before", "need more stack than before");
}

/// One source file can lose a target while the rest of its library keeps it.
void outline_partial_losses(NamedChanges changes, PairOutline& outline) {
  std::erase_if(changes, [](const NamedChange& it) { return !it.change->is_left_to_other_targets; });
  if (changes.empty()) return;
  Strings targets;
  for (const NamedChange& it : changes) add_unique(targets, it.change->target);
  outline.highlights.push_back(
      highlight(Highlight::Level::Warning,
                fmt("These kernels are gone for {}, but remain for other targets", abridged(targets)),
                mapped(by_template(changes), &TemplateGroup::first), 3));
}

}  // namespace

void outline_kernels(DiffOutline::Limits limits, PairOutline& outline) {
  const compare::PairDifference& pair = *outline.pair;
  NamedChanges changes;
  NamedChanges of_other_targets;
  for (const auto& [symbol, of_symbol] : *pair.kernels) {
    for (const KernelChange& change : of_symbol) {
      // Every kernel of a target that came or went would bury the rest.
      const bool is_on_both =
          pair.older.targets.contains(change.target) && pair.newer.targets.contains(change.target);
      (is_on_both ? changes : of_other_targets).push_back({&symbol, &change});
    }
  }
  outline_partial_losses(changes, outline);
  outline_stack(changes, limits, outline);
  const auto add_table = [&](NamedChanges& some, std::string title) {
    std::ranges::stable_sort(some, std::greater(),
                             [](const NamedChange& it) { return std::abs(it.change->growth()); });
    std::vector<TemplateGroup> groups = by_template(some);
    std::map<std::string, std::uint64_t> weights;
    for (const auto& [name, members] : groups) weights[name] = bytes_moved(members);
    std::ranges::stable_sort(groups, std::greater(),
                             [&](const TemplateGroup& it) { return weights.at(it.first); });
    outline.tables.push_back(kernel_table(std::move(title), groups, limits));
  };
  add_table(changes, "Kernels");
  if (changes.empty()) add_table(of_other_targets, "Kernels of the targets that came or went");

  const auto has_kernels = [](const auto& target) { return target.second.kernels > 0; };
  if (!changes.empty()) {
    outline.highlights.push_back(
        {.text = fmt("Kernels, counting each version of their code on each target{}: {}",
                     of_other_targets.empty() ? "" : " that both wheels have", tally(changes))});
  } else if (pair.kernels->empty() && std::ranges::any_of(pair.newer.targets, has_kernels)) {
    const bool is_all_read = pair.older.unread.empty() && pair.newer.unread.empty();
    outline.highlights.push_back(
        {.text = is_all_read ? "Every kernel is the same" : "No kernel that was read differs"});
  }
}

}  // namespace wheelsmith::report
