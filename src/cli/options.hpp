#pragma once

#include <optional>
#include <string>

#include "base/lists.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): it is CLI11's.
class App;
}

// These add CLI11's options with the checks that all of a kind have. `names` is "-w,--wheel-dir", or a bare
// word for a positional. An empty value is refused, since an unset variable in a script must not switch a
// check off.
namespace wheelsmith::cli {

void add_text(CLI::App& parser, const std::string& names, const std::string& kind, std::string& value,
              const std::string& help);
/// This one takes an empty value too.
void add_any_text(CLI::App& parser, const std::string& names, const std::string& kind,
                  std::optional<std::string>& value, const std::string& help);
void add_choice(CLI::App& parser, const std::string& names, const Strings& choices, std::string& value,
                const std::string& help);
/// An option may be repeated; a positional takes one value or more.
void add_list(CLI::App& parser, const std::string& names, const std::string& kind, Strings& values,
              const std::string& help);
void add_number(CLI::App& parser, const std::string& names, const std::string& kind,
                std::optional<unsigned>& value, std::pair<unsigned, unsigned> range, const std::string& help);

/// The names of its options that start with two hyphens.
Strings long_names(const CLI::App& parser);

}  // namespace wheelsmith::cli
