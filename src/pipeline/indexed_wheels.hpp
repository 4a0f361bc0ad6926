#pragma once

// The wheels in an index, as sources for a comparison. None is downloaded before it is opened.

#include <set>

#include "compare/source.hpp"
#include "publish/simple_index.hpp"
#include "store/cache.hpp"

namespace wheelsmith::pipeline {

/// Lists a project's files in the channels that the index names, in the `expected` ones, and at its top.
std::vector<publish::Listed> list_in_channels(const publish::SimpleIndexReader& reader,
                                              const std::string& index, const std::string& project,
                                              const std::set<std::string>& expected = {});

/// Throws Error for a file that is no wheel.
compare::Source source_for(const publish::Listed& file,
                           std::function<sys::File(const publish::Listed&)> download);

/// Whether an argument is an address, or a folder that holds an index and no wheels.
bool is_index(const std::string& argument);

/// A static index in a folder or a bucket, a simple index on a server, or a folder with one folder for each
/// project.
class WheelIndex {
 public:
  WheelIndex(const std::string& address, const store::Cache& cache, Progress& progress);

  /// Returns the wheels of NAME==VERSION in all channels. Throws Error if there are none.
  compare::Sources release(const std::string& requirement) const;
  /// Returns the wheels that the new ones may follow: those of their projects that are not yanked, without a
  /// release that already has one of these very files. Throws Error if there are none.
  compare::Sources before(const compare::Sources& newer) const;

 private:
  compare::Sources sources_of(const std::vector<publish::Listed>& files) const;

  std::string name_;
  std::function<std::vector<publish::Listed>(const std::string& project)> list_;
  std::function<sys::File(const publish::Listed&)> download_;
};

}  // namespace wheelsmith::pipeline
