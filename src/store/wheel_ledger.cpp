#include "store/wheel_ledger.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::store {
namespace {

fs::path link_file(const std::string& place, const std::string& sha256, const Cache& cache) {
  return cache.root() / "copies" / sys::fingerprint({place, sha256});
}

}  // namespace

std::string place_of(const fs::path& wheel) { return fs::weakly_canonical(sys::normal(wheel)); }

WheelLedger::WheelLedger(fs::path file) : file_(std::move(file)), lock_(file_.native() + ".lock") {
  if (!sys::is_file(file_)) return;
  try {
    const Value saved = parse_json(sys::read_file(file_), file_);
    tests_ = TestHistory::read(saved["test_runs"], {});
    copies_ = saved["copies"].texts();
  } catch (const Error& error) {
    fail("{}\nThis file may have held a test failure. Delete it to go on", error.what());
  }
}

std::optional<fs::path> WheelLedger::find(const std::string& place, const std::string& sha256,
                                          const Cache& cache) {
  const fs::path link = link_file(place, sha256, cache);
  const fs::path ledger = sys::is_file(link) ? sys::read_file(link) : "";
  return sys::is_file(ledger) ? std::optional(ledger) : std::nullopt;
}

void WheelLedger::link(const std::string& place, const std::string& sha256, const Cache& cache) const {
  sys::write_file(link_file(place, sha256, cache), file_.native());
}

void WheelLedger::save() const {
  sys::write_file(file_, to_json(Value::table({{"test_runs", tests_.runs_json()}, {"copies", copies_}})));
}

bool WheelLedger::has_copy(const fs::path& wheel) const { return contains(copies_, place_of(wheel)); }

void WheelLedger::add_copy(const fs::path& wheel, const std::string& sha256, const Cache& cache) {
  add_unique(copies_, place_of(wheel));
  save();
  link(place_of(wheel), sha256, cache);
}

void WheelLedger::record(const TestRun& run) {
  if (run.ok() && tests_.runs().empty()) return;
  tests_.add(run);
  save();
  for (const fs::path copy : run.ok() ? Strings() : copies_) {
    if (!sys::is_file(copy) || sys::sha256_of_file(copy) != run.sha256) continue;
    update_manifest(copy, [&](Manifest& manifest) { manifest.record(copy, run); });
  }
}

void WheelLedger::dismiss(const std::string& sha256, const std::string& python, const std::string& reason) {
  if (!tests_.dismiss(sha256, python, reason).empty()) save();
}

}  // namespace wheelsmith::store
