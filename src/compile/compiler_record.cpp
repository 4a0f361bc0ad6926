#include "compile/compiler_record.hpp"

#include <chrono>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/json_mapping.hpp"
#include "sys/deflate.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/inflate.hpp"

namespace wheelsmith::compile {

// The mappings would hide this function from the rest of the folder, which is compiled as one unit.
using wheelsmith::to_json;

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-type-traits, misc-use-internal-linkage): nlohmann's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(CompilerCall::Kind, {{CompilerCall::Kind::Query, "query"},
                                                  {CompilerCall::Kind::Preprocess, "preprocess"},
                                                  {CompilerCall::Kind::Compile, "compile"},
                                                  {CompilerCall::Kind::Link, "link"}})
NLOHMANN_JSON_SERIALIZE_ENUM(CompilerCall::CacheResult,
                             {{CompilerCall::CacheResult::NotAsked, "not_asked"},
                              {CompilerCall::CacheResult::Hit, "hit"},
                              {CompilerCall::CacheResult::Miss, "miss"},
                              {CompilerCall::CacheResult::Uncacheable, "uncacheable"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CompileCost, seconds, peak_memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CompilerCall::Output, path, code_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CompilerCall::Object, path, member, code_size, code_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CompilerCall, id, kind, folder, command, sources, objects,
                                                outputs, targets, dropped_targets, asked_for_native_cpu,
                                                has_device_debug_code, was_traced, start, waited, seconds,
                                                cpu_seconds, peak_memory, output_size, unit, cost,
                                                ran_again_alone, exit_code, cache_result, why_uncacheable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RecorderSettings, machine, targets, cuts_targets, cpu_level,
                                                config_folder, cache_root)
// NOLINTEND(modernize-avoid-c-arrays, modernize-type-traits, misc-use-internal-linkage)

namespace {

/// A list of files starts with the size of its text, and the rest is that text, deflated.
constexpr size_t size_field = 8;
constexpr char read_mark = 'R';
constexpr char missing_mark = 'M';

template <class Record>
Record read_record(const fs::path& file) {
  try {
    return Json::parse(sys::read_file(file)).get<Record>();
  } catch (const Json::exception& error) {
    fail("{} is damaged: {}", file, error.what());
  }
}

void write_record(const fs::path& file, const Json& record) {
  sys::write_file(file, record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace

bool CompilerCall::is_of_an_assembler() const { return matches_any({"as", "*-as", "[ny]asm"}, compiler()); }

std::int64_t CompilerCall::now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

fs::path CompilerRecord::file_of(const std::string& id, std::string_view suffix) const {
  return folder_ / "calls" / fmt("{}.{}", id, suffix);
}

RecorderSettings CompilerRecord::settings() const {
  return read_record<RecorderSettings>(folder_ / "settings.json");
}

void CompilerRecord::save(const RecorderSettings& settings) const {
  write_record(folder_ / "settings.json", settings);
}

void CompilerRecord::add(const CompilerCall& call, const FilesSeen& files) const {
  std::string text;
  for (const std::string_view path : files.read) text.append(1, read_mark).append(path).push_back('\0');
  for (const std::string_view path : files.missing) text.append(1, missing_mark).append(path).push_back('\0');
  sys::write_file(file_of(call.id, "files"),
                  encode_number(text.size(), size_field) + sys::deflate_part(text, true));
  write_record(file_of(call.id, "json"), call);
}

Strings CompilerRecord::ids() const {
  return mapped(sys::list_folder(folder_ / "calls", "*.json"),
                [](const fs::path& file) { return file.stem().native(); });
}

CompilerCall CompilerRecord::call(const std::string& id) const {
  return read_record<CompilerCall>(file_of(id, "json"));
}

CompilerCalls CompilerRecord::calls() const {
  return mapped(ids(), [&](const std::string& id) { return call(id); });
}

void CompilerRecord::for_each_file(const CompilerCall& call,
                                   const std::function<void(std::string_view, bool)>& visit) const {
  const sys::File file = sys::File::open(file_of(call.id, "files"));
  const std::uint64_t size = ByteReader(file.bytes(0, size_field)).u64();
  const std::string text =
      sys::InflatedSource(Slice(file, size_field, file.size() - size_field), size).bytes(0, size);
  for (size_t at = 0; at < text.size();) {
    const std::string_view entry(text.c_str() + at);
    visit(entry.substr(1), entry.front() == read_mark);
    at += entry.size() + 1;
  }
}

std::int64_t CacheUse::uncached_total() const {
  std::int64_t total = 0;
  for (const auto& [reason, count] : uncached) total += count;
  return total;
}

CacheUse CacheUse::of(std::span<const CompilerCall> calls, std::int64_t since) {
  using enum CompilerCall::CacheResult;
  CacheUse use;
  for (const CompilerCall& call : calls) {
    if (call.start < since) continue;
    if (call.cache_result == Hit) ++use.hits;
    if (call.cache_result == Miss) ++use.misses;
    if (call.cache_result == Uncacheable) ++use.uncached[call.why_uncacheable];
  }
  return use;
}

}  // namespace wheelsmith::compile
