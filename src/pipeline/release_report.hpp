#pragma once

#include "pipeline/release.hpp"
#include "report/style.hpp"

namespace wheelsmith::pipeline {

struct ReleaseReport {
  const ReleaseResult& result;
  const publish::Destination& destination;
  bool is_dry_run = false;

  std::string text(const report::Style& style) const;
  Value json() const;
  std::string markdown() const;
};

}  // namespace wheelsmith::pipeline
