#include "pipeline/container.hpp"

#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "compile/environment.hpp"
#include "pipeline/container_engine.hpp"
#include "pipeline/named_files.hpp"
#include "pipeline/shared_cache_address.hpp"
#include "pipeline/summary.hpp"
#include "recipe/variables.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/process.hpp"
#include "sys/url.hpp"

namespace wheelsmith::pipeline {
namespace {

/// The image has system libraries of its own.
Paths files_of_this_program() {
  Paths files = {sys::own_program()};
  for (const fs::path& library : sys::own_libraries()) {
    if (!matches_any({"/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*"}, library.native()))
      files.push_back(library.parent_path());
  }
  return files;
}

/// The variables of the user's own that say where the cell's libraries are.
Strings prefix_variables(const recipe::Cell& cell) {
  Strings names;
  for (const recipe::Dependency& dependency : cell.dependencies) {
    if (dependency.provider == "system") names.push_back(dependency.variable);
  }
  return names;
}

/// The file that pip heeds most, unless a variable names one.
fs::path users_pip_settings() {
  const fs::path home = sys::variable("HOME");
  Paths files = {"/etc/pip.conf", home / ".pip/pip.conf", home / ".config/pip/pip.conf"};
  std::erase_if(files, [](const fs::path& file) { return !sys::is_file(file); });
  return files.empty() || !sys::variable("PIP_CONFIG_FILE").empty() ? fs::path() : files.back();
}

Paths inputs_of(const recipe::Cell& cell) {
  Paths paths = cell.test.files();
  for (const Strings& references : {cell.build.recipe_references, cell.test.recipe_references})
    append(paths, mapped(references, path_at_start));
  append(paths, mapped(cell.patches, &recipe::Patch::file));
  Strings addresses = words(sys::variable("PIP_FIND_LINKS"));
  for (const std::string& name : prefix_variables(cell)) paths.emplace_back(sys::variable(name.c_str()));
  for (const recipe::Dependency& dependency : cell.dependencies) {
    paths.push_back(dependency.prefix);
    append(addresses, dependency.download.urls);
  }
  for (const recipe::Source& source : cell.sources) {
    paths.push_back(source.path);
    addresses.push_back(source.repository);
    append(addresses, source.download.urls);
  }
  append(paths, cell.indexes.folders());
  paths.push_back(cell.variant.rocm.tarball_file);
  addresses.push_back(cell.variant.rocm.index);
  append(addresses, cell.variant.rocm.tarball.urls);
  for (const std::string& address : addresses) paths.emplace_back(sys::path_in_file_url(address));
  append(paths, Paths{cell.project_version_file.text(), users_pip_settings()});
  return paths;
}

Strings mount(const fs::path& from, const fs::path& to, std::string_view mode) {
  if (from.native().contains(':')) fail("{} cannot be mounted in a container, since it has a colon", from);
  return {"--volume", fmt("{}:{}:{}", from, to, mode)};
}

class ContainerBuilds {
 public:
  ContainerBuilds(const Request& request, const Container& container, const store::Fetcher& fetcher)
      : request_(&request),
        container_(&container),
        fetcher_(&fetcher),
        output_(sys::normal(request.output_folder)),
        cache_(fetcher.cache.ensure("containers/" + sys::fingerprint({container.image}),
                                    [](const fs::path&) {})) {
    for (const fs::path& folder : {output_, cache_ / "home"}) sys::make_folder(folder);
  }

  std::vector<CellResult> build(const recipe::Build& build) {
    try {
      // It is looked up once, so that all cells get one image even if its tag moves.
      if (image_.is_null()) image_ = engine_.describe_image(container_->image, *fetcher_->progress);
    } catch (const Error& error) {
      return for_each_cell(build, {.status = CellResult::Status::Error,
                                   .stage = Stage::Container,
                                   .error = error.what(),
                                   .cause = cause_of(error)});
    }
    const recipe::Cell& cell = *build.cells.front();
    const fs::path files = cache_ / "reports" / sys::fingerprint({output_, cell.id});
    const sys::FileLock lock(files.native() + ".lock");
    sys::reset_folder(files);
    sys::File log = sys::File::open_to_append(files / "container.log");
    sys::Command command = {.argv = options_for(cell), .log = &log};
    append(command.argv,
           Strings{image_["id"].text(), "/bin/sh", "-c", R"(exec "$@" >"$0")", files / "cells.json"});
    append(command.argv, container_->command);
    append(command.argv, Strings{"--cell", cell_ids(build), "--jobs", std::to_string(request_->jobs),
                                 "--format", "json", "--json", files / "tests.json"});
    fetcher_->progress->say(fmt("{}: running in {}; the log is {}", cell.id, container_->image, log.path()));
    const sys::Outcome outcome = sys::run(command);
    if (auto results = reported_results(files / "cells.json", files / "tests.json"); !results.empty())
      return results;
    const std::string error =
        fmt("{} ended with {}:\n{}", engine_.program().filename(),
            outcome.ok() ? "no report" : outcome.status_text(), last_lines(outcome.output, 12));
    return for_each_cell(build, {.status = CellResult::Status::Error,
                                 .stage = Stage::Container,
                                 .error = error,
                                 .cause = outcome.cause(),
                                 .log = log.path()});
  }

