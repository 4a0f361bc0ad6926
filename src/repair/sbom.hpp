#pragma once

#include "base/value.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// In .dist-info, where PEP 770 puts such files.
constexpr std::string_view sbom_file = "sboms/wheelsmith.cdx.json";

/// A CycloneDX list of the bundled libraries, which adds to that of an `earlier` repair, if not null.
/// `sha256_of` gives a member's hash in the finished wheel.
Value make_sbom(const Plan& plan, const Value& earlier,
                const std::function<std::string(const std::string&)>& sha256_of);

}  // namespace wheelsmith::repair
