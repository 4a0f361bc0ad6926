#include "compile/call_description.hpp"

#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/code_hash.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

using CallKind = CompilerCall::Kind;

std::string real_path_of(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(sys::normal(path), ignored);
}

void read_cache_log(std::string_view log, CompilerCall& call) {
  // Links, probes, lists of dependencies and compiles that fail give no object to keep.
  if (call.exit_code != 0 || call.sources.empty() || call.kind == CallKind::Preprocess) return;
  const Strings obstacles = {"could_not_use_*",     "unsupported_*",     "multiple_source_files",
                             "compiled_and_linked", "internal_error",    "bad_input_file",
                             "modified_input_file", "preprocessor_error"};
  for (const std::string_view counter : lines(log)) {
    if (counter == "direct_cache_hit" || counter == "preprocessed_cache_hit") {
      call.cache_result = CompilerCall::CacheResult::Hit;
    } else if (counter == "cache_miss") {
      call.cache_result = CompilerCall::CacheResult::Miss;
    } else if (matches_any(obstacles, counter)) {
      call.cache_result = CompilerCall::CacheResult::Uncacheable;
      // The compile passed, so it is preprocess_for_key.sh that failed.
      call.why_uncacheable = counter == "preprocessor_error" ? "unsupported_code_directive" : counter;
      return;
    }
  }
}

/// The paths of a trace, by what was done with them.
struct TracedFiles {
  std::set<std::string_view> read;
  std::set<std::string_view> written;
  std::set<std::string_view> missing;

  TracedFiles(const std::string& trace, const Paths& own_folders) {
    Strings left_out = {"/proc/", "/sys/", "/dev/fd/", "/dev/std"};
    for (const fs::path& folder : own_folders) {
      if (!folder.empty()) append(left_out, Strings{folder.native() + "/", real_path_of(folder) + "/"});
    }
    for (size_t at = 0; at + 1 < trace.size();) {
      const char kind = trace[at];
      const std::string_view path(trace.c_str() + at + 1);
      at += path.size() + 2;
      if (std::ranges::any_of(left_out, [&](const std::string& start) { return path.starts_with(start); }))
        continue;
      if (kind == 'R') read.insert(path);
      if (kind == 'W') written.insert(path);
      if (kind == 'M') missing.insert(path);
    }
    for (const std::string_view path : written) {
      read.erase(path);
      missing.erase(path);
    }
  }
};

std::vector<CompilerCall::Object> objects_in(const fs::path& file) {
  std::vector<CompilerCall::Object> objects;
  try {
    for_each_object(file, [&](const std::string& name, const ByteSource& bytes) {
      const auto code = LinkedCode::of_object(bytes);
      objects.emplace_back(file, name, code ? code->size() : 0, code ? code->hash() : "");
    });
  } catch (const Error&) {
    return {};  // It was a temporary file.
  }
  return objects;
}

void add_output(const fs::path& path, CompilerCall& call) {
  const std::string real_path = real_path_of(path);
  if (!sys::is_file(path) || find_by(call.outputs, &CompilerCall::Output::path, real_path)) return;
  const std::vector<CompilerCall::Object> objects = objects_in(path);
  for (const CompilerCall::Object& object : objects) call.outputs.emplace_back(real_path, object.code_hash);
  if (!objects.empty()) return;
  CompilerCall::Output& output = call.outputs.emplace_back(real_path);
  if (call.kind != CallKind::Link) return;
  try {
    const sys::File file = sys::File::open(path);
    if (const auto code = LinkedCode::of(file)) output.code_hash = code->hash();
  } catch (const Error&) {
    return;  // Probes that run side by side may write and delete one file, and must not fail for that.
  }
}

/// Go's linker is linked statically, and sccache leaves the work to its server, so no trace shows what they
/// write.
Paths expected_outputs(const std::string& named, const Strings& options, const CompilerCall& call) {
  if (!named.empty()) return {named};
  if (!contains(options, "-c")) return {};
  for (const std::string& word : options) {
    if (word.starts_with("-o") && sys::is_file(word.substr(2))) return {word.substr(2)};
  }
  return mapped(call.sources,
                [](const fs::path& source) { return source.filename().replace_extension(".o"); });
}

