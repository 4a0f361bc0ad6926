#include "report/diff_outline.hpp"

#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"

namespace wheelsmith::report {
namespace {

using Level = Highlight::Level;

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

std::string export_name(const compare::RemovedExport& removed) {
  return elf::demangled(removed.symbol) + (removed.version.empty() ? "" : "@" + removed.version);
}

/// A marker that has not changed would only push the versions out of sight.
Strings version_cells(const compare::VersionChange& change) {
  const auto [before, old_marker] = split_once(change.older, ";");
  const auto [now, new_marker] = split_once(change.newer, ";");
  if (old_marker == new_marker) return {or_dash(std::string(before)), or_dash(std::string(now)), change.name};
  return {or_dash(change.older), or_dash(change.newer), change.name};
}

/// The same code compresses to a few bytes more or less from build to build.
bool visibly_differ(const compare::TargetTotals& one, const compare::TargetTotals& other) {
  return one.kernels != other.kernels || one.kernel_bytes != other.kernel_bytes ||
         human_size(one.stored) != human_size(other.stored);
}

class PairOutliner {
 public:
  PairOutliner(const compare::PairDifference& pair, DiffOutline::Limits limits)
      : pair_(&pair), older_(&pair.older), newer_(&pair.newer), limits_(limits), outline_{.pair = &pair} {}

  /// `twin` is an earlier pair with the same kernel changes, or null.
  PairOutline run(const compare::PairDifference* twin) && {
    note(Level::Loss, "It no longer has code for", pair_->lost_gpus);
    note(Level::Warning, "These GPUs must now compile PTX when they first run it", pair_->gpus_left_with_ptx);
    add_floors();
    add_size();
    add_targets();
    outline_kernels(twin ? DiffOutline::Limits() : limits_, outline_);
    if (twin) note(Level::Plain, "Its kernels differ in the same way as those of", {twin->newer.file});
    note(Level::Warning, "It no longer has", pair_->lost_contents);
    add_versions("Requirements", pair_->requirements);
    add_versions("Bundled libraries", pair_->libraries);
    add_files();
    add_exports();
    note(Level::Warning, "Some GPU code of the old wheel is not compared", older_->unread, 2);
    note(Level::Warning, "Some GPU code of the new wheel is not compared", newer_->unread, 2);
    std::ranges::stable_sort(outline_.highlights, {}, &Highlight::level);
    std::erase_if(outline_.tables, [](const DiffTable& table) { return table.rows.empty(); });
    return std::move(outline_);
  }

 private:
  void note(Level level, std::string text, Strings subjects, size_t most = 8) {
    for (std::string& subject : subjects) subject = shortened(subject, 2 * limits_.name_length);
    if (!subjects.empty())
      outline_.highlights.push_back(highlight(level, std::move(text), std::move(subjects), most));
  }

  template <class Item>
  void add_table(std::string title, Strings columns, const std::vector<Item>& items, const auto& cells_of) {
    DiffTable table = {.title = std::move(title), .columns = std::move(columns)};
    for (const Item& item : items | std::views::take(limits_.rows)) {
      Strings cells = cells_of(item);
      for (std::string& cell : cells) cell = shortened(cell, limits_.name_length);
      table.rows.push_back({.cells = std::move(cells)});
    }
    table.more_rows = items.size() - table.rows.size();
    outline_.tables.push_back(std::move(table));
  }

  void add_floors() {
    const std::string libc = older_->system.starts_with("musllinux") ? "musl" : "glibc";
    const std::string system = older_->system.starts_with("macosx") ? "macOS" : libc;
    const auto warn_if_raised = [&](Level level, std::string_view what, const auto& before, const auto& now) {
      if (before.empty() || now <= before) return false;
      outline_.highlights.push_back(
          {.level = level,
           .text = fmt("It needs {} {}, where {} was enough", what, dotted(now), dotted(before))});
      return true;
    };
    if (older_->system == newer_->system &&
        !warn_if_raised(Level::Loss, system, older_->oldest_system, newer_->oldest_system) &&
        newer_->oldest_libc > newer_->oldest_system)
      warn_if_raised(Level::Loss, libc, older_->oldest_libc, newer_->oldest_libc);
    warn_if_raised(Level::Warning, "a driver for CUDA", older_->oldest_driver, newer_->oldest_driver);

    const auto pythons = [](const compare::Side& side) {
      return join(mapped(side.pythons, &pep::Python::text), ", ");
    };
    std::vector<Strings> rows = {
        {pythons(*older_), pythons(*newer_), "Python"},
        {older_->system, newer_->system, "System"},
        {dotted(older_->oldest_system), dotted(newer_->oldest_system), fmt("Oldest {}, by the tag", system)},
        {dotted(older_->oldest_libc), dotted(newer_->oldest_libc), fmt("Oldest {}, by the symbols", libc)},
        {dotted(older_->oldest_driver), dotted(newer_->oldest_driver), "Oldest CUDA driver"},
        {dotted(older_->newest_ptx), dotted(newer_->newest_ptx), "PTX version"}};
    std::erase_if(rows, [](const Strings& row) { return row[0] == row[1]; });
    add_table("What it needs", {"old", "new", "what"}, rows,
              [](const Strings& row) { return mapped(row, or_dash); });
  }

