#include "compile/compile.hpp"

#include <boost/scope/scope_exit.hpp>
#include <ranges>

#include "base/json.hpp"
#include "base/request_inputs.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "compile/checkpoint.hpp"
#include "compile/configure_watch.hpp"
#include "compile/environment.hpp"
#include "compile/failure_advice.hpp"
#include "compile/first_error.hpp"
#include "compile/framework_check.hpp"
#include "compile/missing_inputs.hpp"
#include "compile/network.hpp"
#include "compile/option_warnings.hpp"
#include "compile/recorder.hpp"
#include "compile/requirements.hpp"
#include "compile/submodules.hpp"
#include "compile/supervisor.hpp"
#include "compile/tree_state.hpp"
#include "compile/version_check.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/pip.hpp"
#include "toolchain/pip_settings.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::compile {
namespace {

/// The [build-system] of pyproject.toml, with the fallbacks of PEP 517 and 518.
struct BuildSystem {
  Strings requirements = {"setuptools>=40.8.0"};
  std::string backend = "setuptools.build_meta:__legacy__";
  Strings backend_path;

  static BuildSystem of(const fs::path& project) {
    BuildSystem system;
    const fs::path file = project / "pyproject.toml";
    if (!sys::is_file(file)) return system;
    const Value table = parse_toml(sys::read_file(file), file)["build-system"];
    if (!table["requires"].is_null()) system.requirements = table["requires"].texts();
    system.backend = table["build-backend"].text(system.backend);
    system.backend_path = table["backend-path"].texts();
    return system;
  }
};

sys::Command command_in(const recipe::Cell& cell, const toolchain::CellTools& tools, BuildDirs dirs,
                        const toolchain::Provisioner& provisioner) {
  dirs.cache_root = provisioner.fetcher().cache.root();
  return {.environment = build_environment(cell, tools, dirs), .folder = dirs.tree};
}

/// A build that ends in one of these ways has done nothing wrong in its tree.
bool was_stopped(const sys::Outcome& outcome) {
  constexpr int first_signal = 128;
  return outcome.timed_out_after || outcome.exit_code.value_or(first_signal) >= first_signal ||
         outcome.cause() == Cause::OutOfMemory;
}

class Build {
 public:
  Build(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log)
      : request_(&request),
        provisioner_(provisioner.with_indexes(request.cell.indexes)),
        log_(&log),
        project_(request.tree / request.cell.build.subdirectory),
        requirements_(request.cell, request.tools.python, provisioner),
        record_(BuildDirs{.tree = request.tree}.record()),
        configure_watch_(record_, request.cell.variant, request.tools.toolchain) {}

  Result wheel() {
    lay_out();
    require_tag_to_agree(request_->tree, request_->cell);
    prepare();
    return result(build("wheel"));
  }

  /// Goes on with a stopped compile of the same inputs. Empty if there is none, or if the build does not
  /// get to its end in that tree.
  std::optional<Result> resumed_wheel() {
    state_ = TreeState::of(request_->tree);
    const std::string stopped = Checkpoint::inputs_of_stopped_build(request_->tree);
    if (request_->checkpoint.empty() || state_.was_opened || !stopped.starts_with(request_->checkpoint) ||
        !has_sound_record())
      return std::nullopt;
    Checkpoint::outdate_last_files(request_->tree);
    checkpoint_.emplace(request_->tree, stopped);
    try {
      prepare();
      require_for("wheel");
      if (checkpoint_inputs() != stopped) return std::nullopt;
      say("going on in the tree of the compile that was stopped");
      return result(call_for_file("wheel"));
    } catch (const Rejected& error) {
      if (checkpoint_ || error.cause() != Cause::None) throw;
      say("that failed, perhaps on a half-written file, so the compile starts from the sources");
      return std::nullopt;
    }
  }

  std::string shard() {
    lay_out();
    try {
      prepare();
      return build("wheel").filename();
    } catch (const Rejected& error) {
      if (error.cause() != Cause::None || !request_->supervisor->may_have_tripped_on_a_placeholder()) throw;
      log_->append(fmt("\nThis shard ends here, and the plain build does the rest: {}\n", error.what()));
      return "";
    }
  }

  fs::path sdist() {
    lay_out();
    require_tag_to_agree(request_->tree, request_->cell);
    prepare();
    return build("sdist");
  }

  pep::Version version() {
    lay_out();
    prepare();
    require_for("wheel");
    const Value folder = call_for_output("prepare_metadata_for_build_wheel");
    // That hook is optional, and PEP 517 says to build the wheel in its place.
    if (folder.is_null()) return pep::WheelName::parse(build("wheel").filename().native()).version;
    const auto version = pep::Version::parse(split_once(fs::path(folder.text()).stem().native(), "-").second);
    if (!version) fail<Rejected>("the backend's metadata is in {}, which names no version", folder.text());
    return *version;
  }

