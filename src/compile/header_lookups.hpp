#pragma once

#include <optional>
#include <string>

#include "sys/path.hpp"

namespace wheelsmith::compile {

/// Spells the paths in the cache from one folder in it, so that they hold in other cells and on other
/// machines.
class RelativePaths {
 public:
  RelativePaths(const fs::path& cache_root, const fs::path& real_folder);
  /// The text may be an option that ends in a path. Any other stays as it is.
  std::string operator()(std::string_view text) const;

 private:
  std::string root_;
  std::string real_root_;
  std::string folder_;
};

/// All that a preprocessor asked of the file system, with the answers. While those are the same, so is its
/// text. A header that would shadow another turns a "missing" into a "found".
class HeaderLookups {
 public:
  explicit HeaderLookups(std::string text) : text_(std::move(text)) {}
  /// Reads what drivers/file_trace wrote in this process's folder. Returns nothing if the trace lacks the
  /// source, or if a file has changed since `start`.
  static std::optional<HeaderLookups> from_trace(std::string_view trace, const fs::path& source,
                                                 const RelativePaths& relative, std::int64_t start);

  const std::string& text() const { return text_; }
  /// Asks again. If all answers are the same, it returns the trace of files that the preprocessor would
  /// leave.
  std::optional<std::string> repeat() const;

 private:
  std::string text_;
};

}  // namespace wheelsmith::compile
