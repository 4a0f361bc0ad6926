#include "policy/vendors.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::policy {
namespace {

constexpr size_t hash_length = 8;

Runtime read_runtime(const std::string& name, const Value& table) {
  table.allow_only({"libraries", "keep_names", "parts", "names_targets_in"});
  Runtime runtime = {.name = name,
                     .libraries = table.at("libraries").texts(),
                     .keep_names = table["keep_names"].flag(),
                     .names_targets_in = table["names_targets_in"].text()};
  for (const auto& [library, parts] : table["parts"].fields()) {
    parts.allow_only({"required", "optional"});
    runtime.parts.push_back(
        {.of = library, .required = parts["required"].texts(), .optional = parts["optional"].texts()});
  }
  return runtime;
}

}  // namespace

Vendors::Vendors(const Config& config) {
  const Strings roles = {"driver", "interpreter", "cxx_runtime", "libc_plugin"};
  for (const std::string& file : config.files_in("vendors")) {
    const Value document = config.toml(file);
    document.allow_only({"roles", "runtime"});
    document["roles"].allow_only(roles);
    for (const std::string& role : roles) append(roles_[role], document["roles"][role].texts());
    for (const auto& [name, table] : document["runtime"].fields())
      runtimes_.push_back(read_runtime(name, table));
  }
}

bool Vendors::has_role(const std::string& role, std::string_view library) const {
  return matches_any(roles_.at(role), public_name(library));
}

bool Vendors::is_driver(std::string_view library) const { return has_role("driver", library); }
bool Vendors::is_interpreter(std::string_view library) const { return has_role("interpreter", library); }
bool Vendors::is_cxx_runtime(std::string_view library) const { return has_role("cxx_runtime", library); }
bool Vendors::is_libc_plugin(std::string_view path) const {
  return matches_any(roles_.at("libc_plugin"), path);
}

const Runtime* Vendors::runtime_of(std::string_view library) const {
  const std::string name = public_name(library);
  return find_by(
      runtimes_, [&](const Runtime& runtime) { return matches_any(runtime.libraries, name); }, true);
}

std::string private_name(std::string_view library, std::string_view sha256) {
  const std::string_view name = base_name(library);
  const size_t suffix = std::min(name.find(".so"), name.size());
  return fmt("{}-{}{}", name.substr(0, suffix), sha256.substr(0, hash_length), name.substr(suffix));
}

std::string public_name(std::string_view library) {
  std::string name(base_name(library));
  for (size_t dash = name.find('-'); dash != std::string::npos;) {
    const size_t end = std::min(name.find_first_not_of("0123456789abcdef", dash + 1), name.size());
    const bool is_hash =
        end - dash - 1 == hash_length && (end == name.size() || name[end] == '.' || name[end] == '-');
    if (is_hash) name.erase(dash, end - dash);
    dash = name.find('-', is_hash ? dash : dash + 1);
  }
  return name;
}

}  // namespace wheelsmith::policy
