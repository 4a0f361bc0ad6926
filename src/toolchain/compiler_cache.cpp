#include "toolchain/compiler_cache.hpp"

#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/temporary_folder.hpp"

namespace wheelsmith::toolchain {
namespace {

/// From here the server gets the user's credentials for its store, which no build step should see.
void start_sccache(const fs::path& program, sys::Environment environment) {
  // Once it had left, a step would start it again, without them.
  environment.try_emplace("SCCACHE_IDLE_TIMEOUT", "21600");
  const sys::Outcome started = sys::run({.argv = {program, "--start-server"}, .environment = environment});
  if (!started.ok() && !started.output.contains("in use"))
    fail("cannot start sccache:\n{}", last_lines(started.output, 5));
}

/// A server for the bucket of --shared-cache, which lasts as long as this process.
class BucketServer {
 public:
  static BucketServer& instance() {
    static BucketServer server;
    return server;
  }
  BucketServer() = default;
  BucketServer(const BucketServer&) = delete;
  BucketServer& operator=(const BucketServer&) = delete;
  ~BucketServer() {
    try {
      if (folder_) sys::run(stop_);
    } catch (const std::exception&) {
      return;  // It leaves by itself when it has been idle for long.
    }
  }

  fs::path socket() {
    const std::scoped_lock lock(mutex_);
    return folder_ ? folder_->path() / "sccache" : "";
  }

  void start(const fs::path& program, std::string_view address) {
    const std::scoped_lock lock(mutex_);
    if (folder_) return;
    auto folder = std::make_unique<sys::TemporaryFolder>();
    sys::Environment variables = sys::host_environment();
    const auto [bucket, prefix] = split_once(split_once(address, "://").second, "/");
    variables["SCCACHE_SERVER_UDS"] = folder->path() / "sccache";
    variables["SCCACHE_BUCKET"] = bucket;
    variables["SCCACHE_S3_KEY_PREFIX"] = prefix;
    // Without keys, its library would ask a cloud's metadata service, which the user has not named.
    variables["AWS_EC2_METADATA_DISABLED"] = "true";
    for (const auto& [name, aws_name] : {std::pair("SCCACHE_ENDPOINT", "AWS_ENDPOINT_URL_S3"),
                                         {"SCCACHE_ENDPOINT", "AWS_ENDPOINT_URL"},
                                         {"SCCACHE_REGION", "AWS_REGION"},
                                         {"SCCACHE_REGION", "AWS_DEFAULT_REGION"}}) {
      if (!sys::variable(aws_name).empty()) variables.try_emplace(name, sys::variable(aws_name));
    }
    variables.try_emplace("SCCACHE_REGION", "us-east-1");
    start_sccache(program, variables);
    stop_ = {.argv = {program, "--stop-server"},
             .environment = variables,
             .time_limit = std::chrono::seconds(30),
             .outlasts_interrupts = true};
    folder_ = std::move(folder);
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<sys::TemporaryFolder> folder_;
  sys::Command stop_;
};

/// Starts sccache's server. Returns why ccache must take its place, or nothing.
std::string try_sccache(const Tool& sccache, gpu::Family family, const std::string& shared) {
  if (family == gpu::Family::Cuda && dotted_numbers(sccache.version) < dotted_numbers("0.16"))
    return "before 0.16, it cannot cache the nvcc commands of torch's extensions";
  if (shared.empty()) {
    start_sccache(sccache.path, sys::host_environment());
    return "";
  }
  if (!shared.starts_with("s3://") || !sys::variable("WHEELSMITH_SHARED_CACHE_READ_ONLY").empty())
    return "it takes only an S3 bucket that may be written as the shared cache";
  try {
    BucketServer::instance().start(sccache.path, shared);
    return "";
  } catch (const Error& error) {
    return join(words(error.what()), " ").substr(0, 300);
  }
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

fs::path own_sccache_socket() { return BucketServer::instance().socket(); }

Tool find_compiler_cache(gpu::Family family, const Provisioner& provisioner) {
  const std::string name = sys::variable("WHEELSMITH_COMPILER_CACHE");
  const std::string shared = sys::variable("WHEELSMITH_SHARED_CACHE");
  Strings passed_over;
  if (name == "sccache") {
    Tool sccache = provisioner.program(name);
    const std::string reason = try_sccache(sccache, family, shared);
    if (reason.empty()) return sccache;
    passed_over.push_back(fmt("{}: {}", sccache.text(), reason));
  } else if (!name.empty() && name != "ccache") {
    fail("WHEELSMITH_COMPILER_CACHE is '{}', not ccache or sccache", name);
  }
  Tool ccache = provisioner.program("ccache");
  if (const std::string reason = ccache_misfit(ccache, family, !shared.empty()); !reason.empty()) {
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
