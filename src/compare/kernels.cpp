#include "compare/kernels.hpp"

#include "base/meter.hpp"
#include "compare/exports.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::compare {
namespace {

bool has_only_unlinked_code(const wheel::Member& member) {
  return member.device_code.empty() &&
         std::ranges::any_of(member.auxiliary_code, &gpu::Container::is_relocatable);
}

bool may_have_kernels(const wheel::Member& member, const policy::Gpus& gpus) {
  if (member.is_foreign_binary || member.name.ends_with(".ptx")) return false;
  return !member.device_code.empty() || !member.device_code_problem.empty() ||
         has_only_unlinked_code(member) || member.is_unexamined_for_gpus || member.name.ends_with(".kpack") ||
         (member.elf && gpus.loose_image(*member.elf));
}

gpu::KernelIndex read_member(const OpenWheel& wheel, const wheel::Member& member, const policy::Gpus& gpus,
                             Meter& meter) {
  gpu::KernelIndex index;
  const auto content = wheel::open_entry(wheel.file, member);
  if (!member.device_code_problem.empty()) index.problems.push_back(*member.device_code_problem);
  if (const auto image = member.elf ? gpus.loose_image(*member.elf) : std::nullopt) {
    index.add_code_object(image->target, [&] {
      gpu::require_plausible_size(member.compressed_size, member.size);
      return content->bytes(0, member.size);
    });
  } else if (!member.elf) {
    index.add_container(*content);
  } else if (member.is_unexamined_for_gpus && !member.elf->sections.empty()) {
    index.problems.emplace_back("it has GPU code of an unknown kind");
  }
  if (has_only_unlinked_code(member))
    index.problems.emplace_back("its relocatable device code was never linked");
  std::uint64_t done = 0;
  for (const gpu::Container& container : member.device_code) {
    // A split library's containers stand for code in kernel packs, and take no room in it.
    if (container.size == 0) continue;
    index.add_container(Slice(*content, container.offset, container.size));
    meter.add(container.size);
    done += container.size;
  }
  meter.add(member.size - std::min(done, member.size));
  return index;
}

/// One copy of a kernel's code.
struct Copy {
  const gpu::KernelIndex::Instance* instance;
  std::string_view path;

  auto key() const { return std::tie(instance->target, instance->code); }
};
using Copies = std::vector<Copy>;

/// The copies of each symbol are sorted by target and code.
std::map<std::string_view, Copies> copies_by_symbol(const WheelKernels& wheel) {
  std::map<std::string_view, Copies> all;
  for (const auto& [path, index] : wheel) {
    for (const auto& [symbol, instances] : index->by_symbol) {
      Copies& copies = all[symbol];
      for (const gpu::KernelIndex::Instance& instance : instances) copies.push_back({&instance, path});
    }
  }
  for (auto& [symbol, copies] : all) std::ranges::stable_sort(copies, {}, &Copy::key);
  return all;
}

bool has_code_of(const Copies& copies, const Copy& wanted) {
  return std::ranges::binary_search(copies, wanted.key(), {}, &Copy::key);
}

/// Returns the copies that the same file of the other side lacks, by target.
std::map<std::string, Copies> not_in_same_file(const Copies& these, const Copies& others) {
  std::map<std::string, Copies> by_target;
  for (size_t i = 0; i < these.size(); ++i) {
    const Copy& copy = these[i];
    const bool is_repeat = i > 0 && copy.key() == these[i - 1].key() && copy.path == these[i - 1].path;
    const auto alike = std::ranges::equal_range(others, copy.key(), {}, &Copy::key);
    if (!is_repeat && !std::ranges::contains(alike, copy.path, &Copy::path))
      by_target[copy.instance->target].push_back(copy);
  }
  return by_target;
}

/// Leaves each code once, unless the other side has it in some file.
void drop_moved(Copies& copies, const Copies& others) {
  std::erase_if(copies, [&](const Copy& copy) { return has_code_of(others, copy); });
  copies.erase(std::ranges::unique(copies, {}, &Copy::key).begin(), copies.end());
}

void add_change(const Copy* older, const Copy* newer, std::vector<KernelChange>& changes) {
  const Copy& any = newer ? *newer : *older;
  KernelChange change = {.target = any.instance->target, .library = stable_path(any.path)};
  if (older) change.older = older->instance->code;
  if (newer) change.newer = newer->instance->code;
  const auto is_alike = [&](const KernelChange& it) {
    return it.older == change.older && it.newer == change.newer;
  };
  if (std::ranges::none_of(changes, is_alike)) changes.push_back(std::move(change));
}

/// Pairs the copies that are in the same library, and takes them out of both lists.
std::vector<KernelChange> pair_within_libraries(Copies& before, Copies& now) {
  std::vector<KernelChange> changes;
  Copies unpaired;
  for (const Copy& old : before) {
    if (const auto match = std::ranges::find(now, old.path, &Copy::path); match != now.end()) {
      add_change(&old, &*match, changes);
      now.erase(match);
    } else {
      unpaired.push_back(old);
    }
  }
  before = std::move(unpaired);
  return changes;
}

/// Several libraries or source files can have a kernel of one name. Of the copies that differ, those in the
/// same library are paired first, and then the rest by size.
std::vector<KernelChange> changes_of_symbol(const Copies& older, const Copies& newer) {
  std::map<std::string, Copies> old_by_target = not_in_same_file(older, newer);
  std::map<std::string, Copies> new_by_target = not_in_same_file(newer, older);
  for (const auto& [target, copies] : new_by_target) old_by_target[target];
  std::vector<KernelChange> all;
  for (auto& [target, before] : old_by_target) {
    Copies& now = new_by_target[target];
    std::vector<KernelChange> changes = pair_within_libraries(before, now);
    drop_moved(before, newer);
    drop_moved(now, older);
    for (size_t i = 0; i < std::max(before.size(), now.size()); ++i)
      add_change(i < before.size() ? &before[i] : nullptr, i < now.size() ? &now[i] : nullptr, changes);
    const bool remains = std::ranges::contains(
        newer, target, [](const Copy& it) -> const std::string& { return it.instance->target; });
    for (KernelChange& change : changes) change.is_left_to_other_targets = !remains && !newer.empty();
    append(all, changes);
  }
  std::ranges::stable_sort(all, target_precedes, &KernelChange::target);
  return all;
}

}  // namespace

