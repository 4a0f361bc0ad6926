#pragma once

#include <string>

#include "base/value.hpp"
#include "policy/config.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

/// An EasyBuild easyconfig as it holds on one machine. It is read, not run, so any value may be null:
/// unknown.
class Easyconfig {
 public:
  /// Throws an Error that names the file.
  Easyconfig(const fs::path& file, const fs::path& python, const std::string& machine,
             const policy::Config& config);

  /// With their templates filled in. For a bundle, the extension that it is named after is laid over them.
  const Value& settings() const { return settings_; }
  bool has(std::string_view key) const { return find_by(settings_.fields(), &Field::key, key) != nullptr; }

 private:
  void take_own_extension();
  void learn_templates(const std::string& machine);
  /// Fills in %(name)s and the like. Those that are not known stay.
  std::string filled(std::string text) const;
  Value filled_in(const Value& value) const;

  Value settings_;
  Value templates_;
};

}  // namespace wheelsmith::importers
