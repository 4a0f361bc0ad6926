#pragma once

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

/// What the options of cibuildwheel mean in a recipe.
class CibuildwheelOptions {
 public:
  /// All three must outlive this. What has no counterpart is added to `left_out`.
  CibuildwheelOptions(const Value& pyproject, const fs::path& project, Strings& left_out)
      : pyproject_(&pyproject), project_(&project), left_out_(&left_out) {}

  /// An option in one form, whether it was written as a string, a list or a table.
  Value normal_form(const std::string& name, const Value& written);

  /// For one build's options in their normal form: a flat table with keys such as "build.steps".
  Value settings_for(const Value& options, const std::string& machine);

 private:
  void leave_out(const std::string& what, std::string_view reason);
  void add(const std::string& key, const Value::List& items);
  void carry_variables(const std::string& option, const Value& variables, const std::string& table);
  Strings take_installs(const std::string& option, const Strings& commands, const std::string& key);
  void carry_before_build(const Strings& commands);
  void carry_test_command(const Strings& commands);
  bool carry_pytest(const std::string& command, const fs::path& folder);
  void carry_test_requires(Strings arguments);
  void share_variables_with_tests();
  void carry_group(const std::string& name, Strings& seen);
  void carry(const std::string& name, const Value& value, const std::string& machine);

  const Value* pyproject_;
  const fs::path* project_;
  Strings* left_out_;
  Value settings_;
};

}  // namespace wheelsmith::importers