 private:
  /// Whether all that the stopped compile read outside its tree is still as it was.
  bool has_sound_record() const {
    try {
      return OutsideInputs::of(record_, record_.calls(), provisioner_.fetcher().cache).edited.empty();
    } catch (const Error&) {
      return false;
    }
  }

  void lay_out() {
    Checkpoint::discard(request_->tree);
    if (request_->keeps_edits) state_ = TreeState::of(request_->tree);
    if (state_.was_opened) return;
    state_ = {};
    state_.save(request_->tree);
    sys::remove_tree(record_.folder());
    request_->sources.lay_out(request_->tree, *log_);
    state_.suite = fingerprint_of_suite(request_->cell, request_->tree);
    state_.save(request_->tree);
  }

  /// Makes the environment, and runs the recipe's steps.
  void prepare() {
    sys::reset_folder(dirs().temporary_folder());
    set_up_recorder(record_, request_->cell, request_->tools.toolchain, provisioner_);
    if (request_->supervisor) request_->supervisor->start(request_->tree, request_->jobs);
    require(BuildSystem::of(project_).requirements);
    require_matching_toolkit(
        request_->cell, request_->tools.toolchain.gpu,
        command({state_.python_environment / "bin/python"}, request_->tree.parent_path()),
        provisioner_.policy().config);
    for (const std::string& step : request_->cell.build.steps | std::views::drop(state_.steps_done)) {
      execute(fmt("the step `{}`", step), {"/bin/sh", "-ec", step}, request_->tree);
      ++state_.steps_done;
      state_.save(request_->tree);
    }
    if (!sys::is_file(project_ / "pyproject.toml") && !sys::is_file(project_ / "setup.py")) {
      fail(
          "{} has no pyproject.toml or setup.py; if the project is in a folder of the source, set "
          "source.subdirectory",
          project_);
    }
  }

  void say(std::string_view line) const {
    provisioner_.fetcher().progress->say(fmt("{}: {}", request_->cell.id, line));
    log_->append(fmt("{}\n", line));
  }

  Value config_settings(const BuildSystem& system) const {
    Value settings = Value::table(request_->cell.build.config_settings);
    // meson-python would build in a folder with a random name, which some projects write into their wheels.
    if (system.backend == "mesonpy" && settings["build-dir"].is_null() && settings["builddir"].is_null())
      settings.set("build-dir", ".mesonpy-build");
    return settings;
  }

  /// Gets all that the backend requires for a "wheel" or an "sdist".
  void require_for(const std::string& product) {
    // Read again, since a step may have changed it.
    const BuildSystem system = BuildSystem::of(project_);
    require(system.requirements);
    require(call(system, "get_requires_for_build_" + product, {config_settings(system)}).texts());
  }

  Value call_for_output(const std::string& hook) {
    sys::reset_folder(request_->output_folder);
    const BuildSystem system = BuildSystem::of(project_);
    return call(system, hook, {request_->output_folder.native(), config_settings(system)});
  }

  /// The build requirements are known only now, and may have been resolved anew.
  std::string checkpoint_inputs() const {
    return fmt("{} {}", request_->checkpoint,
               join(toolchain::installed_packages(state_.python_environment), " "));
  }

  fs::path build(const std::string& product) {
    require_for(product);
    // A step that was stopped halfway cannot be run again, so only the backend's work is resumed.
    if (!request_->checkpoint.empty()) checkpoint_.emplace(request_->tree, checkpoint_inputs());
    return call_for_file(product);
  }

  fs::path call_for_file(const std::string& product) {
    fs::path file = request_->output_folder / call_for_output("build_" + product).text();
    discard_checkpoint();
    if (!sys::is_file(file))
      fail<Rejected>("the backend {} says that it wrote {}, but did not", BuildSystem::of(project_).backend,
                     file);
    return file;
  }

  void discard_checkpoint() {
    checkpoint_.reset();
    Checkpoint::discard(request_->tree);
  }

