#include "pipeline/lockfile.hpp"

#include "base/about.hpp"
#include "base/calendar.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "compile/compile.hpp"
#include "compile/framework_check.hpp"
#include "compile/git.hpp"
#include "compile/temp_source_tree.hpp"
#include "compile/version_check.hpp"
#include "pipeline/newest_releases.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::pipeline {
namespace {

constexpr int lock_schema = 1;
using Kind = recipe::Source::Kind;

/// Local folders lie elsewhere on each machine, so they go by their place in the tree.
std::string key_of(const recipe::Source& source) {
  return source.kind == Kind::Git
             ? fmt("{} {}",
                   source.repository.starts_with('/') ? base_name(source.repository)
                                                      : sys::url_for_display(source.repository),
                   source.written_reference)
             : fmt("the folder for ./{}", source.into);
}

std::string state_text(const std::string& commit, const std::string& edits) {
  return edits.empty() ? commit : fmt("{} with the edits {}", commit, edits);
}

/// Returns nothing for anything but a folder that git tracks.
std::string head_of(const recipe::Source& source) {
  const compile::GitHead head =
      source.kind == Kind::Local ? compile::GitHead::of(source.path) : compile::GitHead();
  return state_text(head.commit, head.edits);
}

/// A published lock must not tell the names of files, so each is hashed together with its content.
std::string mark_of(const std::pair<const std::string, std::string>& file) {
  return sys::fingerprint({file.first, file.second}).substr(0, 10);
}

/// The compile cache changes nothing in a wheel.
bool shapes_the_wheel(const std::string& tool) { return !tool.ends_with("ccache"); }

/// Empty if no file tells, and the backend need not be asked because the recipe has a version.
std::string version_of_sources(const recipe::Cell& cell, const toolchain::Provisioner& provisioner) {
  const compile::TempSourceTree tree(cell, provisioner);
  if (const auto found = compile::version_in_tree(tree.path(), cell))
    return found->version.without_local().text();
  if (!cell.version.empty()) return "";
  provisioner.fetcher().progress->say("asking the build backend for the version");
  const toolchain::CellTools tools =
      prepare_cell_tools(cell, prepare_toolchain(cell.variant, cell.platform, provisioner), provisioner);
  compile::Snapshots snapshots(provisioner.fetcher().cache, {});
  sys::File log = sys::File::scratch(tree.path().parent_path());
  return compile::version_from_backend({.cell = cell,
                                        .tools = tools,
                                        .sources = compile::Sources(cell, provisioner, snapshots),
                                        .tree = tree.path(),
                                        .output_folder = tree.path() / ".metadata",
                                        .jobs = sys::usable_cores()},
                                       provisioner, log)
      .without_local()
      .text();
}

/// "NAME==VERSION" for the releases that a wheel on a stable ABI is tested with, but not compiled against.
Strings tested_only(const recipe::Cell& cell, const toolchain::Interpreter& python,
                    const toolchain::Provisioner& provisioner) {
  toolchain::WheelsWanted wanted = {.platform = {.libc = policy::LinuxTag::Libc::Gnu,
                                                 .version = dotted_numbers(sys::host_glibc()),
                                                 .machine = cell.variant.machine},
                                    .with_dependencies = false};
  for (const recipe::Against& against : cell.against) {
    if (against.version != against.built_against()) wanted.requirements.push_back(against.test_pin());
  }
  return resolve_versions(python, wanted, provisioner.with_indexes(cell.indexes));
}

/// What `lock` learns from a tree of the sources.
struct SourceFacts {
  Strings requirements;
  SourceCounts counts;
};

SourceFacts source_facts(const recipe::Cell& cell, const toolchain::Provisioner& provisioner) {
  const compile::TempSourceTree tree(cell, provisioner);
  return {.requirements = compile::backend_requirements(tree.path() / cell.build.subdirectory),
          .counts = SourceCounts::under(tree.path())};
}

/// Returns what a lock says of any cell, whether or not this machine can build it.
Value entry_for(const recipe::Cell& cell) {
  Value entry = Value::table({{"version", Value::or_null(cell.full_version())}});
  if (!cell.variant.project.empty()) entry.set("project", cell.variant.project);
  return entry;
}

/// The ids of the locked cells that have these values.
Strings cells_against(const Value& cells, const std::vector<recipe::Axis>& axes) {
  Strings ids;
  for (const recipe::AgainstList& wanted : recipe::combinations(axes)) {
    Strings found = mapped(cells.fields(), &Field::key);
    for (const recipe::Against& against : wanted)
      std::erase_if(found, [&](const std::string& id) { return !id.contains("-" + against.label() + "-"); });
    if (found.empty() && !wanted.empty())
      cells.refuse(fmt("the lock has no cell for {}", recipe::against_text(recipe::against_json(wanted))));
    append(ids, found);
  }
  return ids;
}

}  // namespace

