#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// What a file takes when it is no hit. It is all zero if that is not known.
struct CompileCost {
  double seconds = 0;
  std::uint64_t peak_memory = 0;
};

/// One call that a build made of a compiler or a linker, with all that the program started in turn.
struct CompilerCall {
  enum class Kind : std::uint8_t { Query, Preprocess, Compile, Link };
  enum class CacheResult : std::uint8_t { NotAsked, Hit, Miss, Uncacheable };

  struct Output {
    std::string path;
    std::string code_hash;  ///< Only compiled code has one; see code_hash.hpp.
  };
  struct Object {
    std::string path;
    std::string member;  ///< Its name, if the file is a static library.
    std::uint64_t code_size = 0;
    std::string code_hash;
  };

  std::string id;  ///< The ids of a record sort in the order in which the calls started.
  Kind kind = Kind::Query;
  std::string folder;
  /// The program and its options, with the cell's CPU and GPU targets in place of the project's.
  Strings command;
  Strings sources;
  std::vector<Object> objects;  ///< Those in the cell's folder that it read.
  std::vector<Output> outputs;  ///< A static library is there once for each of its objects.

  Strings targets;  ///< Such as "sm_90", "compute_90" or "gfx950".
  Strings dropped_targets;
  bool asked_for_native_cpu = false;
  bool has_device_debug_code = false;
  /// It is false for a compiler whose files cannot be traced, such as one that is linked statically.
  bool was_traced = true;

  std::int64_t start = 0;  ///< In nanoseconds since 1970.
  double waited = 0;       ///< The seconds from `start` until its compiler could run.
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_memory = 0;  ///< The resident bytes of its processes together.
  std::uint64_t output_size = 0;
  std::string unit;  ///< See call_outline.hpp.
  CompileCost cost;
  bool ran_again_alone = false;
  int exit_code = 0;
  CacheResult cache_result = CacheResult::NotAsked;
  std::string why_uncacheable;  ///< ccache's name for the reason.

  /// "cc" or "nvcc", say.
  std::string compiler() const { return fs::path(command.at(0)).filename(); }
  bool is_of_an_assembler() const;
  /// The present, as `start` counts it.
  static std::int64_t now();
};

using CompilerCalls = std::vector<CompilerCall>;

/// The files that one call opened, by absolute path.
struct FilesSeen {
  std::vector<std::string_view> read;
  /// It looked for these outside the cache, in vain. One that appears would be read in place of another.
  std::vector<std::string_view> missing;
};

/// What the recorder must know of the cell.
struct RecorderSettings {
  std::string machine;
  Strings targets;
  bool cuts_targets = true;
  std::string cpu_level;  ///< It takes the place of "native" in -march.
  std::string config_folder;
  std::string cache_root;
};

/// The folder in which all calls that were made in one tree are written down. Any number of processes may add
/// to it at once, and a call appears whole when it has ended.
class CompilerRecord {
 public:
  explicit CompilerRecord(fs::path folder) : folder_(std::move(folder)) {}
  const fs::path& folder() const { return folder_; }

  RecorderSettings settings() const;
  void save(const RecorderSettings& settings) const;

  void add(const CompilerCall& call, const FilesSeen& files) const;
  /// These throw Error if the record is damaged.
  Strings ids() const;
  CompilerCall call(const std::string& id) const;
  CompilerCalls calls() const;
  /// A large build reads millions of files in all, so they are kept compressed, and apart from their call.
  void for_each_file(const CompilerCall& call,
                     const std::function<void(std::string_view path, bool was_found)>& visit) const;

 private:
  fs::path file_of(const std::string& id, std::string_view suffix) const;

  fs::path folder_;
};

/// What the compile cache did for one run of a build.
struct CacheUse {
  std::int64_t hits = 0;
  std::int64_t misses = 0;
  /// The compiles that it could not store, by ccache's name for the reason.
  std::map<std::string, std::int64_t> uncached;

  std::int64_t uncached_total() const;
  /// Counts the calls that started at `since` or later.
  static CacheUse of(std::span<const CompilerCall> calls, std::int64_t since);
};

}  // namespace wheelsmith::compile