  Result result(const fs::path& wheel) const {
    const store::Cache& cache = provisioner_.fetcher().cache;
    const CompilerCalls calls = record_.calls();
    Result result = {.wheel = wheel,
                     .build_packages = toolchain::installed_packages(state_.python_environment),
                     .was_opened = state_.was_opened,
                     .suite = state_.suite,
                     .outside_inputs = OutsideInputs::of(record_, calls, cache)};
    for (const std::string& address : refused_)
      result.warnings.push_back(fmt("the build asked for {}, and went on without it", address));
    if (!configure_watch_.complaint().empty()) result.warnings.push_back(configure_watch_.complaint());

    ShippedBinaries binaries;
    try {
      binaries = binaries_in(wheel, request_->jobs);
      append(result.warnings, warnings_about_submodules(wheel));
    } catch (const Error& error) {
      fail_because<Rejected>(error.cause(), "cannot read the backend's wheel {}: {}", wheel, error.what());
    }
    append(result.warnings,
           warnings_about_calls(record_, calls, binaries, request_->cell, provisioner_.policy().gpus));
    result.unknown_origins =
        UnknownOrigins::in(binaries, record_, calls, *request_, state_.python_environment, cache);
    return result;
  }

  Strings warnings_about_submodules(const fs::path& wheel) const {
    // A submodule beside a package's own files holds data for that package.
    const auto is_in_a_package = [&](const std::string& submodule) {
      return std::ranges::any_of(
          wheel::ZipDirectory::read(sys::File::open(wheel)).entries, [&](const wheel::ZipEntry& entry) {
            return fmt("/{}", folder_of(submodule)).ends_with(fmt("/{}", folder_of(entry.name))) &&
                   entry.name.contains('/');
          });
    };
    return explain(submodule_faults(*request_), is_in_a_package);
  }

  /// Returns what may be behind a failure, a line for each.
  std::string hints_for(std::string_view output) const {
    Strings hints =
        explain(submodule_faults(*request_), [&](const std::string& path) { return output.contains(path); });
    hints.push_back(hint_from_failed_calls(record_, request_->cell));
    std::erase(hints, "");
    return join(mapped(hints, [](const std::string& hint) { return "\nnote: " + hint; }), "");
  }

  void require(const Strings& more) {
    state_.python_environment = requirements_.add(more);
    state_.save(request_->tree);
    const toolchain::Installer layout = {.cache = provisioner_.fetcher().cache,
                                         .environment = state_.python_environment,
                                         .python = request_->tools.python.abi};
    fs::remove(dirs().packages_link());
    fs::create_symlink(layout.site_packages(), dirs().packages_link());
  }

  BuildDirs dirs() const {
    return {.tree = request_->tree, .python_environment = state_.python_environment, .jobs = request_->jobs};
  }

  sys::Command command(const Strings& argv, const fs::path& folder) const {
    sys::Command command = command_in(request_->cell, request_->tools, dirs(), provisioner_);
    command.argv = argv;
    command.folder = folder;
    if (request_->supervisor) request_->supervisor->add_variables(command.environment);
    return command;
  }

  void execute(const std::string& what, const Strings& argv, const fs::path& folder) {
    sys::Command command = this->command(argv, folder);
    command.log = log_;
    command.keeps_going = [this] {
      if (checkpoint_) checkpoint_->keep_alive();
      if (configure_watch_.has_news()) say("warning: " + configure_watch_.complaint());
      if (const std::string news = request_->supervisor ? request_->supervisor->news() : ""; !news.empty())
        say(news);
      return true;
    };
    const std::chrono::seconds limit(request_->cell.build.timeout_seconds);
    if (limit.count() > 0)
      command.time_limit =
          limit - std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
    Strings refused;
    const sys::Outcome outcome = request_->cell.build.has_network
                                     ? sys::run(command)
                                     : run_without_network(command, request_->tools.python.tool.path,
                                                           request_->tree.parent_path(), refused);
    for (const std::string& address : refused) add_unique(refused_, address);
    if (configure_watch_.has_news(true)) say("warning: " + configure_watch_.complaint());
    if (!outcome.ok() && !was_stopped(outcome)) discard_checkpoint();
    if (outcome.timed_out_after)
      fail_because<Rejected>(Cause::Timeout, "the compile timed out after {} s, in {}:\n{}", limit.count(),
                             what, last_lines(outcome.output, 3));
    if (outcome.ok()) return;
    std::string message = fmt("{} failed ({})", what, outcome.status_text());
    if (!request_->cell.build.has_network) message += " with the network cut";
    if (!refused.empty()) message += ", after asking the network for " + abridged(refused);
    Cause cause = outcome.cause();
    const bool needed_network = cause == Cause::Network || (cause == Cause::None && !refused.empty());
    if (needed_network && !request_->cell.build.has_network) cause = Cause::HiddenDownload;
    fail_because<Rejected>(cause, "{}:\n{}{}", message, first_error(outcome.output),
                           advice_on(outcome.output, request_->cell.variant, request_->tools.toolchain.gpu,
                                     provisioner_.policy().config) +
                               advice_on_missing_inputs(outcome.output, request_->cell.build.requirements,
                                                        request_->tree, provisioner_.policy().config) +
                               (cause == Cause::None ? hints_for(outcome.output) : ""));
  }

