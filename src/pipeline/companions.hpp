#pragma once

// Wheel variants all go to one channel of an index. Installers need a plain wheel there too, for pip, and the
// shared libraries of both.

#include "pipeline/gate.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::pipeline {

/// Sends plain wheels and shared libraries to the channel of their variants as well.
Verdict add_companions_of_variants(std::vector<publish::Upload>& uploads, publish::Destination& destination,
                                   const policy::Platforms& platforms);

/// A refusal for each channel where a pin on shared libraries would also match other ones: `==1.0`
/// matches 1.0+sm90.
Strings ambiguous_libraries(const std::vector<publish::Upload>& uploads, publish::Destination& destination,
                            const policy::Platforms& platforms);

}  // namespace wheelsmith::pipeline
