#include "compile/recorder.hpp"

#include <unistd.h>

#include "base/glob.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "compile/call_description.hpp"
#include "compile/measured_call.hpp"
#include "compile/option_lists.hpp"
#include "compile/placeholders.hpp"
#include "compile/target_options.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/process.hpp"
#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::compile {
namespace {

/// A ccache that a project puts before the wrappers would answer from its cache without calling them. So
/// ccache is disabled with this value, and the recorder enables it again.
constexpr std::string_view until_the_wrapper = "until-the-wrapper";

bool names_targets(const Strings& options) {
  Strings others = options;
  remove_target_options(others);
  return others != options;
}

/// hipcc takes the cell's targets unless its command line names some, whatever its variables and files add.
bool adds_to_default_targets(const CompilerCommand& command, const Strings& all_options) {
  return base_name(command.argv.front()) == "hipcc" && names_targets(all_options) &&
         !names_targets(command.argv);
}

/// Gives the command the cell's CPU level and GPU targets, and says so in the call. Returns the options that
/// the compiler itself reads.
Strings aim_at_the_cell(CompilerCommand& command, const CompilerRecord& record,
                        const RecorderSettings& settings, CompilerCall& call, OptionsFiles& files) {
  const fs::path copies = record.folder() / "options";
  Strings options;
  files = edit_options(command, copies, [&](Strings& part, bool is_for_driver) {
    if (replace_native_cpu(part, settings.machine, settings.cpu_level)) call.asked_for_native_cpu = true;
    if (is_for_driver) append(options, part);
  });
  if (settings.targets.empty()) return options;
  if (adds_to_default_targets(command, options)) {
    for (const std::string& target : settings.targets) options.push_back("--offload-arch=" + target);
  }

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
  const Strings also_recorded = compilers["also_recorded"].texts();
  for (const fs::path& folder : sys::split_paths(toolchain.users_path)) {
    for (const fs::path& file : sys::list_folder(sys::normal(folder))) {
      if (matches_any(also_recorded, file.filename().native()) && sys::find_program(file.native()))
        contents.scripts.try_emplace(file.filename(), toolchain::recorded_program(file));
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
    append_item(flags, ' ', "-toolexec=recorded-go-tool");
}

int run_and_record(const Strings& argv) {
  if (argv.front() == make_and_run_option) make_and_run({argv.begin() + 1, argv.end()});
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
  const RunSettings run = RunSettings::of_this_build();
  const CallOutline outline = CallOutline::of(argv.front(), options, run);
  if (run.shard && Placeholders(run).put_off({argv, sys::host_environment()}, options, files.all, outline))
    return 0;
  call.command = command.argv;
  call.unit = outline.unit;
  if (!files.hidden_from_cache.empty())
    environment["WHEELSMITH_OPTIONS_FILES"] =
        sys::fingerprint(mapped(files.hidden_from_cache, sys::sha256_of_file));

  // ccache hashes the locale, which differs between machines, and the compilers' errors are read in English.
  std::erase_if(environment, [](const auto& variable) { return variable.first.starts_with("LC_"); });
  environment["LANG"] = "C.UTF-8";

  CallEvidence evidence = run_call(command, outline, settings, run, record, call);
  evidence.options = options;
  evidence.options_files = files.all;
  evidence.own_folders = {record.folder(), sys::variable("CCACHE_DIR")};
  std::error_code has_none;
  if (const std::uint64_t size = fs::file_size(outline.output, has_none); !has_none) call.output_size = size;
  describe_and_add(call, evidence, settings, record);
  return call.exit_code;
}

}  // namespace wheelsmith::compile
