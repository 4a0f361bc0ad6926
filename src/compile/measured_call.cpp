#include "compile/measured_call.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/direct_mode.hpp"
#include "compile/file_costs.hpp"
#include "compile/memory_gate.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/process.hpp"

namespace wheelsmith::compile {
namespace {

/// The exit code of before_the_compiler.sh when the direct mode has not found the object.
constexpr int not_in_the_cache = 76;

/// A file that lasts as long as one call.
class CallFile {
 public:
  explicit CallFile(fs::path path) : path_(std::move(path)) { clear(); }
  CallFile(const CallFile&) = delete;
  CallFile& operator=(const CallFile&) = delete;
  ~CallFile() { unlink(path_.c_str()); }
  const fs::path& path() const { return path_; }
  void clear() const { sys::File::open_to_append(path_).clear(); }

 private:
  fs::path path_;
};

/// Holds back this process's error stream, and its children's, in a file.
class HeldErrors {
 public:
  explicit HeldErrors(const fs::path& path)
      : file_(path), original_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
    const sys::Descriptor held(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    dup2(held.number(), STDERR_FILENO);
  }
  HeldErrors(const HeldErrors&) = delete;
  HeldErrors& operator=(const HeldErrors&) = delete;
  ~HeldErrors() { dup2(original_.number(), STDERR_FILENO); }

  std::string text() const { return sys::read_file(file_.path()); }
  void pass_on(std::string_view text) const {
    for (ssize_t count = 1; !text.empty() && count > 0;) {
      count = write(original_.number(), text.data(), text.size());
      text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
  }

 private:
  CallFile file_;
  sys::Descriptor original_;
};

/// Empties nvcc's --threads, and returns its value, or `otherwise`.
std::uint64_t take_thread_count(Strings& options, std::uint64_t otherwise) {
  for (size_t i = 0; i < options.size(); ++i) {
    std::string& word = options[i];
    const bool is_handed_on =
        i > 0 && (options[i - 1].starts_with("-X") || options[i - 1].ends_with("-options"));
    if (is_handed_on || !matches_any({"-t", "--threads", "-t[0-9]*", "-t=*", "--threads=*"}, word)) continue;
    std::string& value =
        (word == "-t" || word == "--threads") && i + 1 < options.size() ? options[i + 1] : word;
    const auto count = parse_number(value.substr(value.find_last_not_of("0123456789") + 1));
    if (!count) continue;
    otherwise = *count == 0 ? sys::usable_cores() : *count;
    word = value = "";
  }
  return otherwise;
}

/// Kernels are given their Python's folders of headers, though they seldom read any. Through links in the
/// cell, their commands are the same for every Python.
void name_python_headers_alike(Strings& options, const fs::path& cell) {
  const std::string environment = sys::variable("VIRTUAL_ENV") + "/include";
  for (size_t i = 0; i < options.size(); ++i) {
    const size_t start = options[i].find('/');
    const std::string option = start == 0 && i > 0 ? options[i - 1] : options[i].substr(0, start);
    if (start == std::string::npos || !contains(words("-I -isystem -isystem="), option)) continue;
    const std::string folder = options[i].substr(start);
    const bool is_pythons =
        folder_of(folder).ends_with("/include") && base_name(folder).starts_with("python3.");
    if (!is_pythons && folder != environment) continue;
    const fs::path link = cell / "tmp" / (is_pythons ? "python-headers" : "environment-headers");
    std::error_code is_there;
    fs::create_symlink(folder, link, is_there);
    if (fs::read_symlink(link, is_there) == folder) options[i].replace(start, folder.size(), link.native());
  }
}

class MeasuredCall {
 public:
  MeasuredCall(CompilerCommand command, const CallOutline& outline, const RunSettings& run,
               const CompilerRecord& record, CompilerCall& call)
      : command_(std::move(command)),
        outline_(&outline),
        run_(&run),
        call_(&call),
        folder_(record.folder()),
        trace_(folder_ / (call.id + ".trace")),
        cache_log_(folder_ / (call.id + ".ccache")) {}

  CallEvidence run(const RecorderSettings& settings) {
    sys::Environment& environment = command_.environment;
    const bool is_cached = !outline_->source.empty() && run_->uses_ccache;
    const Strings options = is_cached ? spell_for_the_cache() : Strings();
    environment["CCACHE_STATSLOG"] = cache_log_.path();
    environment["WHEELSMITH_TRACE"] = trace_.path();
    environment["WHEELSMITH_TRACE_CACHE"] = settings.cache_root + "/";
    // The library goes by its bare name, since LD_PRELOAD cannot hold a path with a space.
    append_item(environment["LD_PRELOAD"], ':', trace_library);
    append_item(environment["LD_LIBRARY_PATH"], ':', folder_.native());

    std::string trace;
    // That option would write the salt into the object's key.
    if (is_cached && !run_->notes_folder.empty() && !contains(options, "-frecord-gcc-switches")) {
      trace = run_in_direct_mode(DirectMode(command_, options, settings, *run_));
    } else if (outline_->unit.empty()) {
      run_once(environment);
    } else {
      run_within_memory();
    }
    return {.trace = trace + sys::read_file(trace_.path()), .cache_log = sys::read_file(cache_log_.path())};
  }

