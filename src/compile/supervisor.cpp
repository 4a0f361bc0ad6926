#include "compile/supervisor.hpp"

#include "base/error.hpp"
#include "compile/call_outline.hpp"
#include "compile/placeholders.hpp"
#include "sys/deadline.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {
namespace {

/// The Pythons of a variant compile much the same files, wherever the recipe lies.
std::string costs_key(const recipe::Cell& cell) {
  return "costs-" + sys::fingerprint({cell.project, cell.pinned_variant()});
}

std::vector<SourceFile> sources_in(const fs::path& tree) {
  std::vector<SourceFile> sources;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
    if (is_cacheable_source(entry.path()) && !entry.is_symlink() && entry.is_regular_file())
      sources.push_back({.unit = unit_of(entry.path(), tree.parent_path()), .size = entry.file_size()});
  }
  return sources;
}

}  // namespace

bool has_known_costs(const recipe::Cell& cell, const store::Cache& cache, shared_cache::SharedCache* shared) {
  shared_cache::Traffic uncounted;
  return sys::is_file(cache.root() / "notes" / costs_key(cell)) ||
         (shared && shared->get(costs_key(cell), uncounted));
}

Supervisor::Supervisor(const RunResources& resources, const recipe::Cell& cell,
                       const toolchain::Toolchain& toolchain, const store::Cache& cache,
                       CompilerRecord record)
    : resources_(&resources),
      toolchain_(&toolchain),
      record_(std::move(record)),
      costs_key_(costs_key(cell)),
      costs_file_(cache.place("notes") / costs_key_),
      settings_{.folder = folder_.path(),
                .gate_folder = resources.gate_folder.path(),
                .limits = resources.limits,
                .memory_per_job = cell.build.memory_per_job,
                .cell_folder = fs::weakly_canonical(record_.folder().parent_path()),
                .toolchain_folder = fs::weakly_canonical(toolchain.folder),
                .uses_ccache = find_by(toolchain.tools, &toolchain::Tool::name, "ccache") != nullptr,
                .notes_folder = sys::variable("CCACHE_NODIRECT").empty() ? cache.place("notes") : "",
                .shard = resources.shard} {
  if (sys::is_file(costs_file_)) costs_ = parse_costs(sys::read_file(costs_file_));
  if (!resources.shared_cache) return;
  traffic_.address = resources.shared_cache->address();
  shared_costs_ = parse_costs(resources.shared_cache->get(costs_key_, traffic_).value_or(""));
  costs_.insert(shared_costs_.begin(), shared_costs_.end());
  settings_.helper_socket = folder_.path() / "storage";
  helper_.emplace(settings_.helper_socket, *resources.shared_cache, traffic_);
}

void Supervisor::start(const fs::path& tree, unsigned jobs) {
  FileCosts expected = costs_;
  if (const Shard& shard = settings_.shard) {
    // Only the shared costs are the same for every shard.
    const std::string owners = owners_text(shared_costs_, sources_in(tree), shard.count);
    sys::write_file(settings_.owners_file(), owners);
    Placeholders(settings_).prepare(*toolchain_);
    std::erase_if(expected, [&](const auto& entry) {
      return entry.first.starts_with("link:") || owner_of(owners, entry.first, shard.count) != shard.number;
    });
  }
  if (!expected.empty()) time_left_.emplace(std::move(expected), jobs);
  calls_seen_.clear();
  sys::write_file(settings_.costs_file(), costs_text(costs_));
  settings_.start = CompilerCall::now();
  settings_file_ = settings_.save();
}

void Supervisor::add_variables(sys::Environment& environment) const {
  environment[RunSettings::variable] = settings_file_;
  if (!helper_) return;
  environment["CCACHE_REMOTE_STORAGE"] = helper_->ccache_setting();
  // What this machine has compiled before must reach the others too.
  environment.erase("CCACHE_NORESHARE");
  environment["CCACHE_RESHARE"] = "1";
}

std::string Supervisor::news() {
  const auto now = std::chrono::steady_clock::now();
  if (!time_left_ || now < next_news_) return "";
  for (const std::string& id : record_.ids()) {
    if (!calls_seen_.insert(id).second) continue;
    CompilerCall call = record_.call(id);
    // A call from before a stop says nothing of the pace.
    if (call.start < first_call_) call.cache_result = CompilerCall::CacheResult::Hit;
    time_left_->count(call);
  }
  std::string line = time_left_->text(CompilerCall::now());
  next_news_ = now + std::chrono::seconds(line.empty() ? 5 : 60);
  return line;
}

bool Supervisor::may_have_tripped_on_a_placeholder() const {
  return settings_.shard && !sys::list_folder(settings_.placeholders_folder(), "0*.json").empty() &&
         std::ranges::none_of(record_.calls(), [](const CompilerCall& call) {
           return call.kind == CompilerCall::Kind::Compile && !call.unit.empty() && call.exit_code != 0;
         });
}

std::pair<CompileReport, CacheUse> Supervisor::finish(bool is_complete) {
  helper_.reset();
  CompilerCalls calls = record_.calls();
  FileCosts costs = costs_of(calls, costs_);
  if (!is_complete || settings_.shard) costs.insert(costs_.begin(), costs_.end());
  const std::string text = costs_text(costs);
  if (!costs.empty()) sys::write_file(costs_file_, text);
  // Shards that are still to start must deal as this one did. A note tells the last build what each file
  // took.
  if (resources_->shared_cache && !settings_.shard && !costs.empty()) {
    try {
      const sys::DeadlineGrace briefly(std::chrono::seconds(1));
      resources_->shared_cache->put(costs_key_, text, text != costs_text(shared_costs_), traffic_);
    } catch (const Interrupted&) {
      if (!sys::has_deadline_come()) throw;
    }
  }

  std::erase_if(calls, [&](const CompilerCall& call) { return call.start < first_call_; });
  CompileReport report = {.shared_cache = traffic_};
  report.add(calls);
  if (!calls.empty()) {
    report.trace = record_.folder().parent_path() / "compile-trace.json";
    sys::write_file(report.trace, chrome_trace(calls));
  }
  if (settings_.shard) {
    report.shard = fmt("{}/{}", settings_.shard.number, settings_.shard.count);
    report.left_to_other_shards = Placeholders(settings_).objects_left_out();
  }
  return {report, CacheUse::of(calls, first_call_)};
}

}  // namespace wheelsmith::compile
