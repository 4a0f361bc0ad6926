#include "audit/wheel_summary.hpp"

#include <set>

#include "audit/gpu_use.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::audit {
namespace {

std::map<std::string, Strings> normalised_requirements(const pep::Headers& metadata) {
  std::set<std::string> requirements;
  for (const pep::Requirement& requirement : pep::valid_requirements(metadata.all("Requires-Dist")))
    requirements.insert(requirement.text());
  const Strings pythons = mapped(metadata.all("Requires-Python"), [](const std::string& text) {
    return pep::Specifiers::parse(text).transform(&pep::Specifiers::text).value_or(text);
  });
  return {{"Requires-Dist", {requirements.begin(), requirements.end()}}, {"Requires-Python", pythons}};
}

void add_gpu_code(const Subject& wheel, WheelSummary& summary) {
  std::set<std::pair<size_t, std::string>> labels;  // By length first, so that sm_90 comes before sm_100.
  for (const wheel::Member& member : wheel.facts.members) {
    const std::vector<gpu::Container> containers = wheel.device_code_of(member);
    if (containers.empty()) continue;
    WheelSummary::GpuLibrary library = {
        .path = member.name, .is_own = !wheel.is_vendors(member), .containers = containers.size()};
    for (const gpu::Container& container : containers) {
      Strings here;
      for (const gpu::Image& image : container.images) {
        add_unique(here, image.label());
        if (library.is_own) add_unique(summary.own_images, image);
      }
      for (const std::string& label : here) ++library.containers_with[label];
    }
    for (const auto& [label, count] : library.containers_with) labels.emplace(label.size(), label);
    if (!member.device_code.empty()) summary.gpu_libraries.push_back(std::move(library));
  }
  summary.gpu_targets = mapped(labels, [](const auto& label) { return label.second; });
}

/// A wheel that has the runtime linked in names no library. CUDA 11 writes PTX 7, and each later major the
/// next.
std::set<std::string> cuda_majors_of_ptx(const std::vector<gpu::Image>& images) {
  std::set<std::string> majors;
  for (const gpu::Image& image : images) {
    if (image.is_ptx && image.version[0] >= 7) majors.insert(std::to_string(image.version[0] + 4));
  }
  return majors;
}

std::vector<WheelSummary::Part> parts_of(const wheel::Facts& facts) {
  constexpr std::uint64_t smallest_share = 200;
  std::map<std::string, WheelSummary::Part> parts;
  for (const wheel::Member& member : facts.members) {
    const bool large = member.compressed_size > facts.size / smallest_share;
    Strings folders = split(folder_of(member.name), '/');
    folders.resize(std::min<size_t>(folders.size(), 2));
    const std::string path = large ? member.name : join(folders, "/") + "/*";
    WheelSummary::Part& part = parts[path];
    part = {.path = path,
            .packed = part.packed + member.compressed_size,
            .size = part.size + member.size,
            .is_binary = large && (member.elf || member.foreign),
            .has_gpu_code = large && !member.device_code.empty()};
  }
  std::vector<WheelSummary::Part> sorted = mapped(parts, [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(sorted, std::greater(), &WheelSummary::Part::packed);
  return sorted;
}

}  // namespace

WheelSummary WheelSummary::of(const Subject& wheel) {
  const wheel::Facts& facts = wheel.facts;
  WheelSummary summary = {
      compare::Profile::of(facts, wheel::libraries_among(wheel.dependencies, facts), wheel.policy)};
  summary.sha256 = facts.sha256;
  summary.unpacked_size = facts.unpacked_size();
  summary.variant = facts.variant.content;
  if (wheel.view.portability) summary.platform = wheel.view.portability->best.text();
  if (facts.metadata && metadata_fault(*facts.metadata).empty())
    summary.requirements = normalised_requirements(*facts.metadata);
  summary.has_stand_in_runtime = std::ranges::any_of(wheel.view.binaries, [&](const elf::Object& binary) {
    return wheel.policy.vendors.is(policy::Role::StandIn, binary.path);
  });
  add_gpu_code(wheel, summary);
  summary.cuda_majors = cuda_majors_linked(wheel);
  if (summary.cuda_majors.empty()) summary.cuda_majors = cuda_majors_of_ptx(summary.own_images);
  summary.parts = parts_of(facts);
  if (wheel.facts.metadata) summary.metadata = wheel.facts.metadata->text();
  return summary;
}

std::string largest_members(const wheel::Facts& facts) {
  std::vector<WheelSummary::Part> parts = parts_of(facts);
  parts.resize(std::min<size_t>(parts.size(), 5));
  return join(mapped(parts,
                     [](const WheelSummary::Part& part) {
                       return fmt("{} ({})", part.path, human_size(part.packed));
                     }),
              ", ");
}

}  // namespace wheelsmith::audit
