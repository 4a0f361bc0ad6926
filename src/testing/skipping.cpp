#include "testing/skipping.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {
namespace {

/// Ids start inside the suite's folder, but people copy them from runs in the folder above too.
std::string folder_prefix(const fs::path& suite) {
  return (sys::is_folder(suite) ? suite : suite.parent_path()).filename() / "";
}

std::string file_part(const recipe::Skip& skip) { return std::string(split_once(skip.test, "::").first); }

}  // namespace

Skipping::Skipping(const Candidate& wheel)
    : wheel_(&wheel),
      tests_(mapped(wheel.request.skips, &recipe::Skip::test), folder_prefix(wheel.request.suite)),
      files_(mapped(wheel.request.skips, file_part), folder_prefix(wheel.request.suite)),
      gpu_tests_(wheel.request.settings.needs_gpu, folder_prefix(wheel.request.suite)) {
  for (size_t i = 0; i < wheel.request.skips.size(); ++i) {
    if (wheel.request.skips[i].unmet(wheel.condition_context, wheel.policy().gpus).empty()) active_.insert(i);
  }
}

const recipe::Skip* Skipping::entry_for(const std::string& id) {
  const recipe::Skip* first = nullptr;
  for (const size_t i : tests_.covering(id)) {
    if (!active_.contains(i)) continue;
    used_.insert(i);
    if (!first) first = &wheel_->request.skips[i];
  }
  return first;
}

bool Skipping::may_cover_tests_in(const std::string& file) const {
  return std::ranges::any_of(files_.covering(file), [&](size_t i) { return active_.contains(i); });
}

void Skipping::excuse_entries_in(const std::string& file) {
  for (const size_t i : files_.covering(file)) used_.insert(i);
}

Strings Skipping::patterns() const {
  return mapped(active_, [&](size_t i) { return wheel_->request.skips[i].test; });
}

bool Skipping::needs_gpu(const std::string& id) const { return !gpu_tests_.covering(id).empty(); }

std::string Skipping::hint_for(const std::string& id) const {
  const recipe::ConditionContext& here = wheel_->condition_context;
  const policy::Gpus& gpus = wheel_->policy().gpus;
  const recipe::Skip* nearest = nullptr;
  Strings conditions;
  for (const size_t i : tests_.covering(id)) {
    if (active_.contains(i)) continue;
    const recipe::Skip& skip = wheel_->request.skips[i];
    if (!nearest || skip.unmet(here, gpus).size() < nearest->unmet(here, gpus).size()) nearest = &skip;
    const std::string entry = skip.text();
    Strings unmet;
    for (const std::string_view line : lines(entry)) {
      if (contains(skip.unmet(here, gpus), split_once(line, " = ").first)) unmet.emplace_back(line);
    }
    conditions.push_back(
        fmt("{} ({}:{})", join(unmet, " and "), base_name(skip.place.file), skip.place.line));
  }
  if (!nearest) return "";
  return fmt("A skip list has this test, but only for {}. This entry would cover it:\n{}",
             join(conditions, ", or "), nearest->widened(here, gpus).text());
}

Strings Skipping::unused() const {
  Strings entries;
  for (const size_t i : active_) {
    const recipe::Skip& skip = wheel_->request.skips[i];
    if (!used_.contains(i)) entries.push_back(fmt("{}:{}: {}", skip.place.file, skip.place.line, skip.test));
  }
  return entries;
}

}  // namespace wheelsmith::testing
