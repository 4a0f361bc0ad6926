#include "testing/candidate.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "policy/pythons.hpp"
#include "wheel/integrity.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::testing {
namespace {

using Libc = policy::LinuxTag::Libc;

policy::LinuxTag platform_of(const pep::WheelName& name, const policy::Platforms& platforms) {
  if (contains(name.platforms, "any")) return {.machine = sys::host_machine()};
  for (const std::string& text : name.platforms) {
    const auto tag = platforms.parse_tag(text);
    if (!tag || tag->libc == Libc::Musl || !contains(recipe::machines(), tag->machine)) continue;
    const policy::LibcVersion glibc = oldest_glibc_of(name, platforms);
    return {.libc = glibc.empty() ? Libc::Any : Libc::Gnu, .version = glibc, .machine = tag->machine};
  }
  fail("{} cannot be tested: only wheels for glibc on {} can", name.file_name(),
       join(recipe::machines(), " or "));
}

/// Where the wheel leaves a choice, the Python on PATH saves getting another.
pep::Python python_for(const Candidate& wheel) {
  const auto range = pep::Specifiers::parse(wheel.facts.metadata->first("Requires-Python").value_or(""))
                         .value_or(pep::Specifiers());
  const auto& asked = wheel.request.python;
  std::vector<pep::Python> possible =
      asked ? std::vector{*asked} : policy::known_pythons(wheel.policy().config);
  std::erase_if(possible, [&](pep::Python python) { return !wheel.facts.name->serves(python); });
  if (possible.empty())
    fail("{} is not for {}", wheel.facts.file_name, asked ? "Python " + asked->text() : "any known Python");
  if (possible.size() == 1) return possible.front();
  const auto usual = pep::Python::parse(
      trim(toolchain::probe({"python3", "-Ic", "import sys; print('%d.%d' % sys.version_info[:2])"})
               .standard_output));
  return std::ranges::max(possible, {}, [&](pep::Python python) {
    return std::tuple(range.allows_any_of(3, python.minor), python == usual, !python.free_threaded,
                      sys::find_program("python" + python.text()).has_value());
  });
}

/// As in "+cu128", "+rocm7.14.0a20260602" and "+gfx950".
void fill_from_local_version(const pep::Version& version, recipe::Variant& variant) {
  using Vendor = pep::LocalVersion::Toolkit::Vendor;
  const pep::LocalVersion local(version);
  if (local.empty()) return;
  if (const auto target = gpu::Target::parse(local.parts().front());
      target && target->family == gpu::Family::Rocm && variant.targets.empty())
    variant.targets = {*target};
  const auto [vendor, toolkit] = local.toolkit();
  if (vendor == Vendor::None) return;
  if (variant.toolkit.empty()) variant.toolkit = toolkit;
  variant.family = vendor == Vendor::Cuda ? gpu::Family::Cuda : gpu::Family::Rocm;
}

recipe::Variant variant_of(const Candidate& wheel) {
  recipe::Variant variant = wheel.request.variant;
  variant.machine = wheel.platform.machine;
  const bool has_targets = !variant.targets.empty();
  for (const wheel::Member* member : wheel.members()) {
    if (has_targets || wheel.policy().vendors.is_bundled_runtime(member->name, wheel.facts.name->project()))
      continue;
    for (const gpu::Container& container : member->device_code) {
      for (const gpu::Image& image : container.images) {
        gpu::Target* known = find_by(variant.targets, &gpu::Target::name, image.target.name);
        (known ? *known : variant.targets.emplace_back(image.target)).with_ptx |= image.is_ptx;
      }
    }
  }
  fill_from_local_version(wheel.facts.name->version, variant);
  if (!variant.targets.empty()) variant.family = variant.targets.front().family;
  if (variant.name.empty() && variant.family == gpu::Family::Rocm && !variant.targets.empty())
    variant.name = variant.arch();
  if (const Strings local = wheel.facts.name->local().parts(); variant.name.empty())
    variant.name = local.empty() ? variant.machine : fmt("{}-{}", local.front(), variant.machine);
  return variant;
}

bool has_code_for(const Candidate& wheel, const Gpu& gpu) {
  const recipe::Variant& variant = wheel.condition_context.variant;
  if (variant.targets.empty())
    return variant.family == gpu.target.family ||
           (variant.family == gpu::Family::Cpu && !wheel.is_for_cpu_alone());
  return std::ranges::any_of(variant.targets, [&](const gpu::Target& target) {
    return wheel.policy().gpus.runs_on({.target = target, .is_ptx = target.with_ptx}, gpu.target);
  });
}

/// The oldest driver that runs the wheel on that GPU. One of the toolkit's major version does, unless it has
/// to compile newer PTX.
policy::DriverVersion driver_needed(const Candidate& wheel, const Gpu& gpu) {
  if (gpu.target.family != gpu::Family::Cuda) return {};
  std::vector parts = {&wheel.facts};
  if (wheel.libraries) parts.push_back(&*wheel.libraries);
  return wheel::VariantNeeds(parts, wheel.policy(), {.cuda_version = wheel.condition_context.variant.toolkit})
      .driver_for({gpu.target});
}

}  // namespace

