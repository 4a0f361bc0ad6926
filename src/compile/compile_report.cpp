#include "compile/compile_report.hpp"

#include <ranges>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/url.hpp"

namespace wheelsmith::compile {
namespace {

std::string name_for_people(const CompilerCall& call) {
  if (!call.unit.empty()) return replace_all(sys::percent_decoded(call.unit), "link:", "the link of ");
  return fmt("{} {}", call.compiler(), call.sources.empty() ? "" : base_name(call.sources.front()));
}

}  // namespace

void CompileReport::add(std::span<const CompilerCall> calls) {
  std::vector<FileFigures> files;
  for (const CompilerCall& call : calls) {
    if (call.ran_again_alone) run_again_alone.push_back(name_for_people(call));
    if (call.unit.empty() || call.cache_result == CompilerCall::CacheResult::Hit) continue;
    compiler_seconds += call.seconds;
    files.push_back({.file = name_for_people(call),
                     .seconds = call.seconds,
                     .peak_memory = call.peak_memory,
                     .size = call.output_size});
  }
  const auto take = [&](auto figure, size_t count) {
    std::ranges::stable_sort(files, std::greater(), figure);
    for (const FileFigures& file : files | std::views::take(count)) {
      if (!find_by(costliest_files, &FileFigures::file, file.file)) costliest_files.push_back(file);
    }
  };
  take(&FileFigures::seconds, 5);
  take(&FileFigures::peak_memory, 3);
  take(&FileFigures::size, 3);
}

std::string chrome_trace(std::span<const CompilerCall> calls) {
  const auto microseconds = [](double seconds) { return static_cast<std::int64_t>(seconds * 1e6); };
  std::vector<std::pair<std::int64_t, const CompilerCall*>> by_start;
  for (const CompilerCall& call : calls)
    by_start.emplace_back(((call.start - calls.front().start) / 1000) + microseconds(call.waited), &call);
  std::ranges::sort(by_start);
  // The events of one track must not overlap, so each takes the first that is free.
  std::vector<std::int64_t> ends;
  Strings events;
  for (const auto& [start, call] : by_start) {
    size_t track = 0;
    while (track < ends.size() && ends[track] > start) ++track;
    ends.resize(std::max(ends.size(), track + 1));
    ends[track] = start + microseconds(call->seconds);
    const char* category = call->cache_result == CompilerCall::CacheResult::Hit ? "hit" : "compile";
    if (call->kind == CompilerCall::Kind::Link) category = "link";
    if (call->unit.empty()) category = "probe";
    events.emplace_back(
        to_json_line(Value::table({{"name", name_for_people(*call)},
                                   {"cat", category},
                                   {"ph", "X"},
                                   {"pid", 1},
                                   {"tid", track + 1},
                                   {"ts", start},
                                   {"dur", microseconds(call->seconds)},
                                   {"args", Value::table({{"compiler", call->compiler()},
                                                          {"cpu_seconds", call->cpu_seconds},
                                                          {"peak_memory", call->peak_memory},
                                                          {"output_size", call->output_size},
                                                          {"seconds_waited", call->waited},
                                                          {"exit_code", call->exit_code}})}})));
  }
  return fmt("{{\"traceEvents\": [\n{}\n]}}\n", join(events, ",\n"));
}

void TimeLeft::count(const CompilerCall& call) {
  const auto known = left_.extract(call.unit);
  if (!known || call.cache_result != CompilerCall::CacheResult::Miss) return;
  if (misses_++ == 0) first_miss_ = call.start;
  expected_of_misses_ += known.mapped().seconds;
}

std::string TimeLeft::text(std::int64_t now) const {
  if (misses_ == 0 || now <= first_miss_) return "";
  double work = 0;
  for (const auto& [unit, cost] : left_) work += cost.seconds;
  // The pace so far tells of this machine and its memory, once enough files have ended.
  const double pace = misses_ < size_t{4} * jobs_
                          ? static_cast<double>(std::clamp<size_t>(left_.size(), 1, jobs_))
                          : expected_of_misses_ / (static_cast<double>(now - first_miss_) / 1e9);
  const auto seconds = static_cast<std::int64_t>(work / std::max(pace, 0.01));
  if (seconds < 20) return "";
  const std::int64_t minutes = (seconds + 30) / 60;
  std::string time = minutes < 60 ? fmt("{} min", minutes) : fmt("{} h {} min", minutes / 60, minutes % 60);
  if (seconds < 100) time = fmt("{} s", seconds);
  return fmt("{} of {} files are done; about {} is left, unless the cache has more of them",
             total_ - left_.size(), total_, time);
}

}  // namespace wheelsmith::compile