  Value call(const BuildSystem& system, const std::string& hook, const Value::List& arguments) {
    const fs::path folder = request_->tree.parent_path() / "backend";
    sys::reset_folder(folder);
    sys::write_file(folder / "call_backend.py", shipped("src/compile/call_backend.py"));
    sys::write_file(folder / "request.json", to_json(Value::table({{"backend", system.backend},
                                                                   {"backend_path", system.backend_path},
                                                                   {"hook", hook},
                                                                   {"arguments", arguments}})));
    const std::string what = fmt("{} of {}", hook, system.backend);
    execute(what,
            {state_.python_environment / "bin/python", folder / "call_backend.py", folder / "request.json"},
            project_);
    if (!sys::is_file(folder / "answer.json")) fail<Rejected>("{} ended without an answer", what);
    return parse_json(sys::read_file(folder / "answer.json"), what);
  }

  const Request* request_;
  toolchain::Provisioner provisioner_;
  sys::File* log_;
  fs::path project_;
  Requirements requirements_;
  CompilerRecord record_;
  ConfigureWatch configure_watch_;
  Strings refused_;
  TreeState state_;
  std::optional<Checkpoint> checkpoint_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Inputs inputs_of(const Request& request) {
  const recipe::Cell& cell = request.cell;
  const Value& identity = request.sources.identity();
  Inputs inputs = {
      {"the sources", to_json(identity["sources"])},
      {"the patches", to_json(identity["patches"])},
      {"the package indexes", toolchain::pip_index_settings(known_requirements(cell), cell.wheel_project()) +
                                  cell.indexes.fingerprint()},
      {"the compilers' wrappers", request.tools.toolchain.folder},
      {"$SOURCE_DATE_EPOCH", sys::variable("SOURCE_DATE_EPOCH")}};
  // These say how fast it runs and whom it serves, or are covered by the values that the build really sees.
  recipe::BuildSettings settings = cell.build;
  settings.timeout_seconds = 0;
  settings.memory_per_job = 0;
  settings.abi = "";
  settings.passed_variables = settings.recipe_references = settings.prebuilt = {};
  settings.environment = {};
  add_fields(inputs, settings);
  for (const toolchain::Tool& tool : request.tools.tools)
    inputs[tool.name] += sys::fingerprint({tool.text(), tool.path, tool.contents});
  // As the build will see them, except for what merely says where and how fast it runs.
  const sys::Environment environment = build_environment(
      cell, request.tools, {.tree = request.tree, .python_environment = "venv", .cache_root = "cache"});
  for (const auto& [name, value] : environment) {
    if (request.tools.environment.contains(name) || find_by(cell.build.environment, &Field::key, name) ||
        contains(cell.build.passed_variables, name))
      inputs["$" + name] = value;
  }
  return inputs;
}

Strings backend_requirements(const fs::path& project) { return BuildSystem::of(project).requirements; }

Strings known_requirements(const recipe::Cell& cell) {
  Strings requirements = cell.build.requirements;
  const recipe::Source& source = cell.sources.front();
  if (source.kind != recipe::Source::Kind::Local || !sys::is_folder(source.path)) return requirements;
  for (const std::string& requirement : backend_requirements(source.path / cell.build.subdirectory))
    add_unique(requirements, requirement);
  return requirements;
}

sys::Command open_tree(const recipe::Cell& cell, const toolchain::CellTools& tools, BuildDirs dirs,
                       const toolchain::Provisioner& provisioner) {
  TreeState state = TreeState::of(dirs.tree);
  state.was_opened = true;
  state.save(dirs.tree);
  dirs.python_environment = state.python_environment;
  sys::make_folder(dirs.temporary_folder());
  set_up_recorder(dirs.record(), cell, tools.toolchain, provisioner);
  return command_in(cell, tools, dirs, provisioner);
}

Result compile(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  if (std::optional<Result> resumed = Build(request, provisioner, log).resumed_wheel()) return *resumed;
  return Build(request, provisioner, log).wheel();
}

std::string compile_shard(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  const boost::scope::scope_exit remove_the_wheel([&] {
    std::error_code ignored;
    fs::remove_all(request.output_folder, ignored);
  });
  std::string wheel = Build(request, provisioner, log).shard();
  for (const fs::path& folder : {request.tree, BuildDirs{.tree = request.tree}.temporary_folder()})
    sys::remove_tree(folder);
  return wheel;
}

fs::path build_sdist(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  return Build(request, provisioner, log).sdist();
}

pep::Version version_from_backend(const Request& request, const toolchain::Provisioner& provisioner,
                                  sys::File& log) {
  return Build(request, provisioner, log).version();
}

}  // namespace wheelsmith::compile
