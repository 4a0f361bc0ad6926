#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pep/python.hpp"
#include "policy/config.hpp"

namespace wheelsmith::recipe {

struct Variant;

/// What configs/frameworks says of a package that extensions are compiled against.
class Framework {
 public:
  /// For a package without a file there, nothing is known and everything is possible.
  static Framework load(const std::string& package, const policy::Config& config);
  static std::vector<Framework> all(const policy::Config& config);

  const std::string& package() const { return package_; }
  /// What to import before an extension module; may be empty.
  std::string module() const { return document_["module"].text(); }
  std::string default_family() const { return document_["default_family"].text(); }
  bool allows_cross_builds() const { return document_["cross_builds"].flag(true); }
  /// A Python expression for the toolkit that the installed package was built for; empty if there is none.
  std::string toolkit_expression(const Variant& variant) const;
  /// The variant's index, relative to the framework's base address. Empty if that depends on a toolkit
  /// version that the variant leaves open.
  std::string index_path(const Variant& variant) const;
  /// Settings for every recipe that is built against it.
  const Value& recipe_layer() const { return document_["recipe"]; }
  /// Texts by which a project's files show that they use it: "signs", "stable_abi_signs" or
  /// "unstable_abi_signs".
  Strings signs(std::string_view kind) const { return document_[kind].texts(); }
  /// Whether a patch release may add to its stable ABI, so that a wheel's floor has to name one.
  bool abi_grows_in_patches() const { return document_["abi_grows_in_patches"].flag(); }
  /// The listed releases, oldest first.
  Strings releases() const { return mapped(document_["releases"].fields(), &Field::key); }

  bool is_fully_known(const std::string& release) const {
    return !document_["releases"][release]["partial"].flag();
  }

  /// Why that release cannot serve the variant and Python; empty if it can, or if that is not known.
  std::string lack(const std::string& version, const Variant& variant,
                   std::optional<pep::Python> python) const;

 private:
  std::string package_;
  Value document_;
};

}  // namespace wheelsmith::recipe