Lock::Lock(const std::string& project, std::int64_t time, bool is_nightly, const Value& commits)
    : document_(Value::table({{"schema", lock_schema},
                              {"wheelsmith", tool_version()},
                              {"project", Value::or_null(project)},
                              {"time", time},
                              {"date", compact_date(time)},
                              {"nightly", is_nightly},
                              {"commits", commits}})) {}

Lock Lock::of_build(const recipe::Cell& cell, const store::Provenance& made_from, std::int64_t time,
                    const toolchain::Provisioner& provisioner) {
  Value commits = Value::table({});
  for (size_t i = 0; i < std::min(cell.sources.size(), made_from.sources.size()); ++i) {
    const store::Provenance::Source& used = made_from.sources[i];
    if (!used.commit.empty()) commits.set(key_of(cell.sources[i]), state_text(used.commit, used.edits));
  }
  Lock lock(cell.project, time, cell.is_nightly(), commits);
  lock.add_folders(cell, made_from);
  const auto version = pep::Version::parse(cell.full_version());
  if (cell.is_nightly() && version) lock.document_.set("date", version->nightly_date());
  lock.document_.set("source_version",
                     Value::or_null(cell.is_nightly() ? cell.source_version : cell.version));
  Value versions = Value::table({});
  for (const store::Provenance::Tool& tool : made_from.tools) {
    if (shapes_the_wheel(tool.name)) versions.set(tool.name, tool.version);
  }
  Value entry = entry_for(cell);
  entry.set("tools", versions);
  entry.set("build_packages", made_from.build_packages);
  lock.document_.set("cells", Value::table({{cell.id, entry}}));
  lock.add_pins(provisioner);
  return lock;
}

Lock Lock::of_sources(const recipe::Recipe& recipe, recipe::Selection selection, bool is_nightly,
                      std::int64_t time, const toolchain::Provisioner& provisioner) {
  selection.newest = newest_releases(recipe, provisioner);
  std::vector<recipe::Cell> cells = recipe::plan(recipe, selection, provisioner.policy());
  Value commits = Value::table({});
  for (const recipe::Cell& cell : cells) {
    for (const recipe::Source& source : cell.sources) {
      if (!commits[key_of(source)].is_null()) continue;
      const std::string commit =
          source.kind == Kind::Git ? compile::check_out(source, provisioner).commit : head_of(source);
      if (!commit.empty()) commits.set(key_of(source), commit);
    }
  }
  Lock lock(recipe.project, time, is_nightly, commits);
  if (!selection.newest.empty())
    lock.document_.set("newest", Value::table(mapped(selection.newest, [](const recipe::Axis& axis) {
                         return Field{.key = axis.package, .value = axis.versions};
                       })));
  std::string version = recipe.version;
  if (is_nightly && (version.empty() || recipe.unconditional()["nightly"]["follow_source"].flag())) {
    std::set<fs::path> checked;
    lock.hold(cells.front(), checked);
    if (std::string found = version_of_sources(cells.front(), provisioner); !found.empty())
      version = std::move(found);
  }
  lock.document_.set("source_version", Value::or_null(version));
  return lock;
}

Lock Lock::read(const fs::path& file) {
  const Value document = parse_json(sys::read_file(file), file);
  const bool is_manifest = !document["wheel"].is_null();
  if (is_manifest && document["lock"].is_null())
    document.refuse("this manifest holds no lock; `build` writes one, but did not up to release 0.2.0");
  const Lock lock(is_manifest ? document["lock"] : document);
  lock.document_.require_schema(lock_schema);
  for (const char* key : {"time", "date", "nightly", "commits"}) lock.document_.at(key);
  return lock;
}

