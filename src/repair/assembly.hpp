#pragma once

#include "base/progress.hpp"
#include "repair/bundling.hpp"
#include "repair/packer.hpp"

namespace wheelsmith::repair {

/// Writes the repaired wheel, to be called `name`, into `out`. Members that do not change are copied
/// still compressed; WHEEL and RECORD are written afresh.
void assemble(const sys::File& input, const wheel::Facts& facts, const Bundling& bundling,
              const pep::WheelName& name, const Request& request, Packer& packer, Progress& progress,
              sys::File& out);

}  // namespace wheelsmith::repair
