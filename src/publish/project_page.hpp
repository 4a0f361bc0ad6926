#pragma once

#include "publish/destination.hpp"
#include "sys/http_request.hpp"

namespace wheelsmith::publish {

/// The files on a project's page of a simple index, in HTML (PEP 503) or JSON (PEP 691). Throws Error for any
/// other page.
std::vector<Listed> files_on_page(const sys::HttpResponse& page, const std::string& page_url);

}  // namespace wheelsmith::publish
