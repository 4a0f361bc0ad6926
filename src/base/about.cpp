#include "base/about.hpp"

namespace wheelsmith {

const char* tool_version() { return WHEELSMITH_VERSION; }

}  // namespace wheelsmith
