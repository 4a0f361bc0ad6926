#pragma once

#include "base/value.hpp"

// The page needs no script, and offers no wheel variants. A wheel without a local version is named by its
// address, since pip could otherwise take that version from another index.
namespace wheelsmith::publish {

/// The top page keeps each project's offers under this key.
constexpr std::string_view offers_key = "_offers";

/// Returns the HTML of an index's top page, on which a person picks a wheel and gets the command that
/// installs it. `url` is where users reach the index, with a final slash.
std::string front_page(const Value& top, const std::string& url);

}  // namespace wheelsmith::publish