std::vector<WheelKernels> KernelReader::read(const std::vector<std::vector<const OpenWheel*>>& wheels) {
  const policy::Gpus& gpus = reader_->policy.gpus;
  struct Task {
    const OpenWheel* wheel;
    const wheel::Member* member;
    std::shared_ptr<gpu::KernelIndex> index;
  };
  std::vector<Task> tasks;
  std::uint64_t total = 0;
  std::vector<WheelKernels> found;
  std::map<std::string, std::shared_ptr<const gpu::KernelIndex>> wanted;
  for (const std::vector<const OpenWheel*>& parts : wheels) {
    WheelKernels& kernels = found.emplace_back();
    for (const OpenWheel* part : parts) {
      for (const wheel::Member& member : part->facts.members) {
        if (!may_have_kernels(member, gpus)) continue;
        auto& index = wanted[member.sha256];
        if (!index) index = by_hash_[member.sha256];
        if (!index) {
          index = tasks.emplace_back(part, &member, std::make_shared<gpu::KernelIndex>()).index;
          total += member.size;
        }
        kernels[member.name] = index;
      }
    }
  }
  by_hash_ = std::move(wanted);

  // The largest come first, so that no thread is left with one at the end.
  std::ranges::stable_sort(tasks, std::greater(), [](const Task& task) { return task.member->size; });
  Progress silent;
  Meter meter(reader_->progress ? *reader_->progress : silent, "reading kernels", total);
  sys::parallel_for(tasks.size(), reader_->jobs, [&](size_t i) {
    const Task& task = tasks[i];
    *task.index = naming_on_exhaustion(task.wheel->facts.file_name,
                                       [&] { return read_member(*task.wheel, *task.member, gpus, meter); });
  });
  return found;
}

Strings unread_code(const WheelKernels& wheel) {
  Strings problems;
  for (const auto& [path, index] : wheel) {
    for (const std::string& problem : index->problems) problems.push_back(fmt("{}: {}", path, problem));
  }
  return problems;
}

std::string_view KernelChange::kind() const {
  if (!older) return "added";
  return newer ? "changed" : "removed";
}

std::int64_t KernelChange::growth() const {
  return static_cast<std::int64_t>((newer ? newer->bytes : 0) - (older ? older->bytes : 0));
}

bool KernelChange::starts_to_spill() const {
  return older && newer &&
         ((older->stack == 0 && newer->stack > 0) ||
          (older->spilled_registers == 0 && newer->spilled_registers > 0));
}

KernelChanges kernel_changes(const WheelKernels& older, const WheelKernels& newer) {
  std::map<std::string_view, Copies> before = copies_by_symbol(older);
  std::map<std::string_view, Copies> now = copies_by_symbol(newer);
  for (const auto& [symbol, copies] : now) before[symbol];
  KernelChanges changes;
  for (const auto& [symbol, copies] : before) {
    if (auto found = changes_of_symbol(copies, now[symbol]); !found.empty())
      changes.emplace_hint(changes.end(), symbol, std::move(found));
  }
  return changes;
}

std::vector<KernelCopies> distinct_kernels(const WheelKernels& wheel) {
  std::vector<KernelCopies> kernels;
  for (const auto& [symbol, copies] : copies_by_symbol(wheel)) {
    for (size_t i = 0; i < copies.size(); ++i) {
      const auto& [instance, path] = copies[i];
      if (i == 0 || copies[i].key() != copies[i - 1].key())
        kernels.push_back({.symbol = symbol, .target = instance->target, .code = instance->code});
      kernels.back().paths.push_back(path);
    }
  }
  return kernels;
}

}  // namespace wheelsmith::compare
