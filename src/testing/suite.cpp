#include "testing/suite.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/deflate.hpp"
#include "sys/folder.hpp"
#include "testing/imports.hpp"
#include "testing/pytest_process.hpp"

namespace wheelsmith::testing {
namespace {

using Clock = std::chrono::steady_clock;

std::string file_of(const std::string& id) { return std::string(split_once(id, "::").first); }

class Suite {
 public:
  Suite(const CleanRoom& room, Skipping& skipping, Result& result)
      : room_(&room), request_(&room.wheel().request), skipping_(&skipping), result_(&result) {}

  void run() {
    locate();
    exclude_files();
    run_until_done();
    for (std::int64_t round = 0; round < request_->settings.reruns && !has_stopped_; ++round)
      rerun_failures();
    if (std::ranges::any_of(result_->problems,
                            [](const std::string& it) { return it.contains("No module named"); }))
      result_->problems.emplace_back(
          "if a package has that module, add it to test.requires or pass --require; otherwise put the file "
          "into a skip list");
    if (has_collected_) result_->unused_skips = skipping_->unused();
  }

 private:
  void locate() {
    const fs::path copy = copy_suite(*room_, *result_);
    root_ = sys::is_folder(copy) ? copy : copy.parent_path();
    if (copy.empty()) root_ = room_->site_packages();
    if (!copy.empty()) paths_ = {copy};
    for (const std::string& package : request_->settings.packages) {
      const fs::path path = root_ / replace_all(package, ".", "/");
      paths_.push_back(sys::is_folder(path) ? path : fs::path(path.native() + ".py"));
      if (!fs::exists(paths_.back()))
        fail<Rejected>("the wheel has no package {} to take tests from", package);
    }
  }

  /// By a hash, so that a test stays in its shard when others come and go.
  bool is_in_shard(const std::string& id) const {
    return sys::crc32(0, id) % request_->shard.count == request_->shard.number - 1;
  }

  void record(Case test) {
    if (const auto [position, is_new] = positions_.emplace(test.id, result_->tests.size()); is_new) {
      result_->tests.push_back(std::move(test));
    } else {
      result_->tests[position->second] = std::move(test);
    }
  }

  /// pytest never sees these, so they are not even imported.
  void exclude_files() {
    for (const fs::path& path : paths_) {
      for (const fs::path& file : sys::files_under(path)) {
        const std::string id = file.lexically_relative(root_);
        if (file.filename() == "conftest.py") exclude_if_skipped(file.parent_path());
        if (file.extension() != ".py" ||
            contains(Strings{"conftest.py", "__init__.py"}, file.filename().native()))
          continue;
        const recipe::Skip* skip = skipping_->entry_for(id);
        if (request_->recheck ? !skip && !skipping_->may_cover_tests_in(id) : skip != nullptr)
          ignored_.insert(id);
        if (!skip) continue;
        skipping_->excuse_entries_in(id);
        if (!request_->recheck && is_in_shard(id) &&
            matches_any({"test*", "*_test.py"}, file.filename().native()))
          record({.id = id, .outcome = Outcome::Skipped, .message = skip->reason});
      }
    }
  }

  /// pytest reads the conftest.py of some folders before it asks what to ignore.
  void exclude_if_skipped(const fs::path& folder) {
    if (!request_->recheck && folder != root_ && skipping_->entry_for(folder.lexically_relative(root_)))
      sys::remove_tree(folder / "conftest.py");
  }

  void sort_out(const FoundTest& test) {
    const recipe::Skip* skip = skipping_->entry_for(test.id);
    if (test.is_deselected || (request_->recheck && !skip)) return;
    if (!is_in_shard(test.id)) {
      result_->has_tests_in_other_shards |= !skip;
      return;
    }
    const auto is_gpu_marker = [&](const std::string& marker) {
      return contains(request_->settings.gpu_markers, marker);
    };
    if (skip && !request_->recheck) {
      record({.id = test.id, .outcome = Outcome::Skipped, .message = skip->reason});
    } else if (!room_->wheel().has_gpu &&
               (skipping_->needs_gpu(test.id) || std::ranges::any_of(test.markers, is_gpu_marker))) {
      record({.id = test.id, .outcome = Outcome::NotRun, .message = "it needs a GPU", .needs_gpu = true});
    } else {
      record({.id = test.id, .outcome = Outcome::NotRun, .message = "the suite never reached it"});
      pending_.insert(test.id);
      ++total_;
    }
  }

  Strings choose(const std::vector<FoundTest>& found) {
    if (!std::exchange(has_collected_, true)) {
      for (const FoundTest& test : found) sort_out(test);
    }
    for (const FoundTest& test : found) files_.insert(file_of(test.id));
    return {pending_.begin(), pending_.end()};
  }

  void take_uncollected(Case file) {
    ignored_.insert(file.id);
    const bool is_excused = request_->recheck && skipping_->entry_for(file.id);
    skipping_->excuse_entries_in(file.id);
    if (file.outcome == Outcome::Failed && !is_excused)
      add_unique(result_->problems, fmt("{} could not be collected: {}", file.id, file.message));
    if (file.outcome == Outcome::Failed || is_in_shard(file.id)) record(std::move(file));
  }

