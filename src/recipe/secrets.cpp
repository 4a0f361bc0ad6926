#include "recipe/secrets.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::recipe {

bool is_secret(std::string_view name, std::string_view value) {
  static const Strings patterns =
      words("*PASSW* *PASSPHRASE* *SECRET* *TOKEN_* *CREDENTIAL* *APIKEY* *_PASS_* *_KEY_* *_AUTH_*");
  const std::string spaced = "_" + replace_all(replace_all(upper(name), ".", "_"), "-", "_") + "_";
  if (matches_any(patterns, spaced)) return !matches("${*}", value);
  return std::ranges::any_of(words(value), [](const std::string& word) {
    const auto [option, given] = split_once(word, "=");
    return !contains(Strings{"", "0", "1", "ON", "OFF"}, upper(given)) && is_secret(option, given);
  });
}

}  // namespace wheelsmith::recipe
