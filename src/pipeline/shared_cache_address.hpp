#pragma once

#include "shared_cache/shared_cache.hpp"

namespace wheelsmith::pipeline {

/// Returns the folder that an address names, or nothing if it names a server.
fs::path folder_of_shared_cache(const std::string& address);

/// Takes a folder, or an http, https, redis or s3 address. Throws Error if it is none of those. Nothing is
/// made or contacted yet.
std::unique_ptr<shared_cache::SharedCache> open_shared_cache(const std::string& address, bool is_read_only);

}  // namespace wheelsmith::pipeline