  PytestAccount run_once() {
    // A later process imports only the files that it still needs.
    std::set<std::string> ignored = ignored_;
    std::set<std::string> needed;
    for (const std::string& id : pending_) needed.insert(file_of(id));
    std::ranges::set_difference(files_, needed, std::inserter(ignored, ignored.end()));
    // pytest collects a file that it is given by name, whatever it is told to ignore.
    Paths paths = paths_;
    std::erase_if(paths,
                  [&](const fs::path& path) { return ignored.contains(path.lexically_relative(root_)); });
    if (paths.empty()) return {};

    PytestOrders orders = {.root = root_,
                           .paths = paths,
                           .ignored_files = {ignored.begin(), ignored.end()},
                           .choose = [this](const std::vector<FoundTest>& found) { return choose(found); },
                           .after_each_test = [this] { show_progress(); }};
    if (const std::chrono::seconds limit(request_->settings.timeout_seconds); limit.count() > 0)
      orders.time_limit = std::max(std::chrono::seconds(1),
                                   limit - std::chrono::floor<std::chrono::seconds>(Clock::now() - start_));
    return run_pytest(*room_, orders);
  }

  void show_progress() {
    ++ended_;
    if (Clock::now() - last_shown_ < std::chrono::seconds(30)) return;
    last_shown_ = Clock::now();
    room_->wheel().provisioner.fetcher().progress->say(
        fmt("{}: {} of {} tests have run", result_->wheel, std::min(ended_, total_), total_));
  }

  std::tuple<bool, size_t, size_t> progress() const {
    return {has_collected_, pending_.size(), ignored_.size()};
  }

  void run_until_done() {
    for (bool goes_on = true; goes_on;) {
      const auto before = progress();
      PytestAccount account = run_once();
      if (!account.version.empty()) result_->system.set("pytest", account.version);
      for (Case& file : account.uncollected) take_uncollected(std::move(file));
      for (Case& test : account.tests) {
        // Of two tests with one id, a failure must not be lost.
        if (pending_.erase(test.id) > 0 || test.outcome == Outcome::Failed) record(std::move(test));
      }
      if (!account.problem.empty()) result_->problems.push_back(account.problem);
      has_stopped_ = !account.problem.empty();
      goes_on = account.can_go_on && progress() != before && (!has_collected_ || !pending_.empty());
    }
    if (!pending_.empty() && !has_stopped_)
      result_->problems.push_back(fmt("the suite never reached {}: {}", count_of(pending_.size(), "test"),
                                      abridged({pending_.begin(), pending_.end()}, 3)));
  }

  void rerun_failures() {
    std::vector<Case> failures;
    for (const Case* test : result_->tests_that(Outcome::Failed)) {
      if (!ignored_.contains(test->id)) failures.push_back(*test);
    }
    if (failures.empty()) return;
    pending_.clear();
    for (const Case& test : failures) pending_.insert(test.id);
    run_until_done();
    for (Case& first : failures) {
      const Outcome again = result_->tests[positions_.at(first.id)].outcome;
      if (again == Outcome::Passed) first.outcome = Outcome::Flaky;
      if (again != Outcome::Failed) record(std::move(first));
    }
  }

  const CleanRoom* room_;
  const Request* request_;
  Skipping* skipping_;
  Result* result_;
  fs::path root_;
  Paths paths_;
  std::set<std::string> ignored_;
  std::set<std::string> files_;
  std::set<std::string> pending_;
  std::unordered_map<std::string, size_t> positions_;
  bool has_collected_ = false;
  bool has_stopped_ = false;
  size_t total_ = 0;
  size_t ended_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

}  // namespace

fs::path copy_suite(const CleanRoom& room, Result& result) {
  const fs::path& suite = room.wheel().request.suite;
  const fs::path place = room.folder() / "suite";
  // pytest looks upwards for its settings, and this one stops it.
  sys::write_file(room.folder() / "pytest.ini", "[pytest]\n");
  sys::make_folder(place);
  if (suite.empty()) return {};
  const bool is_folder = sys::is_folder(suite);
  const Strings top_names = mapped(importable_modules(room.wheel().facts), [](const std::string& module) {
    return std::string(split_once(module, ".").first);
  });
  const fs::path original = is_folder ? suite : suite.parent_path();
  const fs::path copy =
      place / (fs::exists(room.site_packages() / original.filename()) ? "tests" : original.filename());
  // A file of a package may import its neighbours.
  const bool is_whole = is_folder || sys::is_file(original / "__init__.py");
  for (const fs::path& entry :
       is_whole ? sys::list_folder(original) : Paths{suite, original / "conftest.py"}) {
    const std::string name = entry.filename();
    if (matches_any({".git", "__pycache__"}, name) || sys::is_inside(room.folder(), entry) ||
        sys::is_file(entry / "pyvenv.cfg"))
      continue;
    if (contains(top_names, entry.stem().native()) && (sys::is_folder(entry) || name.ends_with(".py"))) {
      result.notes.push_back(
          fmt("{} is left out of the suite, since it would hide the installed wheel", entry));
      continue;
    }
    for (const fs::path& file : sys::files_under(entry)) {
      if (file.parent_path().filename() == "__pycache__") continue;
      sys::make_folder((copy / file.lexically_relative(original)).parent_path());
      fs::copy_file(file, copy / file.lexically_relative(original));
    }
  }
  sys::make_folder(copy);
  return is_folder ? copy : copy / suite.filename();
}

void run_suite(const CleanRoom& room, Skipping& skipping, Result& result) {
  Suite(room, skipping, result).run();
}

}  // namespace wheelsmith::testing
