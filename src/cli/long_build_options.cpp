#include <CLI/CLI.hpp>

#include "cli/long_build_options.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pipeline/shared_cache_address.hpp"
#include "sys/deadline.hpp"

namespace wheelsmith::cli {

std::chrono::seconds parse_deadline(std::string_view text) {
  constexpr std::uint64_t most = 100'000'000;
  const std::string spelt = parse_number(text) ? fmt("{}s", text) : std::string(text);
  std::string_view rest = spelt;
  std::uint64_t seconds = 0;
  for (const auto& [unit, length] : {std::pair("h", 3600U), {"m", 60U}, {"s", 1U}}) {
    const auto [digits, after] = split_once(rest, unit);
    const auto count = parse_number(digits);
    if (!rest.contains(unit) || !count) continue;
    seconds += std::min(*count, most / length) * length;
    rest = after;
  }
  if (!rest.empty() || seconds == 0)
    fail("--deadline {}: give seconds, or a time such as 45m or 5h30m", text);
  return std::chrono::seconds(seconds);
}

void LongBuildOptions::declare(CLI::App& parser) {
  add_text(
      parser, "--shared-cache", "DIR|URL", address_,
      "Share compiled objects with other machines, through a folder or an http, https, redis or s3 address");
  parser.add_flag("--shared-cache-read-only", is_read_only_,
                  "Take objects from the shared cache, and add none");
  add_text(parser, "--deadline", "TIME", deadline_,
           "Stop within this time, such as 5h30m, and exit with 75; the same command goes on from there");
  add_text(parser, "--shard", "K/N", shard_,
           "Compile the Kth of N shares of the files into the shared cache, and deliver nothing");
}

void LongBuildOptions::start(bool passes_on, Progress& progress) {
  using namespace std::chrono_literals;
  if (!deadline_.empty()) {
    const std::chrono::milliseconds time = parse_deadline(deadline_);
    // It takes a moment to stop the compilers and to report.
    const auto margin = std::min(time / 2, std::clamp<std::chrono::milliseconds>(time / 50, 1s, 60s));
    sys::set_deadline(std::chrono::steady_clock::now() + time - margin);
  }
  constexpr const char* address_variable = "WHEELSMITH_SHARED_CACHE";
  constexpr const char* read_only_variable = "WHEELSMITH_SHARED_CACHE_READ_ONLY";
  if (address_.empty()) address_ = trim(sys::variable(address_variable));
  if (const std::string value = lower(sys::variable(read_only_variable));
      !contains(Strings{"", "0", "false"}, value)) {
    if (value != "1" && value != "true")
      fail("{} is '{}', not 1, true, 0 or false", read_only_variable, value);
    is_read_only_ = true;
  }
  if (!shard_.empty()) {
    Shard::parse(shard_);
    if (address_.empty() || is_read_only_)
      fail("--shard compiles into a shared cache, so it needs a --shared-cache that is not read-only");
  }
  if (!address_.empty()) shared_cache_ = pipeline::open_shared_cache(address_, is_read_only_);
  if (is_read_only_ && !folder().empty() && !fs::exists(folder()))
    progress.say(fmt("warning: the read-only shared cache {} does not exist", folder()));
  // The toolchain chooses a compile cache by these. Tests see them too, so the credentials are taken out.
  setenv(address_variable, passes_on || !shared_cache_ ? address_.c_str() : shared_cache_->address().c_str(),
         1);
  setenv(read_only_variable, is_read_only_ ? "1" : "", 1);
}

void LongBuildOptions::apply_to(pipeline::Request& request) const {
  request.shared_cache = shared_cache_.get();
  if (!folder().empty()) request.not_sources.push_back(folder());
  if (shard_.empty()) return;
  request.shard = Shard::parse(shard_);
  request.until = pipeline::Stage::Compile;
}

Strings LongBuildOptions::for_a_job() const {
  Strings options;
  if (!folder().empty()) options.push_back(fmt("--shared-cache={}", folder()));
  if (is_read_only_) options.emplace_back("--shared-cache-read-only");
  if (!shard_.empty()) options.push_back("--shard=" + shard_);
  return options;
}

void LongBuildOptions::finish(Progress& progress) const {
  try {
    // A shard has not used the objects of the others, which must stay all the same.
    if (shared_cache_) shared_cache_->close(shard_.empty());
  } catch (const Error& error) {
    progress.say(fmt("warning: the shared cache cannot be tidied: {}", error.what()));
  }
}

fs::path LongBuildOptions::folder() const { return pipeline::folder_of_shared_cache(address_); }

}  // namespace wheelsmith::cli
