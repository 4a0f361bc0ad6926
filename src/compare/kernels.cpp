#include "compare/kernels.hpp"

#include "base/meter.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::compare {
namespace {

bool may_have_kernels(const wheel::Member& member, const policy::Gpus& gpus) {
  if (member.is_foreign_binary || member.name.ends_with(".ptx")) return false;
  return !member.device_code.empty() || !member.device_code_problem.empty() ||
         member.is_unexamined_for_gpus || member.name.ends_with(".kpack") ||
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

/// Returns each code that the other side lacks, once, by target.
std::map<std::string, Copies> only_in(const Copies& these, const Copies& others) {
  std::map<std::string, Copies> by_target;
  for (size_t i = 0; i < these.size(); ++i) {
    const bool is_repeat = i > 0 && these[i].key() == these[i - 1].key();
    if (!is_repeat && !std::ranges::binary_search(others, these[i].key(), {}, &Copy::key))
      by_target[these[i].instance->target].push_back(these[i]);
  }
  return by_target;
}

/// Private kernels of several source files can have one name. Of those that differ, the ones in the same
/// library are paired first, and then the rest by size.
void pair_copies(const std::string& target, const Copies& before, const Copies& now,
                 std::vector<KernelChange>& changes) {
  std::multimap<std::string_view, gpu::KernelCode> unpaired;
  for (const Copy& copy : now) unpaired.emplace(copy.path, copy.instance->code);
  std::vector<gpu::KernelCode> moved;
  for (const Copy& copy : before) {
    const auto match = unpaired.lower_bound(copy.path);
    if (match == unpaired.end() || match->first != copy.path) {
      moved.push_back(copy.instance->code);
      continue;
    }
    changes.push_back({.target = target, .older = copy.instance->code, .newer = match->second});
    unpaired.erase(match);
  }
  auto rest = mapped(unpaired, [](const auto& entry) { return entry.second; });
  std::ranges::sort(rest);
  for (size_t i = 0; i < std::max(moved.size(), rest.size()); ++i)
    changes.push_back({.target = target,
                       .older = i < moved.size() ? std::optional(moved[i]) : std::nullopt,
                       .newer = i < rest.size() ? std::optional(rest[i]) : std::nullopt});
}

std::vector<KernelChange> changes_of_symbol(const Copies& older, const Copies& newer) {
  std::map<std::string, Copies> before = only_in(older, newer);
  std::map<std::string, Copies> now = only_in(newer, older);
  for (const auto& [target, copies] : now) before[target];
  std::vector<KernelChange> changes;
  for (const auto& [target, copies] : before) pair_copies(target, copies, now[target], changes);
  std::ranges::stable_sort(changes, target_precedes, &KernelChange::target);
  return changes;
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
