#pragma once

#include <map>
#include <string>

namespace wheelsmith::fuzz {

/// Each gives any bytes to one parser. Throwing Error is a refusal; anything else that it throws is a fault.
const std::map<std::string, void (*)(const std::string&)>& targets();

}  // namespace wheelsmith::fuzz
