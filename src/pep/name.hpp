#pragma once

#include <string>
#include <string_view>

namespace wheelsmith::pep {

/// For projects and extras.
bool is_valid_name(std::string_view name);
/// As in PEP 503: "Foo_Bar" becomes "foo-bar".
std::string canonical_name(std::string_view name);
/// As in a wheel's file name: "Foo-Bar" becomes "foo_bar".
std::string escaped_name(std::string_view name);

/// Such as "a.b_c": a module, or an object in one.
bool is_dotted_identifier(std::string_view name);

}  // namespace wheelsmith::pep
