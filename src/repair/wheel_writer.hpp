#pragma once

#include <mutex>

#include "base/error.hpp"
#include "repair/assembly.hpp"

namespace wheelsmith::repair {

/// Does the work, and names the wheel if that is rejected or memory runs out.
template <class Work>
auto naming(const fs::path& wheel, const Work& work) {
  try {
    return naming_on_exhaustion(wheel, work);
  } catch (const Rejected& error) {
    fail<Rejected>("{}: {}", wheel.filename(), error.what());
  }
}

/// The one way in which a wheel is made from another. For any number of threads.
class WheelWriter {
 public:
  /// A wheel that has been read back and found whole, and that has no name yet.
  struct Written {
    sys::File file;
    wheel::Facts facts;
    Strings notes;
  };

  /// A manifest needs the hashes of whole wheels, which otherwise are not worked out.
  WheelWriter(store::Cache cache, Progress& progress, bool hashes_wheels)
      : cache_(std::move(cache)), progress_(&progress), hashes_wheels_(hashes_wheels) {}

  /// Throws Rejected if the wheel is damaged.
  Original read(const fs::path& wheel, const OutputSettings& settings) const;
  /// Throws Error if the output would replace its input, or another output of this writer.
  void claim(const fs::path& output, const fs::path& input);
  /// See `assemble` for the callback.
  Written write(
      const Original& original, const Plan& plan, const OutputSettings& settings,
      const std::function<void()>& when_done_with_members = [] {}) const;

 private:
  wheel::Facts read_intact(const sys::File& file, const std::string& name,
                           const OutputSettings& settings) const;

  store::Cache cache_;
  Progress* progress_;
  bool hashes_wheels_;
  std::mutex mutex_;
  std::map<fs::path, fs::path> inputs_by_output_;
};

}  // namespace wheelsmith::repair
