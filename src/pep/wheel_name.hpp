#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pep/local_version.hpp"
#include "pep/python.hpp"
#include "pep/version.hpp"

namespace wheelsmith::pep {

/// The parts of a wheel's file name. A source distribution's has no tags.
struct WheelName {
  std::string distribution;  ///< As spelt in the name, like `version_text`.
  std::string version_text;
  Version version;
  std::string build;
  Strings interpreters;
  Strings abis;
  Strings platforms;
  std::string label;  ///< Of a wheel variant (PEP 825); empty for a plain wheel.

  /// Throws an Error that says which part is wrong.
  static WheelName parse(std::string_view file_name);
  static std::optional<WheelName> try_parse(std::string_view file_name);

  /// These two also take "NAME-VERSION.tar.gz".
  static WheelName parse_distribution(std::string_view file_name);
  static std::optional<WheelName> try_parse_distribution(std::string_view file_name);

  bool is_sdist() const { return platforms.empty(); }
  std::string file_name() const;
  /// The canonical name.
  std::string project() const;
  LocalVersion local() const { return LocalVersion(version); }
  bool is_variant() const { return !label.empty(); }
  /// "1.0+cu130", or "1.0 cu130_sm90" for a wheel variant. Installers choose among such builds by more than
  /// tags.
  std::string version_and_label() const;
  /// The name that `split` gives the project of its shared libraries.
  std::string libraries_project() const { return libraries_project_of(project()); }
  static std::string libraries_project_of(const std::string& project);
  /// "frame" for "frame-libs"; empty for a name without that ending.
  static std::string project_split_into(const std::string& project);
  /// Whether the name is of the form that `split` gives a wheel of shared libraries.
  bool is_of_shared_libraries() const;
  /// Tells that much without parsing, for a folder of many wheels.
  static bool may_be_of_shared_libraries(std::string_view file_name) { return file_name.contains("_libs-"); }
  /// Every combination, as in WHEEL: "cp312-cp312-manylinux_2_28_x86_64".
  Strings tags() const;
  /// Whether an installer running on this Python would take the wheel, its platform aside.
  bool serves(Python python) const;
  /// Whether a platform tag names this CPU architecture, such as "x86_64", or any.
  bool is_for_machine(const std::string& machine) const;
  /// All that it serves, from 3.0 to far in the future.
  std::vector<Python> pythons() const;
  /// The oldest CPython of an abi3 wheel; empty for other wheels.
  std::optional<Python> stable_abi_floor() const;
};

/// By its suffix alone.
constexpr bool is_sdist_file(std::string_view file_name) { return file_name.ends_with(".tar.gz"); }
constexpr bool is_distribution_file(std::string_view file_name) {
  return file_name.ends_with(".whl") || is_sdist_file(file_name);
}

/// Whether PEP 825 allows it as a label, a feature or a value.
bool is_variant_word(std::string_view word);

}  // namespace wheelsmith::pep
