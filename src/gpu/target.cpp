#include "gpu/target.hpp"

#include <array>

#include "base/format.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::gpu {
namespace {

std::optional<Target> parse_amd(std::string_view text) {
  const auto [name, features] = split_once(text, ":");
  const std::string_view number = name.substr(3);
  if (number.size() < 3 || number.size() > 4 || !is_hexadecimal(number)) return std::nullopt;
  for (const std::string& feature : text.contains(':') ? split(features, ':') : Strings()) {
    if (!contains(Strings{"xnack+", "xnack-", "sramecc+", "sramecc-"}, feature)) return std::nullopt;
  }
  return Target{.family = Family::Rocm, .name = std::string(name), .features = std::string(features)};
}

std::optional<Target> parse_nvidia(std::string_view text) {
  Scanner in(text);
  const bool prefixed = in.accept("sm_") || in.accept("sm");
  std::string digits(in.take_while(is_digit));
  if (!prefixed) {
    const std::string_view minor = in.accept(".") ? in.take_while(is_digit) : "";
    if (minor.size() != 1) return std::nullopt;
    digits += minor;
  }
  const std::string_view suffix = in.take_while(is_letter);
  const bool with_ptx = in.accept("+ptx");
  if (!in.done() || digits.size() < 2 || digits.size() > 3 || !contains(Strings{"", "a", "f"}, suffix))
    return std::nullopt;
  return Target{.family = Family::Cuda, .name = fmt("sm_{}{}", digits, suffix), .with_ptx = with_ptx};
}

}  // namespace

std::string_view name_of(Family family) {
  return std::array{"cpu", "cuda", "rocm"}.at(static_cast<size_t>(family));
}

std::optional<Family> parse_family(std::string_view name) {
  for (const Family family : {Family::Cpu, Family::Cuda, Family::Rocm}) {
    if (name_of(family) == lower(name)) return family;
  }
  return std::nullopt;
}

std::optional<Target> Target::parse(std::string_view text) {
  const std::string lowered = lower(trim(text));
  return lowered.starts_with("gfx") ? parse_amd(lowered) : parse_nvidia(lowered);
}

std::string Target::text() const {
  return name + (features.empty() ? "" : ":" + features) + (with_ptx ? "+PTX" : "");
}

unsigned Target::sm() const {
  return static_cast<unsigned>(parse_number(name.substr(3, name.size() - 3 - suffix().size())).value_or(0));
}

std::string_view Target::suffix() const {
  return std::string_view(name).substr(name.find_last_of("0123456789") + 1);
}

}  // namespace wheelsmith::gpu
