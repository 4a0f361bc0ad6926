#pragma once

#include "pep/headers.hpp"
#include "sys/path.hpp"

namespace wheelsmith::wheel {

/// A wheel's METADATA, without reading the rest of it. Throws an Error that names the file.
pep::Headers read_metadata(const fs::path& wheel);

}  // namespace wheelsmith::wheel
