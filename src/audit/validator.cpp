#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

std::vector<Validator>& registry() {
  static std::vector<Validator> all;
  return all;
}

}  // namespace

Registered::Registered(Validator validator) {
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
