#pragma once

#include <string_view>

namespace wheelsmith::recipe {

/// What is printed in place of a secret.
constexpr std::string_view hidden_value = "***";

/// Whether a setting's name has a word such as TOKEN or PASSWORD, and its value is not just "${NAME}".
/// The same holds for an option in its value, such as -DAPI_TOKEN=x.
bool is_secret(std::string_view name, std::string_view value);

}  // namespace wheelsmith::recipe
