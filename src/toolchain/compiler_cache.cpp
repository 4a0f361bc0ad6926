#include "toolchain/compiler_cache.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::toolchain {
namespace {

/// From here the server gets the user's credentials for its store, which no build step should see.
void start_sccache(const fs::path& program) {
  sys::Environment environment = sys::host_environment();
  // Once it had left, a step would start it again, without them.
  environment.try_emplace("SCCACHE_IDLE_TIMEOUT", "21600");
  const sys::Outcome started = sys::run({.argv = {program, "--start-server"}, .environment = environment});
  if (!started.ok() && !started.output.contains("in use"))
    fail("cannot start sccache:\n{}", last_lines(started.output, 5));
}

std::string sccache_misfit(const Tool& sccache, gpu::Family family, bool is_shared) {
  if (family == gpu::Family::Cuda && dotted_numbers(sccache.version) < dotted_numbers("0.16"))
    return "before 0.16, it cannot cache the nvcc commands of torch's extensions";
  return is_shared ? "its keys hold this machine's paths, so it cannot serve --shared-cache" : "";
}

std::string ccache_misfit(const Tool& ccache, gpu::Family family, bool is_shared) {
  if (family == gpu::Family::Cuda && dotted_numbers(ccache.version) < dotted_numbers("4.12.3"))
    return "before 4.12.3, it does not restore nvcc's dependency files";
  if (dotted_numbers(ccache.version) < dotted_numbers("4.4"))
    return "before 4.4, it does not report its hits";
  if (is_shared && !probe({ccache.path, "--version"}).output.contains("crsh-storage"))
    return "it cannot use a storage helper, which a shared cache needs";
  return "";
}

}  // namespace

Tool find_compiler_cache(gpu::Family family, const Provisioner& provisioner) {
  const std::string name = sys::variable("WHEELSMITH_COMPILER_CACHE");
  const bool is_shared = !sys::variable("WHEELSMITH_SHARED_CACHE").empty();
  Strings passed_over;
  if (name == "sccache") {
    Tool sccache = provisioner.program(name);
    const std::string reason = sccache_misfit(sccache, family, is_shared);
    if (reason.empty()) {
      start_sccache(sccache.path);
      return sccache;
    }
    passed_over.push_back(fmt("{}: {}", sccache.text(), reason));
  } else if (!name.empty() && name != "ccache") {
    fail("WHEELSMITH_COMPILER_CACHE is '{}', not ccache or sccache", name);
  }
  Tool ccache = provisioner.program("ccache");
  if (const std::string reason = ccache_misfit(ccache, family, is_shared); !reason.empty()) {
    passed_over.push_back(fmt("{}: {}", ccache.text(), reason));
    const fs::path prefix = provisioner.conda({"ccache>=4.13"});
    ccache = {.name = "ccache",
              .version = conda_version(prefix, "ccache"),
              .origin = "conda-forge",
              .path = prefix / "bin/ccache"};
  }
  ccache.passed_over = passed_over;
  return ccache;
}

}  // namespace wheelsmith::toolchain
