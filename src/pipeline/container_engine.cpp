#include "pipeline/container_engine.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/process.hpp"
#include "testing/hardware.hpp"

namespace wheelsmith::pipeline {
namespace {

fs::path find_engine() {
  const std::string chosen = sys::variable("WHEELSMITH_CONTAINER_ENGINE");
  const Strings names = chosen.empty() ? Strings{"podman", "docker"} : Strings{chosen};
  for (const std::string& name : names) {
    if (const auto found = sys::find_program(name)) return *found;
  }
  fail("--container needs {}, which is not on PATH", join(names, " or "));
}

bool answers_with(const Strings& argv, std::string_view word) {
  return lower(sys::run({.argv = argv}).standard_output).contains(word);
}

/// The groups that may open AMD's devices, by number, since the image may not know their names.
Strings amd_device_groups() {
  Paths devices = sys::list_folder("/dev/dri", "renderD*");
  devices.emplace_back("/dev/kfd");
  Strings options;
  for (const fs::path& device : devices) {
    if (struct stat status = {}; stat(device.c_str(), &status) == 0)
      add_unique(options, fmt("--group-add={}", status.st_gid));
  }
  return options;
}

}  // namespace

// Many systems install podman under the name docker.
ContainerEngine::ContainerEngine()
    : program_(find_engine()),
      is_podman_(answers_with({program_, "--version"}, "podman")),
      is_rootless_docker_(!is_podman_ && answers_with({program_, "info", "--format={{.SecurityOptions}}"},
                                                      "name=rootless")) {}

std::string ContainerEngine::user_option() const {
  // There, the container's root is the user, and the user's own number belongs to nobody.
  if (is_rootless_docker_) return "--user=0:0";
  return is_podman_ && getuid() != 0 ? "--userns=keep-id" : fmt("--user={}:{}", getuid(), getgid());
}

Strings ContainerEngine::gpu_options(gpu::Family family) const {
  const auto is_of_family = [&](const testing::Gpu& gpu) { return gpu.target.family == family; };
  if (std::ranges::none_of(testing::find_gpus(), is_of_family)) return {};
  if (family == gpu::Family::Cuda) return {is_podman_ ? "--device=nvidia.com/gpu=all" : "--gpus=all"};
  Strings options = {"--device=/dev/kfd", "--device=/dev/dri"};
  append(options, is_podman_ && getuid() != 0 ? Strings{"--group-add=keep-groups"} : amd_device_groups());
  return options;
}

Value ContainerEngine::describe_image(const std::string& image, Progress& progress) const {
  const sys::Command inspect = {.argv = {program_, "image", "inspect", image}};
  if (!sys::run(inspect).ok()) {
    progress.say("pulling " + image);
    sys::run_to("pull " + image, {.argv = {program_, "pull", image}});
  }
  const Value found = parse_json(sys::run_to("inspect " + image, inspect), program_.filename());
  if (found.items().empty()) fail("{} does not know the image {}", program_.filename(), image);
  const Value& first = found.items().front();
  return Value::table({{"image", image}, {"id", first.at("Id")}, {"digests", first["RepoDigests"].texts()}});
}

Value own_container() {
  const std::string text = sys::variable(container_variable);
  return text.empty() ? Value() : parse_json(text, container_variable);
}

}  // namespace wheelsmith::pipeline
