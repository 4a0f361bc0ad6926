#pragma once

#include "testing/clean_room.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// This starts the message of a check that passes in a fresh process, and fails in such a one.
constexpr std::string_view after_system_libstdcxx = "in a process that has used the system's libstdc++";

/// The top-level modules and the outermost packages, then every extension module.
Strings importable_modules(const wheel::Facts& facts);

/// The same, with the frameworks that the wheel requires ahead of the extension modules.
Strings modules_to_import(const Candidate& wheel);

/// Imports modules, opens the libraries that the wheel's Python code would open later, and looks at what that
/// loaded. Its calls throw Rejected if the wheel fails.
class ImportCheck {
 public:
  /// What is left out, and why, goes into `notes`.
  ImportCheck(const CleanRoom& room, Strings modules, Strings& notes)
      : room_(&room), notes_(&notes), items_(std::move(modules)) {}

  /// Binaries are loaded a second time, in a process that has used the system's libstdc++.
  Case run();
  /// Loads the same again, with the system libraries of the oldest Linux that the wheel promises to run on.
  Case run_on_oldest_system() const;
  /// After `run`, it lacks those that the package would not choose on this machine.
  Strings modules() const;

 private:
  struct Attempt;

  Attempt attempt(sys::Command python, const fs::path& site_packages, bool uses_libstdcxx_first) const;
  /// Tries until all items load, leaving out those that have an excuse.
  Attempt load();
  bool work_around(const Attempt& failed);
  bool work_around_module(const Attempt& failed);
  bool work_around_library(const Attempt& failed);
  bool load_first(const fs::path& library, const std::string& item);
  bool leave_out(const std::string& item, std::string_view reason);
  void add_libraries(Attempt& last);
  std::string shown(const std::string& item) const;

  const CleanRoom* room_;
  Strings* notes_;
  Strings items_;         ///< The names of modules, and then the absolute paths of libraries.
  Strings loaded_first_;  ///< The items that are there only for the sake of a later one.
  bool uses_driver_stub_ = false;
};

}  // namespace wheelsmith::testing