void Lock::add_tools(const std::vector<recipe::Cell>& cells, const toolchain::Provisioner& provisioner) {
  Value entries = Value::table({});
  std::map<std::string, SourceFacts> by_sources;
  for (const recipe::Cell& cell : cells) {
    const auto [sources, is_new] = by_sources.try_emplace(compile::source_settings(cell));
    if (is_new) sources->second = source_facts(cell, provisioner);
    Value entry = entry_for(cell);
    entry.set("gpu_files", sources->second.counts.gpu_files);
    entry.set("host_files", sources->second.counts.host_files);
    if (cell.variant.machine != sys::host_machine() &&
        !compile::obstacle_to_cross_build(cell, provisioner.policy().config).empty()) {
      provisioner.fetcher().progress->say(
          fmt("note: the tools and packages of {} stay open, since only an {} machine can build it", cell.id,
              cell.variant.machine));
      entries.set(cell.id, entry);
      continue;
    }
    const toolchain::CellTools tools =
        prepare_cell_tools(cell, prepare_toolchain(cell.variant, cell.platform, provisioner), provisioner);
    Value versions = Value::table({});
    for (const toolchain::Tool& tool : tools.tools) {
      if (shapes_the_wheel(tool.name)) versions.set(tool.name, tool.version);
    }
    toolchain::WheelsWanted wanted = {.requirements = cell.build.requirements,
                                      .platform = {.machine = sys::host_machine()}};
    for (const std::string& requirement : sources->second.requirements)
      add_unique(wanted.requirements, requirement);
    entry.set("tools", versions);
    entry.set("build_packages",
              resolve_versions(tools.python, wanted, provisioner.with_indexes(cell.indexes)));
    if (const Strings packages = tested_only(cell, tools.python, provisioner); !packages.empty())
      entry.set("test_packages", packages);
    entries.set(cell.id, entry);
  }
  document_.set("cells", entries);
  add_pins(provisioner);
}

void Lock::add_folders(const recipe::Cell& cell, const store::Provenance& made_from) {
  for (size_t i = 0; i < std::min(cell.sources.size(), made_from.sources.size()); ++i) {
    const store::Provenance::Source& used = made_from.sources[i];
    if (!used.commit.empty() || used.uncommitted.empty()) continue;
    Value folders = document_["folders"].is_null() ? Value::table({}) : document_["folders"];
    folders.set(key_of(cell.sources[i]), mapped(used.uncommitted, mark_of));
    document_.set("folders", folders);
  }
}

void Lock::add_folders(const std::vector<recipe::Cell>& cells, compile::Snapshots& snapshots) {
  for (const recipe::Cell& cell : cells) {
    store::Provenance now;
    for (const recipe::Source& source : cell.sources) {
      store::Provenance::Source& used = now.sources.emplace_back();
      if (source.kind == Kind::Local && sys::is_folder(source.path) &&
          document_["commits"][key_of(source)].is_null())
        used.uncommitted = snapshots.of_folder(source).fingerprints.of_uncommitted;
    }
    add_folders(cell, now);
  }
}

void Lock::add_pins(const toolchain::Provisioner& provisioner) {
  document_.set("conda", provisioner.conda_pins().all());
  if (const Value debian = provisioner.debian_pins().all(); !debian.fields().empty())
    document_.set("debian", debian);
}

void Lock::hold_sources(recipe::Cell& cell, std::set<fs::path>& checked) const {
  for (recipe::Source& source : cell.sources) {
    if (const Value& files = document_["folders"][key_of(source)];
        !files.is_null() && source.kind == Kind::Local)
      cell.locked_files[static_cast<size_t>(&source - cell.sources.data())] = files.texts();
    const Value& commit = document_["commits"][key_of(source)];
    if (source.kind == Kind::Git) {
      if (commit.is_null() || commit.text().starts_with('-'))
        document_.refuse(fmt("the lock has no commit for {}; lock again", key_of(source)));
      source.reference_kind = recipe::Source::Reference::Commit;
      source.reference = commit.text();
    } else if (!commit.is_null() && checked.insert(source.path).second) {
      const std::string head = head_of(source);
      if (head != commit.text())
        document_.refuse(fmt("the lock is for commit {}, but {} is at {}", commit.text(), source.path,
                             head.empty() ? "none" : head));
    }
  }
}