  void add_size() {
    const auto growth = static_cast<std::int64_t>(newer_->size - older_->size);
    if (pair_->files.empty()) {
      outline_.highlights.push_back({.text = "Every file is the same"});
      return;
    }
    // A file that explains less than this share of the largest change is not worth a place in the summary.
    const std::int64_t least = std::max<std::int64_t>(std::abs(pair_->files.front().growth()) / 10, 1000);
    Strings largest;
    for (const compare::FileChange& file : pair_->files | std::views::take(3)) {
      if (std::abs(file.growth()) >= least)
        largest.push_back(
            fmt("{} {}", shortened(file.path(), limits_.name_length), signed_size(file.growth())));
    }
    const bool is_jump = std::cmp_greater(growth, std::max<std::uint64_t>(older_->size / 4, 100'000));
    outline_.highlights.push_back(
        highlight(is_jump ? Level::Warning : Level::Plain,
                  fmt("Its size is {} ({}), and {} when installed{}",
                      old_and_new(human_size(older_->size), human_size(newer_->size)),
                      growth == 0 ? "unchanged" : signed_size(growth),
                      old_and_new(human_size(older_->unpacked_size), human_size(newer_->unpacked_size)),
                      largest.empty() ? "" : ". The largest changes are"),
                  largest));
  }

  void add_targets() {
    auto before = older_->targets;
    auto now = newer_->targets;
    Strings added;
    Strings removed;
    Strings differing;
    for (const auto& [label, totals] : older_->targets) {
      if (!now.contains(label)) removed.push_back(label);
      if (!now.contains(label) || visibly_differ(totals, now.at(label))) differing.push_back(label);
    }
    for (const auto& [label, totals] : newer_->targets) {
      if (!before.contains(label)) added.push_back(label);
    }
    append(differing, added);
    for (Strings* labels : {&added, &removed, &differing})
      std::ranges::sort(*labels, compare::target_precedes);
    const auto with_sizes = [](const Strings& labels, const auto& totals) {
      return mapped(labels, [&](const std::string& it) {
        return fmt("{} ({})", it, human_size(totals.at(it).stored));
      });
    };
    note(Level::Plain, "Targets that are gone", with_sizes(removed, before));
    note(Level::Plain, "Targets that are new", with_sizes(added, now));
    // A table that hid some targets would suggest that those are the same.
    const size_t rows = std::exchange(limits_.rows, std::max<size_t>(limits_.rows, 40));
    add_table("GPU targets", {"change", "stored", "kernels", "their code", "target"}, differing,
              [&](const std::string& label) {
                const auto cell = [&](std::uint64_t compare::TargetTotals::* figure, const auto& text) {
                  const auto of = [&](std::uint64_t value) {
                    return value == 0 ? std::string("-") : text(value);
                  };
                  return old_and_new(of(before[label].*figure), of(now[label].*figure));
                };
                const char* kind = contains(added, label) ? "added" : "changed";
                return Strings{contains(removed, label) ? "removed" : kind,
                               cell(&compare::TargetTotals::stored, human_size),
                               cell(&compare::TargetTotals::kernels,
                                    [](std::uint64_t count) { return std::to_string(count); }),
                               cell(&compare::TargetTotals::kernel_bytes, human_size), label};
              });
    limits_.rows = rows;
  }

  void add_versions(const std::string& title, const std::vector<compare::VersionChange>& changes) {
    note(Level::Plain, title + " that differ", mapped(changes, &compare::VersionChange::name), 5);
    add_table(title, {"old", "new", "name"}, changes, version_cells);
  }

  void add_files() {
    add_table("Files", {"change", "in the wheel", "installed", "path"}, pair_->files,
              [](const compare::FileChange& it) {
                const auto size = [](const auto& file) { return file ? human_size(file->size) : "-"; };
                return Strings{std::string(it.kind()), signed_size(it.growth()),
                               old_and_new(size(it.older), size(it.newer)),
                               it.has_moved && it.older ? old_and_new(it.older->path, it.path()) : it.path()};
              });
  }

  void add_exports() {
    const std::vector<compare::RemovedExport>& symbols = pair_->exports.symbols;
    std::map<std::string, Strings> needs;  // By the downstream wheel.
    const auto add_need = [&](const Strings& users, const std::string& what) {
      for (const std::string& user : users) {
        Strings& list = needs[std::string(split_once(user, ": ").first)];
        if (list.empty() || list.back() != what) list.push_back(what);
      }
    };
    for (const compare::RemovedLibrary& library : pair_->exports.libraries)
      add_need(library.needed_by, library.name);
    for (const compare::RemovedExport& removed : symbols) {
      if (!removed.needed_by.empty()) add_need(removed.needed_by, export_name(removed));
    }
    for (auto& [user, names] : needs) {
      names.front() = fmt("{} needs {}", user, shortened(names.front(), limits_.name_length));
      note(Level::Loss, "A downstream wheel will not load", names, 3);
    }
    if (!symbols.empty()) {
      const auto weak = std::ranges::count(symbols, true, &compare::RemovedExport::is_weak);
      outline_.highlights.push_back(
          {.text = fmt("It has lost {}{}", count_of(symbols.size(), "exported symbol"),
                       weak == 0 ? "" : fmt(", {} of them weak", weak))});
    }
    Strings unharmed = pair_->downstream;
    std::erase_if(unharmed, [&](const std::string& user) { return needs.contains(user); });
    note(Level::Plain, "Nothing that is gone is needed by", unharmed);
    if (pair_->downstream.empty())
      note(Level::Warning, "These cannot be installed beside it, and were not checked",
           pair_->unfit_downstream);
    const bool has_users = !pair_->downstream.empty();
    add_table("Removed exports",
              has_users ? Strings{"library", "needed by", "symbol"} : Strings{"library", "symbol"}, symbols,
              [&](const compare::RemovedExport& it) {
                Strings cells = {std::string(base_name(it.library)), export_name(it)};
                const auto binary = [](const std::string& user) {
                  return std::string(split_once(user, ": ").second);
                };
                if (has_users)
                  cells.insert(cells.begin() + 1, or_dash(abridged(mapped(it.needed_by, binary), 1)));
                return cells;
              });
  }

  const compare::PairDifference* pair_;
  const compare::Side* older_;
  const compare::Side* newer_;
  DiffOutline::Limits limits_;
  PairOutline outline_;
};

/// Returns the losses and warnings of all pairs, each once, with the wheels that it concerns.
std::vector<Highlight> worst_of(const std::vector<PairOutline>& pairs) {
  std::vector<std::pair<Highlight, Strings>> distinct;
  for (const PairOutline& outline : pairs) {
    for (const Highlight& line : outline.highlights) {
      if (line.level == Level::Plain) continue;
      const auto is_same = [&](const auto& it) {
        return it.first.text == line.text && it.first.subjects == line.subjects;
      };
      auto* known = find_by(distinct, is_same, true);
      (known ? *known : distinct.emplace_back(line, Strings())).second.push_back(outline.pair->newer.file);
    }
  }
  return mapped(distinct, [&](const auto& entry) {
    Highlight line = entry.first;
    line.text = fmt("In {} of {} pairs: {}{}", entry.second.size(), pairs.size(),
                    lower(line.text.substr(0, 1)), line.text.substr(1));
    return line;
  });
}

}  // namespace

DiffOutline DiffOutline::of(const compare::Difference& difference, Limits limits) {
  DiffOutline outline;
  for (const compare::PairDifference& pair : difference.pairs) {
    const compare::PairDifference* first =
        find_by(difference.pairs, &compare::PairDifference::kernels, pair.kernels);
    outline.pairs.push_back(
        PairOutliner(pair, limits).run(first == &pair || pair.kernels->empty() ? nullptr : first));
  }
  for (const auto& [variant, system, pythons] : difference.lost_pythons)
    outline.highlights.push_back(
        highlight(Level::Loss, fmt("There is no longer a wheel for Python {} on", join(pythons, ", ")),
                  {variant.empty() ? system : fmt("{} ({})", system, variant)}));
  if (outline.pairs.size() > 1) append(outline.highlights, worst_of(outline.pairs));
  if (!difference.only_old.empty())
    outline.highlights.push_back(
        highlight(Level::Warning, "Only the old release has", difference.only_old, 5));
  if (!difference.only_new.empty())
    outline.highlights.push_back(highlight(Level::Plain, "Only the new release has", difference.only_new, 5));
  std::ranges::stable_sort(outline.highlights, {}, &Highlight::level);
  return outline;
}

Highlight highlight(Highlight::Level level, std::string text, Strings subjects, size_t most) {
  const size_t count = subjects.size();
  subjects.resize(std::min(count, most));
  return {.level = level,
          .text = std::move(text),
          .subjects = std::move(subjects),
          .more_subjects = count - std::min(count, most)};
}

std::string signed_size(std::int64_t bytes) {
  if (bytes == 0) return "0";
  return (bytes > 0 ? "+" : "-") + human_size(static_cast<std::uint64_t>(std::abs(bytes)));
}

std::string old_and_new(const std::string& older, const std::string& newer) {
  return older == newer ? older : fmt("{} \u2192 {}", older, newer);
}

std::string shortened(std::string_view name, size_t longest) {
  if (name.size() <= longest) return std::string(name);
  const size_t tail = longest / 4;
  return fmt("{}\u2026{}", name.substr(0, longest - tail - 1), name.substr(name.size() - tail));
}

}  // namespace wheelsmith::report
