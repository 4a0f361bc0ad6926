#pragma once

#include <chrono>
#include <map>
#include <string>

#include "base/lists.hpp"

namespace wheelsmith::sys {

/// What a server answered, after redirects.
struct Reply {
  long status = 0;      ///< 0 if there was no answer.
  std::string failure;  ///< Why not.
  std::string content_type;
  std::string start;  ///< The first bytes of the body.

  bool is_success() const { return status >= 200 && status < 400; }
  bool is_gone() const { return status == 404 || status == 410; }
};

/// Requests each http or https URL once, without fetching its whole body. No host gets more than two requests
/// at a time.
std::map<std::string, Reply> probe_links(const Strings& urls, std::chrono::seconds time_limit);

}  // namespace wheelsmith::sys
