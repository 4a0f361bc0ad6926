#pragma once

#include <string>

#include "base/progress.hpp"
#include "sys/file.hpp"

namespace wheelsmith::sys {

/// Fetches an http, https or file URL into `into`, going on from the bytes that it already holds.
/// Tries again after passing failures. Throws Error when it gives up, leaving what has arrived.
void download(const std::string& url, File& into, Progress& progress);

}  // namespace wheelsmith::sys
