#include "compile/compile.hpp"

#include <ranges>

#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "base/wording.hpp"
#include "compile/environment.hpp"
#include "compile/first_error.hpp"
#include "compile/framework_check.hpp"
#include "compile/network.hpp"
#include "compile/requirements.hpp"
#include "compile/tree_state.hpp"
#include "compile/version_check.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/pip.hpp"
#include "toolchain/pip_settings.hpp"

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
  dirs.compiler_cache = provisioner.fetcher().cache.root() / "ccache";
  return {.environment = build_environment(cell, tools, dirs), .folder = dirs.tree};
}

/// ccache logs a line for each counter that a call raises.
CacheUse cache_use_in(const fs::path& log) {
  CacheUse use;
  const std::string text = sys::is_file(log) ? sys::read_file(log) : "";
  for (const std::string_view counter : lines(text)) {
    if (counter == "direct_cache_hit" || counter == "preprocessed_cache_hit") ++use.hits;
    if (counter == "cache_miss") ++use.misses;
  }
  return use;
}

class Build {
 public:
  Build(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log)
      : request_(&request),
        provisioner_(provisioner.with_indexes(request.cell.indexes)),
        log_(&log),
        project_(request.tree / request.cell.build.subdirectory),
        requirements_(request.cell, request.tools.python, provisioner) {}

  Result wheel() {
    lay_out();
    require_tag_to_agree(request_->tree, request_->cell);
    prepare();
    return {.wheel = build("wheel"),
            .build_packages = toolchain::installed_packages(state_.python_environment),
            .was_opened = state_.was_opened,
            .refused_downloads = refused_,
            .cache_use = cache_use_in(dirs().compiler_cache_log())};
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
    const Value folder = ask_for("wheel", "prepare_metadata_for_build_wheel");
    // That hook is optional, and PEP 517 says to build the wheel in its place.
    if (folder.is_null()) return pep::WheelName::parse(build("wheel").filename().native()).version;
    const auto version = pep::Version::parse(split_once(fs::path(folder.text()).stem().native(), "-").second);
    if (!version) fail<Rejected>("the backend's metadata is in {}, which names no version", folder.text());
    return *version;
  }

 private:
  void lay_out() {
    if (request_->resumes) state_ = TreeState::of(request_->tree);
    if (state_.was_opened) return;
    state_ = {};
    state_.save(request_->tree);
    request_->sources.lay_out(request_->tree, *log_);
  }

  /// Makes the environment, and runs the recipe's steps.
  void prepare() {
    sys::reset_folder(dirs().temporary_folder());
    fs::remove(dirs().compiler_cache_log());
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

  /// Calls a hook that writes into the output folder, with all that a "wheel" or an "sdist" requires.
  Value ask_for(const std::string& product, const std::string& hook) {
    // Read again, since a step may have changed it.
    const BuildSystem system = BuildSystem::of(project_);
    const Value settings = Value::table(request_->cell.build.config_settings);
    require(system.requirements);
    require(call(system, "get_requires_for_build_" + product, {settings}).texts());
    sys::reset_folder(request_->output_folder);
    if (request_->when_ready) request_->when_ready(requirements_.steps());
    return call(system, hook, {request_->output_folder.native(), settings});
  }

  fs::path build(const std::string& product) {
    fs::path file = request_->output_folder / ask_for(product, "build_" + product).text();
    if (!sys::is_file(file))
      fail<Rejected>("the backend {} says that it wrote {}, but did not", BuildSystem::of(project_).backend,
                     file);
    return file;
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
    return command;
  }

  void execute(const std::string& what, const Strings& argv, const fs::path& folder) {
    sys::Command command = this->command(argv, folder);
    command.log = log_;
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
    fail_because<Rejected>(cause, "{}:\n{}", message, first_error(outcome.output));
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
  Strings refused_;
  TreeState state_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

std::string fingerprint(const Request& request) {
  const recipe::Cell& cell = request.cell;
  const Value settings = Value::List{cell.build.steps, Value::table(cell.build.config_settings)};
  Strings parts = {to_json(request.sources.identity()), to_json(settings),
                   join(cell.build.requirements, "\n"), cell.build.subdirectory,
                   request.tools.toolchain.folder,      sys::variable("SOURCE_DATE_EPOCH"),
                   toolchain::pip_index_settings()};
  for (const toolchain::Tool& tool : request.tools.tools)
    append(parts, Strings{tool.text(), tool.path, tool.contents});
  if (!cell.build.has_network) parts.emplace_back("without the network");
  if (const std::string indexes = cell.indexes.fingerprint(); !indexes.empty()) parts.push_back(indexes);
  // As the build will see them, except for what merely says where and how fast it runs.
  const sys::Environment environment = build_environment(
      cell, request.tools, {.tree = request.tree, .python_environment = "venv", .compiler_cache = "ccache"});
  for (const auto& [name, value] : environment) {
    if (request.tools.environment.contains(name) || find_by(cell.build.environment, &Field::key, name) ||
        contains(cell.build.passed_variables, name))
      append(parts, Strings{name, value});
  }
  return sys::fingerprint(parts);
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
  return command_in(cell, tools, dirs, provisioner);
}

Result compile(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  return Build(request, provisioner, log).wheel();
}

fs::path build_sdist(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log) {
  return Build(request, provisioner, log).sdist();
}

pep::Version version_from_backend(const Request& request, const toolchain::Provisioner& provisioner,
                                  sys::File& log) {
  return Build(request, provisioner, log).version();
}

}  // namespace wheelsmith::compile
