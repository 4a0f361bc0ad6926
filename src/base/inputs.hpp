#pragma once

#include <map>
#include <string>

namespace wheelsmith {

/// What a piece of work depends on. Each key names an input for people, as in "the sources", and its value
/// changes whenever that input does.
using Inputs = std::map<std::string, std::string>;

}  // namespace wheelsmith
