#pragma once

#include "base/value.hpp"
#include "sys/path.hpp"

// A manifest says how a wheel was made and how it fared. docs/commands.md describes the format.
namespace wheelsmith::store {

fs::path manifest_path(const fs::path& wheel);

/// Null if the wheel has none. Throws Error for one that is damaged, or from a later release.
Value read_manifest(const fs::path& wheel);
void write_manifest(const fs::path& wheel, const Value::Table& fields);

}  // namespace wheelsmith::store
