#pragma once

#include <optional>

#include "store/cache.hpp"
#include "store/test_history.hpp"

namespace wheelsmith::store {

/// What the cache remembers of the bytes that a recipe built: their test runs, and where their copies went.
/// Through it, a failure of one copy reaches the others. It is locked for as long as this lives.
class WheelLedger {
 public:
  explicit WheelLedger(fs::path file);

  /// The file of the ledger that knows a copy, by the copy's path or its address in an index.
  static std::optional<fs::path> find(const std::string& place, const std::string& sha256,
                                      const Cache& cache);
  /// Makes `find` lead here.
  void link(const std::string& place, const std::string& sha256, const Cache& cache) const;

  const TestHistory& tests() const { return tests_; }
  bool has_copy(const fs::path& wheel) const;

  void add_copy(const fs::path& wheel, const std::string& sha256, const Cache& cache);
  /// A failure also goes into the manifest of each copy. A pass is kept only to clear a failure.
  void record(const TestRun& run);
  void dismiss(const std::string& sha256, const std::string& python, const std::string& reason);

 private:
  void save() const;

  fs::path file_;
  sys::TransientLock lock_;
  TestHistory tests_;
  Strings copies_;
};

/// The name by which `WheelLedger::find` knows a wheel on the disk.
std::string place_of(const fs::path& wheel);

}  // namespace wheelsmith::store
