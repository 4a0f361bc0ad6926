#include "compile/compile.hpp"

#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/toml.hpp"
#include "compile/environment.hpp"
#include "compile/first_error.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/pip.hpp"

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

class Build {
 public:
  Build(const Request& request, const toolchain::Provider& provider, sys::File& log)
      : request_(&request),
        provider_(&provider),
        log_(&log),
        project_(request.tree / request.cell.build.subdirectory) {}

  Result run() {
    request_->sources.lay_out(request_->tree, *log_);
    sys::reset_folder(Workplace{.tree = request_->tree}.temporary_folder());
    requirements_ = request_->cell.build.requirements;
    require(BuildSystem::of(project_).requirements);
    for (const std::string& step : request_->cell.build.steps) {
      execute(fmt("the step `{}`", step), {"/bin/sh", "-ec", step}, request_->tree);
    }
    if (!sys::is_file(project_ / "pyproject.toml") && !sys::is_file(project_ / "setup.py")) {
      fail(
          "{} has no pyproject.toml or setup.py; if the project is in a folder of the source, set "
          "source.subdirectory",
          project_);
    }
    // Read again, since a step may have changed it.
    const BuildSystem system = BuildSystem::of(project_);
    const Value settings = Value::table(request_->cell.resolved["build"]["config_settings"].fields());
    require(system.requirements);
    require(call(system, "get_requires_for_build_wheel", {settings}).texts());

    sys::reset_folder(request_->output_folder);
    const fs::path wheel = request_->output_folder /
                           call(system, "build_wheel", {request_->output_folder.native(), settings}).text();
    if (!sys::is_file(wheel))
      fail<Rejected>("the backend {} says that it wrote {}, but did not", system.backend, wheel);
    return {.wheel = wheel, .build_packages = toolchain::installed_packages(python_environment_)};
  }

 private:
  /// Environments are shared, so one that falls short is not added to: a larger one takes its place.
  void require(const Strings& more) {
    const Strings installed =
        python_environment_.empty() ? Strings() : toolchain::installed_packages(python_environment_);
    for (const std::string& requirement : more) {
      if (installed.empty() || !toolchain::is_met_by(requirement, installed))
        add_unique(requirements_, requirement);
    }
    python_environment_ = toolchain::isolated_environment(request_->tools.python, requirements_, *provider_);
  }

  void execute(const std::string& what, const Strings& words, const fs::path& folder) const {
    const Workplace workplace = {.tree = request_->tree,
                                 .python_environment = python_environment_,
                                 .compiler_cache = provider_->supply().cache.root() / "ccache",
                                 .jobs = request_->jobs};

    const sys::Outcome outcome =
        sys::run({.words = words,
                  .environment = build_environment(request_->cell, request_->tools, workplace),
                  .folder = folder,
                  .log = log_});
    if (!outcome.ok())
      fail<Rejected>("{} failed ({}):\n{}", what, outcome.failure, first_error(outcome.output));
  }

  Value call(const BuildSystem& system, const std::string& hook, const Value::List& arguments) const {
    const fs::path folder = request_->tree.parent_path() / "backend";
    sys::reset_folder(folder);
    sys::write_file(folder / "call_backend.py", shipped("src/compile/call_backend.py"));
    sys::write_file(folder / "request.json", to_json(Value::table({{"backend", system.backend},
                                                                   {"backend_path", system.backend_path},
                                                                   {"hook", hook},
                                                                   {"arguments", arguments}})));
    const std::string what = fmt("{} of {}", hook, system.backend);
    execute(what, {python_environment_ / "bin/python", folder / "call_backend.py", folder / "request.json"},
            project_);
    if (!sys::is_file(folder / "answer.json")) fail<Rejected>("{} ended without an answer", what);
    return parse_json(sys::read_file(folder / "answer.json"), what);
  }

  const Request* request_;
  const toolchain::Provider* provider_;
  sys::File* log_;
  fs::path project_;
  Strings requirements_;
  fs::path python_environment_;
};

}  // namespace

std::string fingerprint(const Request& request) {
  const recipe::Cell& cell = request.cell;
  Strings parts = {to_json(request.sources.identity()), to_json(cell.resolved["build"]),
                   cell.build.subdirectory, request.tools.toolchain.folder,
                   sys::variable("SOURCE_DATE_EPOCH")};
  for (const toolchain::Tool& tool : request.tools.tools)
    append(parts, Strings{tool.text(), tool.path, tool.contents});
  // As the build will see them, except for what merely says where and how fast it runs.
  const sys::Environment environment = build_environment(
      cell, request.tools, {.tree = request.tree, .python_environment = "venv", .compiler_cache = "ccache"});
  for (const auto& [name, value] : environment) {
    if (request.tools.environment.contains(name) || !cell.resolved["env"][name].is_null())
      append(parts, Strings{name, value});
  }
  return sys::fingerprint(parts);
}

Result compile(const Request& request, const toolchain::Provider& provider, sys::File& log) {
  return Build(request, provider, log).run();
}

}  // namespace wheelsmith::compile
