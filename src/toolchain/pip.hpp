#pragma once

#include <string>

#include "toolchain/python.hpp"

// Python packages come through pip, so that the user's index and credentials apply.
namespace wheelsmith::toolchain {

struct WheelsWanted {
  Strings requirements;
  /// Where the wheels will run. For this machine, a source distribution is built if there is no wheel.
  policy::LinuxTag platform;
  bool with_dependencies = true;
  std::string extra_index;  ///< Beside those of the user's settings; may be empty.
  /// The caller has these wheels. pip takes them if something requires their projects, and they are not
  /// returned.
  Paths at_hand;
};

/// Returns "NAME @ file://...".
std::string requirement_of_file(const fs::path& wheel);

/// The wheels that meet the requirements. pip chooses them again after a day, unless each is
/// pinned or the run is offline, and at once if a local wheel has changed.
Paths fetch_wheels(const Interpreter& python, const WheelsWanted& wanted, const Provisioner& provisioner);

/// Returns "NAME==VERSION" for each wheel that fetch_wheels would give, and keeps none of them.
Strings resolve_versions(const Interpreter& python, const WheelsWanted& wanted,
                         const Provisioner& provisioner);

/// A virtual environment in the cache that holds the requirements and nothing else. It is shared, so
/// whatever an earlier build did to it is undone.
fs::path isolated_environment(const Interpreter& python, const Strings& requirements,
                              const Provisioner& provisioner);
/// The same for AMD's SDK, which replaces an archive in its environment with the contents on first use, and
/// so cannot share files.
fs::path self_unpacking_environment(const Interpreter& python, const Strings& requirements,
                                    const Provisioner& provisioner);

/// One wheel's files as a prefix, without installing it: what is in NAME.data/data is moved to the top.
fs::path unpacked_wheel(const Interpreter& python, const std::string& requirement,
                        const policy::LinuxTag& platform, const Provisioner& provisioner);
/// The same for one that fetch_wheels gave.
fs::path unpacked_wheel(const fs::path& wheel, const Provisioner& provisioner);

/// `python -m pip ARGUMENTS`, quiet and asking no questions. `start` may be another way to start it.
sys::Command pip_command(const Interpreter& python, const Strings& arguments,
                         const Strings& start = {"-m", "pip"});
/// The same for a command that asks indexes. It looks for AMD's SDK only in the one that is named for that.
sys::Command pip_fetching(const Interpreter& python, const Strings& arguments,
                          const Provisioner& provisioner);
/// The options that make pip choose wheels for that platform.
Strings platform_options(const policy::LinuxTag& platform, const policy::Platforms& platforms);

/// "NAME==VERSION" for each package in a virtual environment.
Strings installed_packages(const fs::path& environment);
/// The version of a package among such packages; empty if it is not there.
std::string version_among(const Strings& packages, const std::string& name);
/// True only if it is plain from their names and versions that the requirement is met.
bool is_met_by(const std::string& requirement, const Strings& packages);

}  // namespace wheelsmith::toolchain
