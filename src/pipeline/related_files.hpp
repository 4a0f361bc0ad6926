#pragma once

// A build can give wheels of several versions, and of a second project. What happens to one of them in an
// index must reach the others.

#include "publish/destination.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::pipeline {

/// An empty one if the index keeps none. Throws as Manifest::parse does.
store::Manifest published_manifest(const publish::Listed& file, publish::Destination& index);

/// Adds the slimmed wheels and wheel variants among `all` that were made from a wheel with the version of a
/// chosen one.
std::vector<publish::Listed> with_derived_wheels(std::vector<publish::Listed> chosen,
                                                 const std::vector<publish::Listed>& all,
                                                 publish::Destination& index);

/// The files of a release that are in the same channel as a wheel of its shared libraries, and are not
/// yanked. Empty for any other wheel. `dependents` are all the files of the project that was split.
std::vector<publish::Listed> users_of_libraries(const publish::Listed& libraries,
                                                std::vector<publish::Listed> dependents);

}  // namespace wheelsmith::pipeline
