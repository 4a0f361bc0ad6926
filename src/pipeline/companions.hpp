#pragma once

// Wheel variants all go to one channel of an index. Installers need a plain wheel there too, for pip, and the
// shared libraries of both.

#include "pipeline/gate.hpp"

namespace wheelsmith::pipeline {

/// Adds a copy of each file for every further channel that needs it: a source distribution for those of its
/// wheels, a plain wheel for that of its variants, and shared libraries for those of their users. A source
/// distribution whose channel was chosen stays there. Returns notes.
Strings add_companions(GateFacts& facts, bool were_channels_chosen, const policy::Platforms& platforms);

}  // namespace wheelsmith::pipeline
