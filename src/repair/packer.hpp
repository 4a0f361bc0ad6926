#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/lists.hpp"
#include "base/meter.hpp"
#include "base/patchwork.hpp"
#include "store/packed_cache.hpp"

// New data is deflated in chunks of a fixed size, so the bytes do not depend on the number of threads. They
// may depend on the CPU, because ISA-L and zlib-ng choose their code by it.
namespace wheelsmith::repair {

/// Compresses new and edited members into files, from which the zip writer copies them. For any number of
/// threads.
class Packer {
 public:
  Packer(const store::Cache& cache, fs::path scratch_folder, int level, Meter& meter);

  /// Content up to this size is not worth more than one thread.
  static constexpr std::uint64_t largest_small = 4 * mebibyte;

  store::Packed pack(const ByteSource& content, unsigned jobs) { return pack(content, jobs, level_); }
  store::Packed pack(const ByteSource& content, unsigned jobs, int level);

  /// A file that `identity` determines wholly, such as a vendor library that every Python's wheel bundles.
  struct Reusable {
    const ByteSource& content;
    std::function<Strings()> identity;
    /// Runs when the content has just been packed, before `identity` is asked for and anything is kept.
    std::function<void(const sys::ContentSums&)> when_packed;
  };

  store::Packed pack_once(const Reusable& reusable, unsigned jobs);

  /// See sys::splice.
  store::Packed splice(const ByteSource& deflated, std::uint64_t original_size, const Patchwork& edited);

 private:
  using Producer = std::function<sys::ContentSums(const sys::DeflateSink&)>;

  store::Packed keep(std::uint64_t size, const Producer& produce);
  sys::DeflateSink metered(std::function<void(std::string_view)> write);

  store::PackedCache cache_;
  fs::path scratch_folder_;
  int level_;
  Meter* meter_;
  std::mutex mutex_;
  std::shared_ptr<sys::File> for_small_;
};

}  // namespace wheelsmith::repair
