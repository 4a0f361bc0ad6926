#include "recipe/compiler_choice.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::recipe {

CompilerChoice CompilerChoice::read(const Value& setting) {
  if (setting.is_null()) return {};
  const std::string text = setting.text();
  const auto [name, version] = split_once(text, "-");
  const std::uint64_t major = parse_number(version).value_or(0);
  if ((name != "gcc" && name != "clang") || (text.contains('-') && major == 0))
    setting.refuse(
        fmt("'{}' is no compiler; write gcc or clang, or add a major version, as in clang-19", text));
  return {.family = name == "gcc" ? Family::Gcc : Family::Clang, .major = major};
}

}  // namespace wheelsmith::recipe
