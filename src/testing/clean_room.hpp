#pragma once

#include <map>
#include <set>

#include "sys/process.hpp"
#include "testing/candidate.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/old_system.hpp"
#include "toolchain/python.hpp"

namespace wheelsmith::testing {

/// A fresh virtual environment, and a way to run things in it with nothing of the user's that could supply a
/// library or a module. For another machine, it runs under emulation.
class CleanRoom {
 public:
  CleanRoom(const Candidate& wheel, sys::File& log);

  /// Asks the drivers which GPUs a process in this room can use. If one refuses, a note says why.
  std::vector<Gpu> find_gpus(Strings& notes) const;
  /// Puts the toolkit's stub in the place of NVIDIA's driver.
  void use_driver_stub() const;

  /// The wheel, with its dependencies, `import_requires` and no more. Throws Rejected if pip refuses.
  void install_wheel();
  void install(Strings requirements);
  /// Takes the store's files out of an environment that is about to be deleted.
  void return_lent_files();
  /// What those extras of the wheel require. Throws Error for one that it does not have.
  Strings requirements_of_extras(const Strings& extras) const;
  /// The installed version of each package that the wheel may have been compiled against.
  std::map<std::string, std::string> frameworks() const;

  sys::Command command(Strings argv) const;
  sys::Command python(const Strings& arguments) const;

  const Candidate& wheel() const { return *wheel_; }
  const fs::path& folder() const { return wheel_->request.folder; }
  fs::path environment() const { return folder() / "venv"; }
  fs::path site_packages() const { return installer().site_packages(); }
  /// The Python that the environment was made from.
  const toolchain::Tool& base() const { return foreign_ ? foreign_->tool : host_.tool; }
  fs::path headers() const;
  /// Null if the wheel runs natively.
  const toolchain::Tool* emulator() const { return emulator_ ? &*emulator_ : nullptr; }
  const Paths& installed() const { return installed_; }
  /// It has the driver's libraries if the system's loader would not find them, and otherwise does not exist.
  fs::path driver_folder() const { return folder() / "driver"; }

 private:
  void link_driver() const;
  Paths fetch(const Strings& requirements) const;
  /// For the wheels under test, which the installer of their users has to accept.
  void install_with_pip(const Paths& wheels);
  void install_from_store(Paths wheels);
  toolchain::Installer installer() const;
  policy::LinuxTag platform() const;

  const Candidate* wheel_;
  sys::File* log_;
  toolchain::Interpreter host_;
  std::optional<toolchain::ForeignPython> foreign_;
  std::optional<toolchain::Tool> emulator_;
  toolchain::OldSystem foreign_system_;
  Strings launcher_;  ///< What goes before a program of the wheel's machine.
  Strings dependencies_;
  Paths given_;  ///< The wheels of --with that fit.
  Paths installed_;
  Paths from_store_;
};

}  // namespace wheelsmith::testing
