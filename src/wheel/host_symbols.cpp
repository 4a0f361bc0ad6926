#include "wheel/host_symbols.hpp"

#include "base/text.hpp"

namespace wheelsmith::wheel {

std::string table_name(std::string_view library) {
  static const Strings known = words(
      "libc libm libdl librt libpthread libutil libnsl libresolv libanl libmvec libgcc_s libatomic libz "
      "libstdc++");
  if (library.starts_with("ld-linux") || library.starts_with("ld64.")) return "ld";
  const std::string name(split_once(library, ".").first);
  return contains(known, name) && !library.contains("musl") && library != "libc.so" ? name : "";
}

std::vector<SystemExport> system_exports(const policy::Policy& policy, std::string_view symbol) {
  std::vector<SystemExport> found;
  const Strings row = words(policy.system_symbols.note_on(symbol));
  for (size_t i = 0; i + 1 < row.size(); i += 2)
    found.push_back({.library = row[i], .version = row[i + 1] == "-" ? "" : row[i + 1]});
  if (policy.libstdcxx_exports.has(symbol))
    found.push_back(
        {.library = "libstdc++", .version = std::string(policy.libstdcxx_exports.note_on(symbol))});
  return found;
}

bool has_pythons_prefix(std::string_view symbol) {
  symbol.remove_prefix(std::min(symbol.find_first_not_of('_'), symbol.size()));
  return symbol.starts_with("Py") || symbol.starts_with("PY_");
}

bool python_exports(const policy::Policy& policy, const std::vector<pep::Python>& pythons,
                    std::string_view symbol) {
  if (!has_pythons_prefix(symbol)) return false;
  const std::string_view note = policy.python_symbols.note_on(symbol);
  if (note == "all" || pythons.empty()) return true;
  const Strings measured = words(policy.python_symbols.note_on("all"));
  const Strings having = words(note);
  bool any_measured = false;
  for (const pep::Python python : pythons) {
    if (contains(having, python.text())) return true;
    any_measured = any_measured || contains(measured, python.text());
  }
  // A stable function may be older than the table's Pythons, or newer.
  return !any_measured || (pythons.size() > 1 && policy.stable_abi.has(symbol));
}

}  // namespace wheelsmith::wheel
