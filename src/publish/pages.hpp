#pragma once

// The pages of a static index. Each folder's index.json (PEP 691) is the record, and its index.html (PEP 503)
// is made from that.

#include <map>

#include "base/value.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::publish {

/// A wheel's entry keeps Upload::gpu_code under this key.
constexpr std::string_view gpu_code_key = "_gpu_code";

/// Null content gives an empty page. Throws Error for one that is damaged, foreign, or from a later release.
Value read_page(const std::optional<std::string>& content, const std::string& address);
/// The entry of a project's page for a wheel.
Value file_entry(const Upload& upload, std::int64_t time);
/// The entries of a project's page for wheels and source distributions.
Value::List distributions_in(const Value& page);
/// What the lists of variants must hold, by their file names. Throws Rejected if two wheels contradict each
/// other.
std::map<std::string, pep::VariantFile> variants_of(const Value::List& distributions);
/// It adds an entry for the list of variants of each version that has some.
Value with_files(Value page, const std::string& project, Value::List files);
/// `key` is "projects" or "_channels".
Value with_names(Value page, std::string_view key, const Strings& more);
Strings names_in(const Value& page, std::string_view key);

std::string html_of(const Value& page);

}  // namespace wheelsmith::publish
