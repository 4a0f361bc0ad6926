#pragma once

#include "base/patchwork.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::publish {

/// The body of an upload by PyPI's protocol. The wheel is not held, but read as the body is.
struct UploadForm {
  explicit UploadForm(const Upload& upload);

  std::string content_type;
  Patchwork body;
};

}  // namespace wheelsmith::publish