std::vector<const wheel::Member*> Candidate::members() const {
  const auto address = [](const wheel::Member& member) { return &member; };
  std::vector<const wheel::Member*> all = mapped(facts.members, address);
  if (libraries) append(all, mapped(libraries->members, address));
  return all;
}

bool Candidate::is_for_cpu_alone() const {
  if (facts.name->label == pep::null_label) return true;
  return condition_context.variant.family == gpu::Family::Cpu &&
         !facts.name->local().names_only(mapped(request.against, &recipe::Against::package));
}

policy::LibcVersion oldest_glibc_of(const pep::WheelName& name, const policy::Platforms& platforms) {
  policy::LibcVersion oldest;
  for (const std::string& text : name.platforms) {
    const auto tag = platforms.parse_tag(text);
    if (tag && tag->libc == Libc::Gnu && (oldest.empty() || tag->version < oldest)) oldest = tag->version;
  }
  return oldest;
}

Candidate::Candidate(const Request& asked, const toolchain::Provisioner& supplier)
    : request(asked),
      provisioner(supplier),
      facts(wheel::read_facts(asked.wheel, asked.jobs, {.known = asked.known})) {
  wheel::require_intact(facts);
  if (std::ranges::any_of(facts.members, &wheel::Member::is_host_binary))
    wheel::add_python_sources(sys::File::open(asked.wheel), asked.jobs, facts);
  if (const auto pin = wheel::pinned_libraries(facts)) {
    for (const fs::path& other : asked.with) {
      const auto name = pep::WheelName::try_parse(other.filename().native());
      if (name && wheel::holds_libraries_of(*facts.name, *pin, *name, policy().platforms))
        libraries = wheel::read_facts(other, asked.jobs, {.known = asked.known, .hash_whole_file = false});
    }
  }
  platform = platform_of(*facts.name, policy().platforms);
  python = python_for(*this);
  condition_context = {.variant = variant_of(*this),
                       .python = python,
                       .version = facts.name->version.text(),
                       .against = asked.against};
}

Strings Candidate::take_gpus(std::vector<Gpu> reachable) {
  gpus = std::move(reachable);
  Strings obstacles;
  gpu::Targets at_hand;
  for (const Gpu& gpu : gpus) {
    if (!has_code_for(*this, gpu)) {
      add_unique(obstacles, fmt("the wheel has no code for this machine's {}", gpu.target.name));
    } else if (const policy::DriverVersion needed = driver_needed(*this, gpu); gpu.cuda < needed) {
      add_unique(obstacles, fmt("the driver is for CUDA {}, and on {} the wheel needs one for {}",
                                dotted(gpu.cuda), gpu.target.name, dotted(needed)));
    } else {
      add_unique(at_hand, gpu.target);
    }
  }
  has_gpu = !at_hand.empty();
  if (has_gpu) {
    condition_context.variant.targets = at_hand;
    condition_context.variant.family = at_hand.front().family;
  }
  return obstacles;
}

}  // namespace wheelsmith::testing
