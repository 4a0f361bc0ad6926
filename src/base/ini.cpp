#include "base/ini.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/text.hpp"

namespace wheelsmith {

Value parse_ini(std::string_view text, const std::string& file) {
  Value document = Value::table({});
  std::string section;
  std::string key;
  size_t key_indentation = 0;
  unsigned number = 0;
  // Python takes any space.
  const std::string plain = replace_all(user_text(text, file), "\u00A0", " ");
  for (const std::string_view raw : lines(plain)) {
    ++number;
    const std::string_view line = trim(raw);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    const auto indentation = static_cast<size_t>(line.data() - raw.data());
    const size_t sign = line.find_first_of("=:");
    Value fields = document[section];
    if (!key.empty() && indentation > key_indentation) {
      fields.set(key, std::string(trim(fmt("{}\n{}", fields[key].text(), line))));
    } else if (line[0] == '[' && line.contains(']')) {
      section = trim(line.substr(1, line.find(']') - 1));
      key.clear();
      fields = Value::table(document[section].fields());
    } else if (sign != std::string_view::npos && !section.empty()) {
      key = lower(trim(line.substr(0, sign)));
      key_indentation = indentation;
      fields.set(key, trim(line.substr(sign + 1)));
    } else {
      fail("{}:{}: expected [SECTION], or NAME = VALUE within one", file, number);
    }
    document.set(section, fields);
  }
  return document;
}

}  // namespace wheelsmith
