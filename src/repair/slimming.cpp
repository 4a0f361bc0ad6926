#include "repair/slimming.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/slimming.hpp"

namespace wheelsmith::repair {
namespace {

void require_slimmable(const wheel::Facts& facts) {
  if (wheel::pinned_libraries(facts) || facts.name->is_of_shared_libraries())
    fail<Rejected>("it is part of a split release; slim the wheels first, and then split them");
  if (facts.name->is_variant())
    fail<Rejected>("it is a wheel variant; slim the plain wheel, and then retag that with --as-variants");
}

Strings own_code(const wheel::Facts& facts, const policy::Policy& policy) {
  Strings labels;
  for (const wheel::Member& member : facts.members) {
    if (member.device_code.empty() || wheel::is_vendors_library(member, facts, policy)) continue;
    for (const gpu::Container& container : member.device_code) {
      for (const gpu::Image& image : container.images) add_unique(labels, image.label());
    }
  }
  return labels;
}

void note_what_stays(const wheel::Facts& facts, const wheel::Slimming& slimming, Plan& plan) {
  if (!slimming.spared.empty())
    plan.notes.push_back(fmt("vendors' libraries are never edited, and keep their code for other GPUs: {}",
                             abridged(mapped(slimming.spared, &wheel::Member::name), 3)));
  if (!slimming.left_without_code.empty())
    plan.notes.push_back(
        fmt("these had no code for the GPU to begin with, which `audit` reports as gpu/code-missing; waive "
            "that if they are meant for other GPUs: {}",
            abridged(mapped(slimming.left_without_code, &wheel::Member::name), 3)));
  if (slimming.containers_not_understood > 0)
    plan.notes.push_back(fmt("entries that are compressed together or of an unknown kind leave {} whole",
                             count_of(slimming.containers_not_understood, "container")));
  for (const wheel::Member& member : facts.members) {
    if (!member.device_code_problem.empty())
      plan.notes.push_back(fmt("{} stays whole, since its GPU code cannot be read: {}", member.name,
                               *member.device_code_problem));
  }
  if (const Strings unexamined = facts.unexamined_for_gpus(); !unexamined.empty())
    plan.notes.push_back("these stay whole, since they are not examined for GPU code: " +
                         abridged(unexamined, 3));
  if (slimming.pruned.empty() && slimming.dropped.empty())
    plan.notes.emplace_back("there was nothing to take out");
}

}  // namespace

Plan plan_slim(const wheel::Facts& facts, const gpu::Targets& gpus, const std::string& local_version,
               const policy::Policy& policy) {
  require_slimmable(facts);
  wheel::Slimming slimming = wheel::Slimming::of(facts, gpus, policy);
  const Strings labels = own_code(facts, policy);
  Strings unread = facts.unexamined_for_gpus();
  for (const wheel::Member& member : facts.members) {
    if (!member.device_code_problem.empty()) unread.push_back(member.name);
  }
  if (labels.empty() && slimming.dropped.empty() && !slimming.unserved.empty() && !unread.empty())
    fail<Rejected>("it cannot be slimmed, since wheelsmith does not read the GPU code of {}",
                   abridged(unread, 3));
  // A wheel whose only kernels are a bundled runtime's is judged by the audit, against the new targets.
  if (!slimming.unserved.empty() && (!labels.empty() || slimming.dropped.empty()))
    fail<Rejected>("it has no code of its own for {}{}",
                   join(mapped(slimming.unserved, &gpu::Target::text), " or "),
                   labels.empty() ? "" : "; it has " + abridged(labels, 12));
  Plan plan = {.name = *facts.name, .requirements = facts.metadata->all("Requires-Dist")};
  plan.name.version.local = split(local_version, '.');
  plan.name.version_text = plan.name.version.text();
  if (plan.name.file_name() == facts.file_name)
    fail<Rejected>("its name says that it is for those GPUs alone already");
  note_what_stays(facts, slimming, plan);
  for (auto& [member, prunings] : slimming.pruned) plan.pruned[member->name] = std::move(prunings);
  for (const wheel::Member* member : slimming.dropped) plan.removed.insert(member->name);
  return plan;
}

}  // namespace wheelsmith::repair
