#include "compile/call_outline.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/call_description.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"

namespace wheelsmith::compile {
namespace {

bool has_option(const Strings& options, const Strings& patterns) {
  return std::ranges::any_of(options, [&](const std::string& word) { return matches_any(patterns, word); });
}

/// A probe that is taken for a real file only makes a shard's work useless, and a real file that is taken for
/// a probe is compiled by every shard. So a wrong guess costs time, and nothing else.
bool looks_like_a_probe(const CompilerCall& call, const Strings& options, const RunSettings& run) {
  const Strings of_tools = {"*/CMakeFiles/CMakeScratch/*", "*/CMakeFiles/CMakeTmp/*",
                            "*/CMakeFiles/_CMakeLTO*",     "*/CMakeFiles/[0-9]*/CompilerId*",
                            "*/meson-private/*",           "*/conftest*"};
  if (matches_any(of_tools, fs::current_path().native() + "/") ||
      std::ranges::any_of(call.sources, [&](const std::string& file) { return matches_any(of_tools, file); }))
    return true;
  // A script that probes by itself asks for no dependency file. It writes a small source just before the
  // call, or has one whose name says what it is for.
  if (call.sources.size() != 1 ||
      has_option(options, {"-MD", "-MMD", "--generate-*dependencies-with-compile"}))
    return false;
  const fs::path source = call.sources.front();
  constexpr std::uint64_t small = 4096;
  std::error_code is_gone;
  if (fs::file_size(source, is_gone) > small) return false;
  const std::int64_t written =
      std::chrono::nanoseconds(
          fs::file_time_type::clock::to_sys(fs::last_write_time(source, is_gone)).time_since_epoch())
          .count();
  constexpr std::int64_t just_now = 2'000'000'000;
  return (written > run.start && CompilerCall::now() - written < just_now) ||
         matches_any({"*/test*", "*check*", "*probe*", "*/has_*", "*/have_*", "*/try_*"},
                     lower((source.parent_path().filename() / source.filename()).native()));
}

std::string_view first_part_of_name(const fs::path& file) {
  return split_once(base_name(file.native()), ".").first;
}

}  // namespace

bool is_cacheable_source(const fs::path& file) {
  return contains(std::array{".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"}, file.extension().native());
}

std::string unit_of(const fs::path& real_path, const fs::path& cell_folder) {
  Strings parts = split(real_path.lexically_relative(cell_folder).native(), '/');
  // Build folders are named at random, or after the Python.
  if (parts.size() > 2 && parts.front() == "tmp") parts.erase(parts.begin() + 1);
  std::erase_if(parts, [](const std::string& part) { return part == ".." || part.starts_with(".mesonpy-"); });
  if (parts.size() > 1 && parts.front() == "source") parts.erase(parts.begin());
  std::string name = join(parts, "/");
  for (const std::string_view mark : {"cpython-3", "python3", "cp3"}) {
    for (size_t at = name.find(mark); at != std::string::npos; at = name.find(mark, at + 1)) {
      const size_t digits = at + mark.size();
      size_t end = digits;
      while (end < name.size() && (is_digit(name[end]) || (end == digits && name[end] == '.'))) ++end;
      if (end > digits + 1) name.erase(digits, end - digits + (name[end] == 't' ? 1 : 0));
    }
  }
  return sys::percent_encoded(name, "/+");
}

CallOutline CallOutline::of(const std::string& program, const Strings& options, const RunSettings& run) {
  if (run.folder.empty()) return {};
  CompilerCall call = {.command = {program}};
  CallOutline outline = {.output = read_options(options, call)};
  outline.kind = call.kind;
  if (call.kind == CompilerCall::Kind::Preprocess || (call.sources.empty() && outline.output.empty()))
    return outline;
  outline.is_probe =
      outline.output == "/dev/null" || contains(options, "-") || looks_like_a_probe(call, options, run);
  if (outline.is_probe) return outline;

  if (call.kind == CompilerCall::Kind::Link || call.sources.size() != 1) {
    const fs::path named = outline.output.empty() ? fs::path(call.sources.front()) : outline.output;
    outline.unit = "link:" + unit_of(run.cell_folder / named.filename(), run.cell_folder);
    return outline;
  }
  const fs::path source = call.sources.front();
  outline.unit = unit_of(source, run.cell_folder);
  // One source may be compiled many times, with other macros, into objects of other names.
  if (!outline.output.empty() && !first_part_of_name(outline.output).ends_with(first_part_of_name(source)))
    outline.unit += ":" + unit_of(run.cell_folder / outline.output.filename(), run.cell_folder);

  const bool makes_an_object =
      has_option(options, {"-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"}) &&
      !has_option(options, {"-S", "*-header", "-fmodule*", "--cuda-device-only", "--offload-device-only",
                            "--genco"}) &&
      (!outline.output.empty() || !has_option(options, {"-o*", "--output-*"}));
  if (!makes_an_object || !is_cacheable_source(source) || !sys::is_inside(program, run.toolchain_folder))
    return outline;
  outline.source = source;
  if (outline.output.empty()) outline.output = source.filename().replace_extension(".o");
  return outline;
}

}  // namespace wheelsmith::compile