 private:
  Strings options_for(const recipe::Cell& cell) const {
    Strings argv = {
        engine_.program(),    "run", "--rm", "--init", "--entrypoint=", "--security-opt=label=disable",
        engine_.user_option()};
    if (request_->until == Stage::Test) append(argv, engine_.gpu_options(cell.variant.family));
    append(argv, Strings{"--env", fmt("{}={}", container_variable, to_json_line(image_))});
    append(argv, mounts_for(cell));
    append(argv, Strings{"--workdir", sys::normal("."), "--env", fmt("WHEELSMITH_CACHE={}", cache_), "--env",
                         fmt("HOME={}", cache_ / "home")});
    if (const fs::path file = users_pip_settings(); !file.empty())
      append(argv, Strings{"--env", fmt("PIP_CONFIG_FILE={}", file)});
    // By name alone, since a command line is no place for a secret.
    const std::string settings =
        to_json(Value::table(cell.build.environment)) + to_json(cell.test.environment_as_written);
    const Strings prefixes = prefix_variables(cell);
    for (const auto& [name, value] : sys::host_environment()) {
      const bool is_used =
          contains(prefixes, name) || name.ends_with("_VISIBLE_DEVICES") ||
          name.starts_with("WHEELSMITH_SHARED_CACHE") ||
          (name.starts_with("AWS_") && sys::variable("WHEELSMITH_SHARED_CACHE").starts_with("s3://")) ||
          recipe::names_variable(settings, name);
      const bool is_this_machines = contains(Strings{"HOME", "PATH", "LD_LIBRARY_PATH", "CCACHE_DIR"}, name);
      if ((is_used || compile::is_inherited(name)) && !is_this_machines) append(argv, Strings{"--env", name});
    }
    return argv;
  }

  Strings mounts_for(const recipe::Cell& cell) const {
    Paths inputs = files_of_this_program();
    for (const Paths& more : {container_->inputs, request_->with, inputs_of(cell), Paths{"."}})
      append(inputs, more);
    for (const auto& [name, value] : sys::host_environment()) {
      if (matches_any({"SSL_CERT_*", "*_CA_BUNDLE", "PIP_CERT", "PIP_CONFIG_FILE"}, name))
        inputs.emplace_back(value);
    }
    std::erase_if(inputs, [&](const fs::path& path) {
      return !fs::exists(path) || sys::is_inside(path, fetcher_->cache.root()) ||
             sys::normal(path) == output_ || contains(Paths{"/", "/usr"}, sys::normal(path));
    });
    inputs = mapped(inputs, sys::normal);
    Strings argv;
    for (const fs::path& path : std::set(inputs.begin(), inputs.end())) append(argv, mount(path, path, "ro"));
    for (const fs::path& folder : {output_, cache_}) append(argv, mount(folder, folder, "rw"));
    if (const fs::path shared = folder_of_shared_cache(sys::variable("WHEELSMITH_SHARED_CACHE"));
        !shared.empty()) {
      sys::make_folder(shared);
      append(argv, mount(shared, shared, "rw"));
    }
    // One file, and the way to whatever the image lacks.
    if (const auto conda = sys::find_program("micromamba"))
      append(argv, mount(fs::canonical(*conda), "/usr/local/bin/micromamba", "ro"));
    return argv;
  }

  const Request* request_;
  const Container* container_;
  const store::Fetcher* fetcher_;
  ContainerEngine engine_;
  Value image_;
  fs::path output_;
  fs::path cache_;
};

}  // namespace

std::vector<CellResult> build_in_containers(const Request& request, const Container& container,
                                            const store::Fetcher& fetcher) {
  if (container.image.starts_with('-'))
    fail("--container {}: this is not the name of an image", container.image);
  ContainerBuilds builds(request, container, fetcher);
  std::vector<CellResult> results;
  for (const recipe::Build& build : recipe::builds_of(request.cells)) append(results, builds.build(build));
  return results;
}

}  // namespace wheelsmith::pipeline