 private:
  /// Takes out what differs between cells and machines, but cannot change the object. Returns all options.
  Strings spell_for_the_cache() {
    const bool is_for_gpu =
        !call_->targets.empty() || matches_any({"*.cu", "*.hip"}, outline_->source.native());
    Strings options;
    edit_options(command_, folder_ / "options", [&](Strings& part, bool is_for_driver) {
      if (is_for_driver && call_->compiler() == "nvcc") threads_ = take_thread_count(part, threads_);
      if (is_for_driver && is_for_gpu) name_python_headers_alike(part, folder_.parent_path());
      append(options, part);
    });
    return options;
  }

  void run_once(const sys::Environment& environment) {
    trace_.clear();
    cache_log_.clear();
    const sys::ResourceUsage usage = sys::run_measured(command_.argv, environment);
    call_->exit_code = usage.exit_code;
    call_->seconds = usage.seconds;
    call_->cpu_seconds += usage.cpu_seconds;
    call_->peak_memory = std::max(call_->peak_memory, usage.peak_memory);
  }

  /// Returns the files that a hit did not have to open, as a trace.
  std::string run_in_direct_mode(DirectMode direct) {
    const auto trace = direct.find([&](const std::string& salt) {
      sys::Environment environment = command_.environment;
      environment.insert({{"WHEELSMITH_SALT", salt}, {"WHEELSMITH_ONLY_LOOKS", "1"}});
      run_once(environment);
      return call_->exit_code != not_in_the_cache;
    });
    call_->cost = direct.cost();
    if (trace) return *trace;

    std::random_device random;
    const std::string salt = fmt("{:08x}{:08x}{:08x}", random(), random(), random());
    const CallFile lookups(folder_ / (call_->id + ".lookups"));
    command_.environment.insert({{"WHEELSMITH_SALT", salt}, {"WHEELSMITH_LOOKUPS_FILE", lookups.path()}});
    run_within_memory();
    const std::string log = sys::read_file(cache_log_.path());
    if (call_->exit_code == 0 && sys::is_file(lookups.path()) &&
        (log.contains("\ncache_miss") || log.contains("\npreprocessed_cache_hit")))
      direct.remember(salt, sys::read_file(lookups.path()), outline_->source, *call_);
    return "";
  }

  /// Returns false if it was killed for memory. Its errors are then dropped, unless this `is_last` try.
  bool run_with_pass(std::uint64_t expected, std::uint64_t threads, bool is_last) {
    if (threads > 1) command_.environment["WHEELSMITH_NVCC_THREADS"] = std::to_string(threads);
    if (threads == 1) command_.environment.erase("WHEELSMITH_NVCC_THREADS");
    const MemoryPass pass(*run_, expected, threads > 1);
    call_->waited = static_cast<double>(CompilerCall::now() - call_->start) / 1e9;
    // Cargo reads rustc's messages while it runs.
    std::optional<HeldErrors> errors;
    if (!is_last && call_->compiler() != "rustc") errors.emplace(folder_ / (call_->id + ".errors"));
    run_once(command_.environment);
    call_->peak_memory = std::max(call_->peak_memory, pass.peak());
    const std::string text = errors ? errors->text() : "";
    const bool was_killed =
        call_->exit_code != 0 &&
        (pass.was_stopped() || call_->exit_code == 128 + SIGKILL || cause_in_log(text) == Cause::OutOfMemory);
    if (errors)
      errors->pass_on(was_killed
                          ? fmt("wheelsmith: memory ran short, so {} is run again, alone\n", outline_->unit)
                          : text);
    return !was_killed;
  }

  void run_within_memory() {
    const std::string costs = sys::read_file(run_->costs_file());
    std::uint64_t known = parse_costs(line_of_unit(costs, outline_->unit))[outline_->unit].peak_memory;
    if (known == 0) known = call_->cost.peak_memory;
    const std::uint64_t memory = run_->limits.memory;
    // nvcc's threads compile for one GPU each, side by side.
    const std::uint64_t asked = std::min<std::uint64_t>(threads_, std::max<size_t>(call_->targets.size(), 1));
    std::uint64_t threads = known > memory ? 1 : asked;
    if (known == 0)
      threads =
          std::clamp<std::uint64_t>(memory / std::max<std::uint64_t>(run_->memory_per_job, 1), 1, asked);
    if (!run_with_pass(known == 0 ? run_->memory_per_job * threads : known + (known / 10), threads, false)) {
      call_->ran_again_alone = true;
      run_with_pass(memory, 1, true);
    }
    if (sys::read_file(cache_log_.path()).contains("_cache_hit")) return;
    // A peak that fewer threads gave would let the next build try them all again.
    call_->cost = {.seconds = call_->seconds,
                   .peak_memory = std::max(call_->peak_memory, threads < asked ? known : 0)};
  }

  CompilerCommand command_;
  const CallOutline* outline_;
  const RunSettings* run_;
  CompilerCall* call_;
  fs::path folder_;
  CallFile trace_;
  CallFile cache_log_;
  std::uint64_t threads_ = 1;
};

}  // namespace

CallEvidence run_call(CompilerCommand command, const CallOutline& outline, const RecorderSettings& settings,
                      const RunSettings& run, const CompilerRecord& record, CompilerCall& call) {
  return MeasuredCall(std::move(command), outline, run, record, call).run(settings);
}

}  // namespace wheelsmith::compile
