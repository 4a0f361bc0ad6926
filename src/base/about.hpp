#pragma once

namespace wheelsmith {

const char* tool_version();

}  // namespace wheelsmith
