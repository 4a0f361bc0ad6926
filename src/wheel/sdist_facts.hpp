#pragma once

#include "wheel/facts.hpp"

namespace wheelsmith::wheel {

/// Reads the name, the members and the metadata of a source distribution. A damaged one gives facts that say
/// so.
Facts read_sdist_facts(const fs::path& path);

}  // namespace wheelsmith::wheel