void Lock::hold(recipe::Cell& cell, std::set<fs::path>& checked) const {
  hold_sources(cell, checked);
  if (document_["cells"].is_null()) return;
  const Value& entry = document_["cells"][cell.id];
  if (entry.is_null()) document_.refuse(fmt("the lock does not have the cell {}", cell.id));
  if (entry["version"].text() != cell.full_version())
    document_.refuse(fmt("the lock has {} at version '{}', but the recipe now gives '{}'", cell.id,
                         entry["version"].text(), cell.full_version()));
  for (const auto& [name, version] : entry["tools"].fields()) cell.locked_versions[name] = version.text();
  toolchain::choose_locked_rocm(cell.locked_versions, cell.variant.rocm);
  append(cell.build.requirements, entry["build_packages"].texts());
  Strings packages = entry["test_packages"].texts();
  append(packages, entry["build_packages"].texts());
  for (recipe::Against& against : cell.against)
    against.locked = toolchain::version_among(packages, against.package);
  for (recipe::Dependency& dependency : cell.dependencies) {
    if (dependency.provider == "wheel" && cell.locked_versions.contains(dependency.name))
      dependency.version = "==" + cell.locked_versions.at(dependency.name);
  }
}

std::vector<recipe::Cell> Lock::plan(const recipe::Recipe& recipe, recipe::Selection selection,
                                     const policy::Policy& policy) const {
  if (document_["project"].text() != recipe.project)
    document_.refuse(
        fmt("the lock is for the project '{}', not '{}'", document_["project"].text(), recipe.project));
  selection.newest = newest();
  if (document_["nightly"].flag())
    selection.night = {.date = document_["date"].text(), .version = document_["source_version"].text()};
  // With nothing selected, it builds what was locked.
  if (!document_["cells"].is_null() && selection.archs.empty() && selection.variants.empty() &&
      selection.cells.empty() && selection.pythons.empty())
    selection.cells = cells_against(document_["cells"], recipe::parse_axes(selection.against));
  std::vector<recipe::Cell> cells = recipe::plan(recipe, selection, policy);
  std::set<fs::path> checked;
  for (recipe::Cell& cell : cells) {
    hold(cell, checked);
    // A flag that contradicts the lock must fail its check of the tools, and not be ignored.
    cell.variant.rocm.apply(selection.rocm);
  }
  return cells;
}

void Lock::pin(const toolchain::Provisioner& provisioner) const {
  for (const auto& [request, packages] : document_["conda"].fields())
    provisioner.conda_pins().record(request, packages.texts());
  for (const auto& [request, packages] : document_["debian"].fields())
    provisioner.debian_pins().record(request, packages);
}

SourceCounts Lock::source_counts(const recipe::Cell& cell) const {
  const Value& entry = document_["cells"][cell.id];
  return {.gpu_files = entry["gpu_files"].integer(), .host_files = entry["host_files"].integer()};
}

Strings Lock::projects() const {
  Strings all = document_["project"].texts();
  for (const Field& cell : document_["cells"].fields()) {
    if (!cell.value["project"].is_null()) add_unique(all, cell.value["project"].text());
  }
  return all;
}

Strings Lock::versions() const {
  Strings all;
  for (const Field& cell : document_["cells"].fields()) add_unique(all, cell.value.at("version").text());
  return all;
}

std::string Lock::text() const { return to_json(document_); }

void require_locked_files(const recipe::Cell& cell, const compile::Sources& sources) {
  for (const auto& [number, marks] : cell.locked_files) {
    const compile::Snapshots::Folder* folder = sources.snapshot_of(number);
    if (!folder || !folder->head.commit.empty())
      fail("the lock is for a plain folder, which {} is not; lock again", cell.sources[number].path);
    std::set<std::string> missing(marks.begin(), marks.end());
    Strings others;
    for (const auto& file : folder->fingerprints.of_uncommitted) {
      if (missing.erase(mark_of(file)) == 0) others.push_back(file.first);
    }
    if (!missing.empty())
      fail("{} no longer has {} that the lock has{}; restore the folder, or lock again",
           cell.sources[number].path, count_of(missing.size(), "file"),
           others.empty() ? "" : fmt(" (changed or new: {})", abridged(others)));
  }
}

void require_locked_tools(const recipe::Cell& cell, const std::vector<toolchain::Tool>& tools) {
  for (const auto& [name, version] : cell.locked_versions) {
    const toolchain::Tool* tool = find_by(tools, &toolchain::Tool::name, name);
    if (!tool || (tool->version != version && tool->version_in_old_locks != version)) {
      fail(
          "the lock has {} {}, but this machine would use {}. Install that version, or take this machine's "
          "own off PATH so that the locked one is fetched",
          name, version, tool ? tool->text() : "another tool in its place");
    }
  }
}

}  // namespace wheelsmith::pipeline
