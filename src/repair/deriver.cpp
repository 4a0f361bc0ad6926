#include "repair/deriver.hpp"

#include "repair/slimming.hpp"
#include "repair/splitting.hpp"

namespace wheelsmith::repair {
namespace {

/// The editor and the reader are separate, so this catches a fault in either before the wheel has a name.
void require_same_code(const wheel::Facts& before, const wheel::Facts& after, const Plan& plan,
                       const gpu::Targets& gpus, const policy::Gpus& rules) {
  const auto code_in = [&](const wheel::Member& member) {
    return mapped(member.stored_device_code(), [&](const gpu::Container& container) {
      return std::pair(container.offset, rules.images_to_keep(container.images, gpus, ""));
    });
  };
  for (const auto& [name, prunings] : plan.pruned) {
    if (code_in(*before.member(name)) != code_in(*after.member(name)))
      fail("{} no longer has all its code for those GPUs; this is a fault of wheelsmith's", name);
  }
}

}  // namespace

Original Deriver::read(const fs::path& wheel) const {
  return naming(wheel, [&] { return writer_.read(wheel, settings_); });
}

void Deriver::claim(const Original& original, const Plan& plan) {
  writer_.claim(settings_.output_folder / plan.name.file_name(), original.file.path());
}

DerivedWheel Deriver::write(const Original& original, const Plan& plan, store::Derivation derivation) {
  derivation.file = original.facts.file_name;
  derivation.sha256 = original.facts.sha256;
  const WheelWriter::Written written = writer_.write(original, plan, settings_);
  require_same_code(original.facts, written.facts, plan, policy_->gpus.parse_targets(derivation.targets),
                    policy_->gpus);
  DerivedWheel derived = {.wheel = settings_.output_folder / plan.name.file_name(),
                          .sha256 = written.facts.sha256,
                          .parent = original.file.path(),
                          .derivation = std::move(derivation),
                          .notes = plan.notes};
  append(derived.notes, written.notes);
  install_(written.file, derived);
  return derived;
}

DerivedWheel Deriver::retag(const Original& original, const Retag& retag, const wheel::Facts* libraries) {
  return naming(original.file.path(), [&] {
    const Plan plan = plan_retag(original, retag, libraries, *policy_);
    claim(original, plan);
    // Code may ask for its metadata by name, so a pass under the old name says nothing of the new one.
    const bool only_metadata =
        retag.names.empty() &&
        std::ranges::all_of(plan.changes, [](const Change& change) { return change.path == "METADATA"; });
    return write(original, plan, {.how = "retag", .only_metadata_changed = only_metadata});
  });
}

DerivedWheel Deriver::slim(const Original& original, const gpu::Targets& gpus,
                           const std::string& local_version) {
  return naming(original.file.path(), [&] {
    const Plan plan = plan_slim(original.facts, gpus, local_version, *policy_);
    claim(original, plan);
    return write(original, plan, {.how = "slim", .targets = mapped(gpus, &gpu::Target::text)});
  });
}

std::vector<DerivedWheel> Deriver::split(const std::vector<const Original*>& originals) {
  const SplitPlan plan = plan_split(originals, *policy_);
  claim(*plan.donor, plan.libraries);
  store::Derivation derivation = {.how = "split", .shared_libraries = plan.contents};
  for (size_t i = 0; i < originals.size(); ++i) {
    claim(*originals[i], plan.remainders[i]);
    if (originals[i] != plan.donor)
      derivation.others.push_back(
          {.file = originals[i]->facts.file_name, .sha256 = originals[i]->facts.sha256});
  }
  std::vector<DerivedWheel> wheels = {write(*plan.donor, plan.libraries, derivation)};
  derivation.others.clear();
  for (size_t i = 0; i < originals.size(); ++i)
    wheels.push_back(write(*originals[i], plan.remainders[i], derivation));
  return wheels;
}

}  // namespace wheelsmith::repair
