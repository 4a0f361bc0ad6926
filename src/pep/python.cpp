#include "pep/python.hpp"

#include <set>

#include "base/error.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::pep {

std::optional<Python> Python::parse(std::string_view text) {
  const std::string lowered = lower(trim(text));
  Scanner in(lowered);
  if (!in.accept("3.") && !in.accept("cp3")) return std::nullopt;
  const auto minor = parse_number(in.take_while(is_digit));
  const bool free_threaded = in.accept("t");
  if (!minor || *minor > 99 || !in.done()) return std::nullopt;
  return Python{.minor = static_cast<unsigned>(*minor), .free_threaded = free_threaded};
}

std::string Python::text() const { return version() + (free_threaded ? "t" : ""); }
std::string Python::version() const { return fmt("3.{}", minor); }
std::string Python::interpreter_tag() const { return fmt("cp3{}", minor); }
std::string Python::abi_tag() const { return interpreter_tag() + (free_threaded ? "t" : ""); }

std::vector<Python> parse_pythons(const Strings& texts) {
  std::set<Python> pythons;
  for (const std::string& item : split_commas(texts)) {
    const auto [from, to] = split_once(item, "-");
    const auto first = Python::parse(from);
    const auto last = item.contains('-') ? Python::parse(to) : first;
    if (!first || !last || first->minor > last->minor || first->free_threaded != last->free_threaded) {
      fail("'{}' is not a Python; write 3.12, 3.14t, cp312 or a range such as 3.10-3.14", item);
    }
    for (Python python = *first; python <= *last; ++python.minor) pythons.insert(python);
  }
  return {pythons.begin(), pythons.end()};
}

}  // namespace wheelsmith::pep
