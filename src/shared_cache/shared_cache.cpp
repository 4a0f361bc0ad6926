#include "shared_cache/shared_cache.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::shared_cache {
namespace {

constexpr size_t seal_size = 32;

/// Each entry starts with this. It covers the key too, so a sound entry under another key is no hit.
std::string seal_of(std::string_view key, std::string_view value) {
  sys::Hasher hasher;
  hasher.add(key);
  hasher.add(value);
  return hasher.finish();
}

std::string name_in_store(std::string_view key) { return hex(seal_of(key, "")); }

}  // namespace

SharedCache::SharedCache(std::unique_ptr<ObjectStore> store, std::string address, bool is_read_only)
    : store_(std::move(store)), address_(std::move(address)), is_read_only_(is_read_only) {}

void SharedCache::attempt(CircuitBreaker& breaker, std::int64_t& failures, Traffic& traffic,
                          const std::function<void()>& request) {
  using Time = std::chrono::steady_clock;
  const auto count_failure = [&](const std::string& error) {
    ++failures;
    if (traffic.error.empty()) traffic.error = error;
  };
  std::unique_lock lock(mutex_);
  // A store that cannot be read is not written either, but one may well refuse only writes.
  for (const CircuitBreaker* each : {&reading_, &breaker}) {
    if (Time::now() >= each->closed_until) continue;
    count_failure(each->error);
    return;
  }
  lock.unlock();
  try {
    request();
    lock.lock();
    breaker.failures_in_a_row = 0;
  } catch (const std::runtime_error& error) {
    lock.lock();
    breaker.error = error.what();
    count_failure(breaker.error);
    if (++breaker.failures_in_a_row > 1)
      breaker.closed_until = Time::now() + std::chrono::seconds(30) * std::min(breaker.failures_in_a_row, 20);
  }
}

std::optional<std::string> SharedCache::get(std::string_view key, Traffic& traffic) {
  std::optional<std::string> entry;
  attempt(reading_, traffic.failed_reads, traffic, [&] { entry = store_->get(name_in_store(key)); });
  if (!entry) return std::nullopt;
  const std::string seal = entry->substr(0, seal_size);
  entry->erase(0, seal_size);
  const bool is_sound = seal == seal_of(key, *entry);
  const std::scoped_lock lock(mutex_);
  ++(is_sound ? traffic.fetched : traffic.damaged);
  if (!is_sound) return std::nullopt;
  traffic.bytes_fetched += entry->size();
  return entry;
}

bool SharedCache::put(std::string_view key, std::string_view value, bool overwrites, Traffic& traffic) {
  if (is_read_only_) return false;
  bool is_stored = false;
  attempt(writing_, traffic.failed_writes, traffic, [&] {
    if (!overwrites && store_->has(name_in_store(key))) return;
    store_->put(name_in_store(key), seal_of(key, value).append(value));
    is_stored = true;
  });
  if (!is_stored) return false;
  const std::scoped_lock lock(mutex_);
  ++traffic.stored;
  traffic.bytes_stored += value.size();
  return true;
}

void SharedCache::close(bool trims) {
  if (!is_read_only_) store_->close(trims);
}

}  // namespace wheelsmith::shared_cache
