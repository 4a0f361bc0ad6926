#pragma once

#include "cli/command.hpp"
#include "repair/deriver.hpp"
#include "store/manifest.hpp"
#include "wheel/known_members.hpp"

namespace wheelsmith::cli {

/// What `retag`, `slim` and `split` share: their wheels, and how each new one gets its manifest and is
/// reported.
class DerivedWheels {
 public:
  void declare(CLI::App& parser, const std::string& help_for_wheels);

  /// Throws Error for a damaged manifest, which must stop the command before anything is written.
  Paths inputs(const Context& context) const;
  repair::Deriver deriver(const Context& context);
  const std::string& output_folder() const { return output_folder_; }

  /// Reports a refusal and goes on, so that one wheel does not keep back the others.
  void attempt(const Context& context, const std::function<void()>& work);
  int exit_code() const { return any_refused_ ? exit_failed : exit_passed; }

 private:
  Strings wheels_;
  std::string output_folder_ = "wheelhouse";
  wheel::KnownMembers known_{16};
  bool any_refused_ = false;
};

/// The packages that a wheel's local version may name a release of.
Strings packages_built_against(const store::Manifest& manifest, const policy::Policy& policy);

}  // namespace wheelsmith::cli
