#pragma once

#include "compare/source.hpp"
#include "gpu/kernel_index.hpp"

namespace wheelsmith::compare {

/// The kernels of each of a wheel's files that has GPU code, by its path.
using WheelKernels = std::map<std::string, std::shared_ptr<const gpu::KernelIndex>>;

/// The wheels of a release often hold the same libraries. This reads each once.
class KernelReader {
 public:
  explicit KernelReader(const Reader& reader) : reader_(&reader) {}
  /// Each item is a wheel, followed by its shared libraries if it has any. Results are cached by hash until
  /// the next call.
  std::vector<WheelKernels> read(const std::vector<std::vector<const OpenWheel*>>& wheels);

 private:
  const Reader* reader_;
  std::map<std::string, std::shared_ptr<const gpu::KernelIndex>> by_hash_;
};

/// Returns "PATH: REASON" for each part that could not be read.
Strings unread_code(const WheelKernels& wheel);

/// One kernel on one target. A side on which it is absent is empty.
struct KernelChange {
  std::string target;
  std::optional<gpu::KernelCode> older;
  std::optional<gpu::KernelCode> newer;
  std::string library;  ///< The first file in which it differs like this, as `stable_path` gives it.
  /// Whether the new wheel has no code of it for this target, but has some for others.
  bool is_left_to_other_targets = false;

  /// "added", "removed" or "changed".
  std::string_view kind() const;
  std::int64_t growth() const;
  /// Whether it needed no stack or spilled no register before, and does now.
  bool starts_to_spill() const;
  bool operator==(const KernelChange&) const = default;
};

/// By symbol. A kernel whose code and figures are the same is absent, whichever file it is in.
using KernelChanges = std::map<std::string, std::vector<KernelChange>>;
KernelChanges kernel_changes(const WheelKernels& older, const WheelKernels& newer);

/// One kernel's code for one target, with all the files that have it.
struct KernelCopies {
  std::string_view symbol;
  std::string_view target;
  gpu::KernelCode code;
  std::vector<std::string_view> paths;  ///< A file that has it twice is here twice.
};

/// The result points into the argument.
std::vector<KernelCopies> distinct_kernels(const WheelKernels& wheel);

}  // namespace wheelsmith::compare
