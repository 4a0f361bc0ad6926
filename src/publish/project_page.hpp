#pragma once

#include "publish/destination.hpp"
#include "sys/http_request.hpp"

namespace wheelsmith::publish {

/// The files on a project's page of a simple index, in HTML (PEP 503) or JSON (PEP 691). Empty for any other
/// page, such as a login form, which must not pass for a project without files. Throws Error for JSON that
/// cannot be read.
std::optional<std::vector<Listed>> files_on_page(const sys::HttpResponse& page, const std::string& page_url);
/// Whether it is recognisably a simple index's list of projects, and lacks that one.
bool is_index_without(const sys::HttpResponse& top, const std::string& project);

}  // namespace wheelsmith::publish
