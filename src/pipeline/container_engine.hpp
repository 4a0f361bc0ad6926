#pragma once

#include "base/progress.hpp"
#include "base/value.hpp"
#include "gpu/target.hpp"
#include "sys/path.hpp"

namespace wheelsmith::pipeline {

/// podman or docker, and the ways in which they differ.
class ContainerEngine {
 public:
  /// Throws Error if there is none.
  ContainerEngine();

  const fs::path& program() const { return program_; }
  /// Makes what the container writes the user's own.
  std::string user_option() const;
  /// Hands over this machine's GPUs of that family; empty if it has none.
  Strings gpu_options(gpu::Family family) const;
  /// For a manifest: `image` as given, its `id`, and the `digests` under which registries have it. Pulls an
  /// image that is missing, and throws Error if that fails.
  Value describe_image(const std::string& image, Progress& progress) const;

 private:
  fs::path program_;
  bool is_podman_;
  bool is_rootless_docker_;
};

/// What `describe_image` said of the image that this process runs in; null outside a container.
Value own_container();
/// The variable through which it learns that.
constexpr const char* container_variable = "WHEELSMITH_IN_CONTAINER";

}  // namespace wheelsmith::pipeline
