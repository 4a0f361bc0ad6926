#pragma once

#include "pep/headers.hpp"
#include "sys/path.hpp"

namespace wheelsmith::wheel {

/// Returns a wheel's METADATA without reading its other members. Throws an Error that names the file.
pep::Headers read_metadata(const fs::path& wheel);

}  // namespace wheelsmith::wheel
