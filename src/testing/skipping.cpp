#include "testing/skipping.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {

Skipping::Skipping(const Candidate& wheel) : wheel_(&wheel) {
  const fs::path& suite = wheel.request.suite;
  if (!suite.empty()) suite_prefix_ = (sys::is_folder(suite) ? suite : suite.parent_path()).filename() / "";
  for (const recipe::Skip& skip : wheel.request.skips) {
    if (skip.unmet(wheel.condition_context, wheel.policy().gpus).empty()) active_.push_back(&skip);
  }
}

bool Skipping::covers(const recipe::Skip& skip, const std::string& id) const {
  return skip.covers(id) ||
         (!suite_prefix_.empty() && skip.test.starts_with(suite_prefix_) && skip.covers(suite_prefix_ + id));
}

const recipe::Skip* Skipping::entry_for(const std::string& id) {
  const recipe::Skip* first = nullptr;
  for (const recipe::Skip* skip : active_) {
    if (!covers(*skip, id)) continue;
    used_.insert(skip);
    if (!first) first = skip;
  }
  return first;
}

bool Skipping::reaches_into(const recipe::Skip& skip, const std::string& file) const {
  return covers({.test = std::string(split_once(skip.test, "::").first)}, file);
}

bool Skipping::may_cover_tests_in(const std::string& file) const {
  return std::ranges::any_of(active_, [&](const recipe::Skip* skip) { return reaches_into(*skip, file); });
}

void Skipping::excuse_entries_in(const std::string& file) {
  for (const recipe::Skip* skip : active_) {
    if (reaches_into(*skip, file)) used_.insert(skip);
  }
}

Strings Skipping::patterns() const {
  return mapped(active_, [](const recipe::Skip* skip) { return skip->test; });
}

bool Skipping::needs_gpu(const std::string& id) const {
  return std::ranges::any_of(wheel_->request.settings.needs_gpu,
                             [&](const std::string& test) { return covers({.test = test}, id); });
}

std::string Skipping::hint_for(const std::string& id) const {
  const recipe::ConditionContext& here = wheel_->condition_context;
  const policy::Gpus& gpus = wheel_->policy().gpus;
  const recipe::Skip* nearest = nullptr;
  Strings conditions;
  for (const recipe::Skip& skip : wheel_->request.skips) {
    if (!covers(skip, id) || contains(active_, &skip)) continue;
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
  for (const recipe::Skip* skip : active_) {
    if (!used_.contains(skip))
      entries.push_back(fmt("{}:{}: {}", skip->place.file, skip->place.line, skip->test));
  }
  return entries;
}

}  // namespace wheelsmith::testing
