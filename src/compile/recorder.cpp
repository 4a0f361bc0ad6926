#include "compile/recorder.hpp"

#include <unistd.h>

#include "base/shipped.hpp"
#include "base/text.hpp"
#include "compile/call_description.hpp"
#include "compile/option_lists.hpp"
#include "compile/target_options.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/process.hpp"
#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::compile {
namespace {

constexpr std::string_view trace_library = "libfile-trace.so";

/// A ccache that a project puts before the wrappers would answer from its cache without calling them. So
/// ccache is disabled with this value, and the recorder enables it again.
constexpr std::string_view until_the_wrapper = "until-the-wrapper";

void append_to_variable(std::string& variable, char separator, std::string_view more) {
  if (!variable.empty()) variable += separator;
  variable += more;
}

/// Gives the command the cell's CPU level and GPU targets, and says so in the call. Returns the options that
/// the compiler itself reads.
Strings aim_at_the_cell(CompilerCommand& command, const CompilerRecord& record,
                        const RecorderSettings& settings, CompilerCall& call, OptionsFiles& files) {
  const fs::path copies = record.folder() / "options";
  Strings options;
  files = edit_options(command, copies, [&](Strings& list, bool is_for_driver) {
    if (replace_native_cpu(list, settings.machine, settings.cpu_level)) call.asked_for_native_cpu = true;
    if (is_for_driver) append(options, list);
  });
  if (settings.targets.empty()) return options;

  const policy::Gpus gpus(policy::Config(settings.config_folder).toml("gpus.toml"));
  const auto ask_nvcc = [&] {
    return words(sys::run_to("list nvcc's targets", {.argv = {command.argv.front(), "--list-gpu-code"},
                                                     .environment = command.environment}));
  };
  const TargetChoice choice = choose_targets(options, {.gpus = gpus,
                                                       .targets = gpus.parse_targets(settings.targets),
                                                       .machine = settings.machine,
                                                       .cuts = settings.cuts_targets,
                                                       .all_targets = ask_nvcc});
  call.targets = choice.kept;
  call.dropped_targets = choice.dropped;
  if (choice.options.empty()) return options;
  edit_options(command, copies, [](Strings& list, bool is_for_driver) {
    if (is_for_driver) remove_target_options(list);
  });
  command.argv.insert(command.argv.begin() + 1, choice.options.begin(), choice.options.end());
  return options;
}

/// A file that lasts as long as one call.
class CallFile {
 public:
  explicit CallFile(fs::path path) : path_(std::move(path)) { sys::File::open_to_append(path_); }
  CallFile(const CallFile&) = delete;
  CallFile& operator=(const CallFile&) = delete;
  ~CallFile() { unlink(path_.c_str()); }
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace

void set_up_recorder(const CompilerRecord& record, const recipe::Cell& cell,
                     const toolchain::Toolchain& toolchain, const toolchain::Provisioner& provisioner) {
  const Value& compilers = provisioner.settings("compiler");
  const fs::path& configs = provisioner.policy().config.overrides();
  record.save({.machine = cell.variant.machine,
               .targets = mapped(cell.variant.targets, &gpu::Target::text),
               .cuts_targets = cell.build.cuts_targets,
               .cpu_level = cell.build.cpu_level.empty()
                                ? compilers["cpu_levels"][cell.variant.machine].text()
                                : cell.build.cpu_level,
               .config_folder = configs.empty() ? "" : sys::normal(configs),
               .cache_root = provisioner.fetcher().cache.root()});
  sys::write_file(record.folder() / trace_library, shipped(fmt("drivers/{}", trace_library)));

  toolchain::FolderContents contents;
  for (const std::string& name : compilers["also_recorded"].texts()) {
    for (const fs::path& folder : sys::split_paths(toolchain.users_path)) {
      if (const auto program = sys::find_program(sys::normal(folder / name).native()))
        contents.scripts.try_emplace(name, toolchain::recorded_program(*program));
    }
  }
  // Cargo and Go name the real program in the first argument.
  const std::string launcher = toolchain::through_the_recorder(R"("$@")") + "exec \"$@\"\n";
  contents.scripts["recorded-rustc"] = launcher;
  contents.scripts["recorded-go-tool"] = "[ \"${1##*/}\" = link ] || exec \"$@\"\n" + launcher;
  sys::reset_folder(record.folder() / "bin");
  contents.write(record.folder() / "bin");
}

void add_recorder_variables(const CompilerRecord& record, sys::Environment& environment) {
  // The link in /proc changes its text once the program's file has been replaced.
  static const fs::path program = sys::own_program();
  environment["WHEELSMITH_RECORDER"] = program;
  environment["WHEELSMITH_RECORD"] = record.folder();
  environment.try_emplace("CCACHE_DISABLE", until_the_wrapper);
  environment.try_emplace("RUSTC_WRAPPER", record.folder() / "bin/recorded-rustc");
  if (std::string& flags = environment["GOFLAGS"]; !flags.contains("-toolexec"))
    append_to_variable(flags, ' ', "-toolexec=recorded-go-tool");
}

int run_and_record(const Strings& argv) {
  const CompilerRecord record(sys::variable("WHEELSMITH_RECORD"));
  const RecorderSettings settings = record.settings();
  CompilerCall call = {.folder = fs::current_path(), .start = CompilerCall::now()};
  call.id = fmt("{}-{}", call.start, getpid());

  CompilerCommand command = {.argv = argv, .environment = sys::host_environment()};
  sys::Environment& environment = command.environment;
  // What the compiler starts, as nvcc starts the host's compiler, is part of this call.
  environment.erase("WHEELSMITH_RECORDER");
  if (sys::variable("CCACHE_DISABLE") == until_the_wrapper) environment.erase("CCACHE_DISABLE");
  OptionsFiles files;
  const Strings options = aim_at_the_cell(command, record, settings, call, files);
  call.command = command.argv;
  if (!files.hidden_from_cache.empty())
    environment["WHEELSMITH_OPTIONS_FILES"] =
        sys::fingerprint(mapped(files.hidden_from_cache, sys::sha256_of_file));

  const CallFile trace(record.folder() / (call.id + ".trace"));
  const CallFile cache_log(record.folder() / (call.id + ".ccache"));
  environment["CCACHE_STATSLOG"] = cache_log.path();
  environment["WHEELSMITH_TRACE"] = trace.path();
  environment["WHEELSMITH_TRACE_CACHE"] = settings.cache_root + "/";
  // The library goes by its bare name, since LD_PRELOAD cannot hold a path with a space.
  append_to_variable(environment["LD_PRELOAD"], ':', trace_library);
  append_to_variable(environment["LD_LIBRARY_PATH"], ':', record.folder().native());

  const sys::ResourceUsage usage = sys::run_measured(command.argv, environment);
  call.exit_code = usage.exit_code;
  call.seconds = usage.seconds;
  call.cpu_seconds = usage.cpu_seconds;
  call.peak_memory = usage.peak_memory;

  const CallEvidence evidence = {.options = options,
                                 .options_files = files.all,
                                 .trace = sys::read_file(trace.path()),
                                 .cache_log = sys::read_file(cache_log.path()),
                                 .own_folders = {record.folder(), sys::variable("CCACHE_DIR")}};
  describe_and_add(call, evidence, settings, record);
  return call.exit_code;
}

}  // namespace wheelsmith::compile