/// `language` is the value of the last -x.
bool is_source_file(const std::string& word, const std::string& language) {
  static const Strings suffixes = words(".c .cc .cpp .cxx .c++ .cu .hip .s .i .ii .f .f90 .rs");
  if (word.starts_with('-')) return false;
  const std::string suffix = lower(fs::path(word).extension().native());
  return (contains(suffixes, suffix) || (language != "none" && suffix != ".o")) && sys::is_file(word);
}

}  // namespace

std::string read_options(const Strings& options, CompilerCall& call) {
  const Strings with_a_value = words(
      "-o --output-file -x -MF -MT -MQ -include -include-pch -imacros -I -isystem -L -D -U -ccbin -optf "
      "--options-file --config -specs");
  const Strings only_preprocess = words("-E --preprocess -M -MM -fsyntax-only");
  const Strings only_compile = words(
      "-c --compile -S -dc --device-c -dw --device-w -ptx --ptx -cubin --cubin -fatbin --fatbin --genco");
  std::string output;
  std::string language = "none";
  // A library that objcopy writes is only a copy of one that something else has linked.
  call.kind =
      call.is_of_an_assembler() || call.compiler().ends_with("objcopy") ? CallKind::Compile : CallKind::Link;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    const bool has_a_value = contains(with_a_value, word) || (word.starts_with("-X") && !word.contains('='));
    const std::string value = has_a_value && i + 1 < options.size() ? options[++i] : "";
    if (word == "-o" || word == "--output-file") output = value;
    if (word.starts_with("-x")) language = word.substr(2) + value;
    if (word == "-G" || word == "--device-debug") call.has_device_debug_code = call.compiler() == "nvcc";
    if (contains(only_preprocess, word)) call.kind = CallKind::Preprocess;
    if ((contains(only_compile, word) || language.ends_with("-header")) && call.kind == CallKind::Link)
      call.kind = CallKind::Compile;
    if (is_source_file(word, language)) call.sources.push_back(real_path_of(word));
  }
  return output;
}

void describe_and_add(CompilerCall call, const CallEvidence& evidence, const RecorderSettings& settings,
                      const CompilerRecord& record) {
  const std::string named_output = read_options(evidence.options, call);
  read_cache_log(evidence.cache_log, call);
  const bool has_gpu_source = std::ranges::any_of(
      call.sources, [](const std::string& source) { return matches_any({"*.cu", "*.hip"}, source); });
  if (call.targets.empty() && has_gpu_source) call.targets = settings.targets;

  TracedFiles traced(evidence.trace, evidence.own_folders);
  if (call.exit_code == 0) {
    for (const std::string_view path : traced.written) add_output(path, call);
    for (const fs::path& path : expected_outputs(named_output, evidence.options, call))
      add_output(path, call);
    if (call.outputs.empty() && call.kind == CallKind::Link) call.kind = CallKind::Query;
  }
  // On a hit, only ccache reads a source that needs no preprocessor, and ccache is not traced.
  call.was_traced = call.outputs.empty() || call.sources.empty() ||
                    std::ranges::any_of(call.sources, [&](const std::string& source) {
                      return traced.read.contains(source) || matches_any({"*.s", "*.i", "*.ii"}, source);
                    });
  Strings named = call.sources;
  for (const fs::path& file : evidence.options_files)
    append(named, Strings{sys::normal(file), real_path_of(file)});
  traced.read.insert(named.begin(), named.end());

  FilesSeen files = {.missing = {traced.missing.begin(), traced.missing.end()}};
  const std::string cache = real_path_of(settings.cache_root) + "/";
  const std::string cell = real_path_of(record.folder().parent_path()) + "/";
  for (const std::string_view path : traced.read) {
    // Outside the cache, this leaves out devices, folders and temporary files.
    if (path.starts_with(cache) || sys::is_file(path)) files.read.push_back(path);
    if (path.starts_with(cell) && matches_any({"*.o", "*.obj", "*.a"}, path))
      append(call.objects, objects_in(path));
  }
  record.add(call, files);
}

}  // namespace wheelsmith::compile
