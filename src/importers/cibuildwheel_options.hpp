#pragma once

#include <optional>

#include "importers/project_tree.hpp"

namespace wheelsmith::importers {

struct CibuildwheelProject {
  const ProjectTree& project;
  /// False for a source distribution, whose files a smoke check cannot name.
  bool is_beside_recipe = true;
  bool is_for_gpus = false;
};

/// What the options of cibuildwheel mean in a recipe.
class CibuildwheelOptions {
 public:
  /// Both must outlive this. What has no counterpart is added to `left_out`.
  CibuildwheelOptions(const CibuildwheelProject& about, Strings& left_out)
      : about_(&about), left_out_(&left_out) {}

  /// An option in one form, whether it was written as a string, a list or a table.
  Value normal_form(const std::string& name, const Value& written);

  /// For one build's options in their normal form: a flat table with keys such as "build.steps".
  Value settings_for(const Value& options, const std::string& machine);

 private:
  void leave_out(const std::string& what, std::string_view reason);
  void add(const std::string& key, const Value::List& items);
  bool is_overruled(const std::string& what, std::string_view name);
  std::optional<Value> without_overruled(const std::string& what, std::string_view name,
                                         const Value& setting);
  void carry_variables(const std::string& option, const Value& variables, const std::string& table);
  Strings take_installs(const std::string& option, const Strings& commands, const std::string& key);
  void carry_before_build(const Strings& commands);
  std::string why_no_smoke_check(const std::string& script) const;
  void carry_test_command(const Strings& commands);
  bool carry_pytest(const std::string& command, const fs::path& folder);
  void carry_test_requires(Strings arguments);
  void share_variables_with_tests();
  void carry_group(const std::string& name, Strings& seen);
  void carry_platform(const std::string& option, const std::string& image);
  void carry_passed_variables(const Value& value);
  void carry_config_settings(const Value& value);
  void carry(const std::string& name, const Value& value, const std::string& machine);

  const CibuildwheelProject* about_;
  Strings* left_out_;
  Value settings_;
  bool lacks_preparation_ = false;  ///< Whether a command of before-test was left out.
};

}  // namespace wheelsmith::importers
