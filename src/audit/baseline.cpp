#include "audit/baseline.hpp"

#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::audit {
namespace {

std::string variant_of(const pep::WheelName& name) { return join(name.version.local, "."); }

std::string most_similar(const std::string& variant, const Strings& variants) {
  return contains(variants, variant) ? variant : nearest(variant, variants);
}

}  // namespace

Strings Baseline::variants_of(const std::string& project) const {
  Strings variants;
  for (const WheelSummary& old : wheels_) {
    if (old.name->project() == project) add_unique(variants, variant_of(*old.name));
  }
  return variants;
}

std::vector<const WheelSummary*> Baseline::before(const pep::WheelName& wheel) const {
  const std::string variant = most_similar(variant_of(wheel), variants_of(wheel.project()));
  std::vector<const WheelSummary*> found;
  for (const WheelSummary& old : wheels_) {
    if (old.name->project() == wheel.project() && variant_of(*old.name) == variant) found.push_back(&old);
  }
  return found;
}

Strings Baseline::left_behind(const std::vector<pep::WheelName>& wheels) const {
  const Strings all = variants_of(wheels.front().project());
  Strings left = all;
  for (const pep::WheelName& wheel : wheels) std::erase(left, most_similar(variant_of(wheel), all));
  return left;
}

}  // namespace wheelsmith::audit
