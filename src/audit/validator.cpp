#include "audit/validator.hpp"

#include "wheel/link_model.hpp"

namespace wheelsmith::audit {
namespace {

std::vector<Validator>& registry() {
  static std::vector<Validator> all;
  return all;
}

}  // namespace

Check::Check(Of<wheel::Member> check) : needs{Part::Archive} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    for (const wheel::Member& member : wheel.facts.members) check(wheel, member, found.in(member.name));
  };
}

Check::Check(Of<elf::Object> check) : needs{Part::Name, Part::Archive} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    for (const elf::Object& binary : wheel.view.binaries) check(wheel, binary, found.in(binary.path));
  };
}

Check::Check(Of<elf::Link> check) : needs{Part::Name, Part::Archive} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    for (const elf::Link& link : wheel.links) check(wheel, link, found.in(wheel.member_name(link.from)));
  };
}

Check::Check(Of<wheel::LoadScope> check) : needs{Part::Name, Part::Archive} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    if (!wheel.link_model) return;
    for (const wheel::LoadScope& scope : wheel.link_model->scopes())
      check(wheel, scope, found.in(wheel.member_name(scope.root())));
  };
}

Check::Check(Of<pep::Headers> check) : needs{Part::Metadata} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    check(wheel, *wheel.facts.metadata, found.in(wheel.metadata_path()));
  };
}

Check::Check(Of<Description> check) : needs{Part::Metadata} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    check(wheel, wheel.description, found.in(wheel.metadata_path()));
  };
}

Check::Check(Of<Reference> check) : needs{Part::Metadata} {
  of_wheel = [check](const Subject& wheel, Observations& found) {
    found.in(wheel.metadata_path());
    for (const Reference& reference : wheel.description.references) check(wheel, reference, found);
  };
}

Registered::Registered(Validator validator) {
  append(validator.needs, validator.check.needs);
  const auto position = std::ranges::upper_bound(registry(), validator.id, {}, &Validator::id);
  registry().insert(position, std::move(validator));
}

const std::vector<Validator>& validators() { return registry(); }

Strings checks_and_families() {
  Strings names;
  for (const Validator& validator : validators()) {
    add_unique(names, std::string(split_once(validator.id, "/").first));
    names.emplace_back(validator.id);
  }
  return names;
}

const Validator* find_validator(std::string_view id) { return find_by(validators(), &Validator::id, id); }

}  // namespace wheelsmith::audit
