#include "compile/file_costs.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {

FileCosts costs_of(std::span<const CompilerCall> calls, const FileCosts& earlier) {
  FileCosts costs;
  for (const CompilerCall& call : calls) {
    if (call.unit.empty() || call.cost.seconds == 0) continue;
    CompileCost& cost = costs[call.unit];
    cost.seconds += call.cost.seconds;
    cost.peak_memory = std::max(cost.peak_memory, call.cost.peak_memory);
  }
  for (const CompilerCall& call : calls) {
    if (const auto known = earlier.find(call.unit); known != earlier.end()) costs.insert(*known);
  }
  return costs;
}

std::string costs_text(const FileCosts& costs) {
  std::string text;
  for (const auto& [unit, cost] : costs)
    text += fmt("\n{} {:.0f} {}", unit, cost.seconds * 1000, cost.peak_memory);
  return text;
}

FileCosts parse_costs(std::string_view text) {
  FileCosts costs;
  for (const std::string_view line : lines(text)) {
    const Strings fields = words(line);
    if (fields.size() != 3) continue;
    const auto milliseconds = parse_number(fields[1]);
    const auto peak = parse_number(fields[2]);
    if (milliseconds && peak)
      costs[fields[0]] = {.seconds = static_cast<double>(*milliseconds) / 1000, .peak_memory = *peak};
  }
  return costs;
}

std::string_view line_of_unit(std::string_view text, const std::string& unit) {
  const size_t at = text.find(fmt("\n{} ", unit));
  return at == std::string_view::npos ? "" : split_once(text.substr(at + 1), "\n").first;
}

std::string owners_text(const FileCosts& costs, std::vector<SourceFile> sources, unsigned count) {
  std::string text;
  // The slowest file that is left goes to the shard with the least work.
  std::vector<std::pair<double, std::string>> known;
  for (const auto& [unit, cost] : costs) {
    if (!unit.starts_with("link:")) known.emplace_back(-cost.seconds, unit);
  }
  std::ranges::sort(known);
  std::vector<double> loads(count);
  for (const auto& [minus_seconds, unit] : known) {
    const auto least = std::ranges::min_element(loads);
    *least -= minus_seconds;
    text += fmt("\n{} {}", unit, least - loads.begin() + 1);
  }

  // Files of one kind in one folder tend to cost alike, and to be compiled all or not at all. So they are
  // dealt in turn.
  std::erase_if(sources, [&](const SourceFile& source) { return costs.contains(source.unit); });
  std::ranges::sort(sources, {}, [](const SourceFile& source) {
    const std::string_view unit = source.unit;
    return std::tuple(unit.substr(unit.rfind('.') + 1), folder_of(unit), source.size, unit);
  });
  for (size_t i = 0; i < sources.size(); ++i) text += fmt("\n{} {}", sources[i].unit, (i % count) + 1);
  return text;
}

unsigned owner_of(std::string_view owners, const std::string& unit, unsigned count) {
  if (const auto dealt = parse_number(split_once(line_of_unit(owners, unit), " ").second))
    return static_cast<unsigned>(*dealt);
  sys::Hasher hasher;
  hasher.add(unit);
  return (ByteReader(hasher.finish()).u32() % count) + 1;
}

}  // namespace wheelsmith::compile
