#include "testing/pytest_process.hpp"

#include <array>

#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "testing/imports.hpp"

namespace wheelsmith::testing {
namespace {

using Clock = std::chrono::steady_clock;

/// The other side of run_pytest.py.
class Overseer {
 public:
  Overseer(const CleanRoom& room, const PytestOrders& orders)
      : room_(&room),
        orders_(&orders),
        folder_(room.folder() / "pytest"),
        limit_(room.wheel().request.settings.test_timeout_seconds) {}

  PytestAccount run() && {
    sys::reset_folder(folder_);
    sys::write_file(folder_ / "run_pytest.py", shipped("src/testing/run_pytest.py"));
    sys::write_file(folder_ / "events.jsonl", "");
    const Strings ignored = mapped(orders_->ignored_files,
                                   [&](const std::string& file) { return (orders_->root / file).string(); });
    sys::write_file(
        folder_ / "orders.json",
        to_json(Value::table({{"ignored", ignored}, {"modules", importable_modules(room_->wheel().facts)}})));
    sys::Command command = room_->python({"-s", folder_ / "run_pytest.py", folder_, "-q", "--color=no",
                                          "--continue-on-collection-errors", "--rootdir", orders_->root});
    append(command.argv, orders_->paths);
    command.folder = room_->folder() / "suite";
    command.time_limit = orders_->time_limit;
    command.keeps_going = [this] {
      read_events();
      is_stuck_ = limit_.count() > 0 && Clock::now() - last_event_ > patience();
      return !is_stuck_;
    };
    const sys::Outcome outcome = sys::run(command);
    read_events();
    explain_the_end(outcome);
    return std::move(account_);
  }

 private:
  /// Importing a framework may take far longer than any of its tests.
  static constexpr std::chrono::seconds least_between_tests{120};

  std::chrono::seconds patience() const {
    return running_.empty() ? std::max(limit_, least_between_tests) : limit_;
  }

  void read_events() {
    const sys::File events = sys::File::open(folder_ / "events.jsonl");
    std::string text = events.bytes(read_, events.size() - read_);
    text.resize(text.rfind('\n') + 1);
    read_ += text.size();
    for (const std::string_view line : lines(text)) take(parse_json(line, events.path()));
    if (!text.empty()) last_event_ = Clock::now();
  }

  void take(const Value& event) {
    const std::string kind = event["event"].text();
    if (kind == "collecting") collecting_ = event["id"].text();
    if (kind == "uncollected") account_.uncollected.push_back(Case::from_json(event));
    if (kind == "found")
      found_.push_back({.id = event["id"].text(),
                        .markers = event["markers"].texts(),
                        .is_deselected = event["deselected"].flag()});
    if (kind == "closing") is_closing_ = true;
    if (kind == "impostor")
      account_.problem =
          fmt("the suite took {} from {}, and not from the wheel; name only the folder of the tests",
              event["module"].text(), event["file"].text());
    if (kind == "started") running_ = event["id"].text();
    if (kind == "finished") has_finished_ = true;
    if (kind == "collected") {
      collecting_.clear();
      account_.version = event["pytest"].text();
      sys::write_file(folder_ / "chosen.json", to_json(orders_->choose(found_)));
    }
    if (kind == "ended") {
      running_.clear();
      account_.tests.push_back(Case::from_json(event));
      orders_->after_each_test();
    }
  }

  void explain_the_end(const sys::Outcome& outcome) {
    const std::string stack =
        sys::is_file(folder_ / "stack.txt") ? sys::read_file(folder_ / "stack.txt") : "";
    const std::string details = stack.empty() ? last_lines(outcome.output, 15) : stack.substr(0, 20'000);
    const double seconds = std::chrono::duration<double>(Clock::now() - last_event_).count();
    const std::string cause =
        is_stuck_ ? fmt("timed out after {} s", patience().count()) : outcome.status_text();
    if (!is_stuck_ && outcome.timed_out_after) {
      account_.problem = fmt("the suite as a whole {}{}; see test.timeout", cause,
                             running_.empty() ? "" : ", in " + running_);
    } else if ((!running_.empty() && !is_closing_) || (!collecting_.empty() && !has_finished_)) {
      (running_.empty() ? account_.uncollected : account_.tests)
          .push_back({.id = running_.empty() ? collecting_ : running_,
                      .outcome = Outcome::Failed,
                      .message = is_stuck_ ? cause : fmt("it ended the process ({})", cause),
                      .details = details,
                      .seconds = seconds});
      account_.can_go_on = account_.problem.empty();
    } else if (!has_finished_ || account_.version.empty() || is_stuck_ ||
               !contains(std::array{0, 1, 5}, outcome.exit_code)) {
      // pytest's own codes are 1 for failures and 5 for no tests.
      account_.problem = fmt("the suite ended badly outside any test ({}):\n{}", cause, details);
    } else if (outcome.exit_code == 1 && !find_by(account_.tests, &Case::outcome, Outcome::Failed) &&
               !find_by(account_.uncollected, &Case::outcome, Outcome::Failed)) {
      account_.problem = fmt("pytest failed, though no test did:\n{}", details);
    }
  }

  const CleanRoom* room_;
  const PytestOrders* orders_;
  fs::path folder_;
  std::chrono::seconds limit_;
  std::uint64_t read_ = 0;
  Clock::time_point last_event_ = Clock::now();
  std::vector<FoundTest> found_;
  std::string collecting_;
  std::string running_;
  bool has_finished_ = false;
  bool is_closing_ = false;
  bool is_stuck_ = false;
  PytestAccount account_;
};

}  // namespace

PytestAccount run_pytest(const CleanRoom& room, const PytestOrders& orders) {
  return Overseer(room, orders).run();
}

}  // namespace wheelsmith::testing
