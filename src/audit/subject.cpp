#include "audit/subject.hpp"

#include "audit/gpu_use.hpp"
#include "audit/requirements.hpp"
#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "compare/profile.hpp"
#include "sys/parallel.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/link_model.hpp"
#include "wheel/sdist_facts.hpp"

namespace wheelsmith::audit {

using policy::Role;

Subject::Subject(const wheel::Facts& wheel_facts, const Options& expected, const policy::Policy& rules,
                 const std::vector<const wheel::Facts*>& others, unsigned jobs)
    : facts(wheel_facts),
      options(expected),
      policy(rules),
      view(facts, policy.platforms),
      marker_values(view.marker_values(facts)) {
  if (facts.metadata) requirements = requirements_that_apply(*facts.metadata);
  if (!options.index.empty()) index = policy::IndexRules::load(options.index, policy.config);
  if (facts.metadata) description = Description::read(*facts.metadata);
  if (facts.is_sdist()) return;
  if (view.machine) site.install(facts);
  std::vector<elf::Object> binaries = site.objects();
  std::erase_if(binaries,
                [&](const elf::Object& object) { return object.elf->identity != view.machine->identity; });
  for (const wheel::Facts* other : others) {
    if (!facts.name || !wheel::can_be_installed_together(*facts.name, *other->name, policy.platforms))
      continue;
    dependencies.push_back(other);
    site.install(*other);
  }
  follow_requirements(*this);
  const std::array<std::function<void()>, 3> models = {
      [&] { imports = std::make_shared<wheel::ImportGraph>(facts, dependencies); },
      [&] { missing_includes = find_missing_includes(*this); },
      [&] {
        if (view.machine) model_loading(binaries);
      }};
  sys::parallel_for(models.size(), jobs, [&](size_t i) { models.at(i)(); });
  if (!view.machine) return;
  optional_files = find_optional_files(*this);
  backends = Backends(*this);
}

void Subject::model_loading(const std::vector<elf::Object>& binaries) {
  links = elf::trace(binaries, {.open = [&](const std::string& path) { return site.open(path); },
                                .is_provided =
                                    [&](const std::string& name) {
                                      return policy.platforms.host_provides(name, view.libc()) ||
                                             options.leaves_out(name) ||
                                             policy.vendors.is(Role::Interpreter, name) ||
                                             policy.vendors.is(Role::Driver, name);
                                    }});
  link_model = std::make_shared<wheel::LinkModel>(
      wheel::LinkModel::Inputs{.policy = policy,
                               .machine = *view.machine,
                               .libc = view.libc(),
                               .binaries = binaries,
                               .links = links,
                               .installed = site.objects(),
                               .pythons = wheel::LinuxView::pythons(facts)});
  std::erase_if(links, [&](const elf::Link& link) { return &site.wheel_at(link.from.path) != &facts; });
  std::vector<policy::HostNeed> needs = link_model->host_needs();
  for (policy::HostNeed& need : needs) need.path = site.member_at(need.path).name;
  if (view.portability) view.portability->add(needs);
}

bool Subject::is_vendors(const wheel::Member& member) const {
  return policy.vendors.is_bundled_runtime(member.name, facts.name ? facts.name->project() : "");
}

bool Subject::is_known_plug_in(const std::string& installed_path) const {
  const bool is_named = matches_any(options.plug_ins, installed_path) ||
                        matches_any(options.plug_ins, base_name(installed_path));
  return optional_files.contains(installed_path) &&
         (is_named || policy.vendors.is_plug_in(installed_path) || policy.vendors.runtime_of(installed_path));
}

bool Subject::is_unmodified_vendors(const std::string& member) const {
  return is_vendors(*facts.member(member)) && policy.vendors.runtime_of(member)->must_stay_unmodified &&
         policy::public_name(member) == base_name(member);
}

bool Subject::is_preloaded(const wheel::LoadScope& scope) const {
  return scope.entry == wheel::LoadScope::Entry::Library &&
         imports->libraries().is_preloaded(scope.root().path, *scope.root().elf);
}

bool Subject::links_to_other_wheels() const {
  return std::ranges::any_of(links, [&](const elf::Link& link) {
    const bool is_own_file = link.to.elf && &site.wheel_at(link.to.path) == &facts;
    return !is_own_file && !policy.platforms.host_provides(link.name, view.libc()) &&
           !policy.vendors.is(Role::Driver, link.name);
  });
}

bool Subject::is_own(const wheel::Member& member) const { return compare::is_own(member, facts, policy); }

std::vector<gpu::Container> Subject::device_code_of(const wheel::Member& member) const {
  if (const auto image = member.elf ? policy.gpus.loose_image(*member.elf) : std::nullopt)
    return {{.images = {*image}}};
  return *member.device_code;
}

wheel::Facts read_for_audit(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::Extras extras) {
  if (pep::is_sdist_file(wheel.native())) return wheel::read_sdist_facts(wheel);
  extras.for_audit = true;
  for (const policy::Runtime& runtime : policy.vendors.runtimes())
    append(extras.target_names_in, runtime.names_targets_in);
  for (const gpu::Family family : {gpu::Family::Cuda, gpu::Family::Rocm}) {
    append(extras.gpu_texts, policy.gpus.signs_of(family).static_runtime);
    append(extras.gpu_texts, policy.gpus.signs_of(family).opens);
  }
  extras.gpu_texts.emplace_back(kernel_keyword);
  return wheel::read_facts(wheel, jobs, extras);
}

std::vector<pep::Requirement> Subject::requirements_that_apply(const pep::Headers& metadata) const {
  std::vector<pep::Requirement> all = pep::valid_requirements(metadata.all("Requires-Dist"));
  std::erase_if(all,
                [&](const pep::Requirement& requirement) { return !requirement.may_apply(marker_values); });
  return all;
}

std::string metadata_fault(const pep::Headers& metadata) {
  if (!is_utf8(metadata.text())) return "it is not UTF-8";
  if (!metadata.stray_line().empty())
    return fmt("the fields end at '{}', which is no field", metadata.stray_line().substr(0, 60));
  return metadata.first("Metadata-Version") ? "" : "it has no Metadata-Version";
}

}  // namespace wheelsmith::audit
