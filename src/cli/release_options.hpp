#pragma once

#include <map>

#include "cli/command.hpp"
#include "pipeline/lockfile.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::cli {

/// What `publish` and `promote` share: the gate's options, the destination, and the report.
class ReleaseOptions {
 public:
  void declare(CLI::App& parser);
  /// Before any long work, so that a bad address is told at once.
  std::unique_ptr<publish::Destination> open(const Context& context) const;
  /// `channels` is in step with the wheels, or empty. Prints the report, and returns the exit code.
  int release(const Paths& wheels, const Strings& channels, publish::Destination& destination,
              const Context& context) const;

  /// Makes the recipe's "newest N" mean what it meant when the lock was written.
  void hold_to(const pipeline::Lock& lock) { recipe_.selection.newest = lock.newest(); }

  /// Returns the name, and if it is that of the recipe's project, those that its variants have instead.
  Strings projects_meant_by(const std::string& name, const Context& context) const;

  bool dry_run = false;

 private:
  RecipeOptions recipe_;
  std::string destination_;
  std::string pypirc_;
  std::string check_url_;
  std::string public_url_;
  std::string files_to_;
  std::optional<std::string> channel_;
  AuditOptions audit_;
  std::map<std::string, bool> allowed_;  ///< By the option's name.
  std::string format_ = "text";
};

}  // namespace wheelsmith::cli
