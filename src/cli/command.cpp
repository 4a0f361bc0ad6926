#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include "audit/waivers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "toolchain/python.hpp"

namespace wheelsmith::cli {

std::map<std::string, About>& commands() {
  static std::map<std::string, About> all;
  return all;
}

size_t position_of_command(const Strings& arguments) {
  size_t at = 0;
  while (at < arguments.size() && arguments[at].starts_with('-'))
    at += contains(Strings{"-j", "--jobs", "--config-dir"}, arguments[at]) ? 2 : 1;
  return std::min(at, arguments.size());
}

void CommonOptions::declare(CLI::App& parser) {
  add_text(parser, "--config-dir", "DIR", config_folder,
           "A folder that overrides and extends the shipped configs/");
  add_number(parser, "-j,--jobs", "N", jobs, {1, 4096}, "How many cores to use (default: all)");
}

unsigned CommonOptions::job_count() const {
  return jobs.value_or(std::min(sys::usable_cores(), sys::affordable_threads()));
}

void ConversionOutput::declare(CLI::App& parser) {
  add_text(parser, "-o,--output", "FILE", file, "Where the result goes (default: standard output)");
}

void ConversionOutput::write(const std::string& text, const Strings& left_out, const Context& context) const {
  if (!file.empty() && fs::exists(file)) fail("{} is there already; remove it first", file);
  file.empty() ? context.console.print(text) : sys::write_file(file, text);
  for (const std::string& what : left_out) context.console.say("not carried over: " + what);
}

void RecipeOptions::declare(CLI::App& parser) {
  declare_optional(
      parser, "A file, a folder or a shipped recipe (default: ./wheelsmith.toml, else ./pyproject.toml)");
  declare_selection(parser);
}

void RecipeOptions::declare_optional(CLI::App& parser, const std::string& help) {
  add_text(parser, "-r,--recipe", "RECIPE", name, help);
  add_list(parser, "--variant", "NAME", selection.variants, "A variant of the recipe");
  add_list(parser, "--cell", "ID", selection.cells, "One variant and Python, such as gfx950-cp312");
}

void RecipeOptions::declare_selection(CLI::App& parser) {
  add_list(parser, "--arch", "ARCH", selection.archs,
           "gfx950, gfx94X-dcgpu, gfx942+gfx950, sm_90, cuda-x86_64, cuda-aarch64 or cpu");
  add_list(parser, "--python", "VERSION", selection.pythons, "3.12, 3.14t, cp312 or 3.10-3.14");
  add_list(parser, "--against", "NAME=VERSION", selection.against,
           "Releases of a package to compile against, such as torch=2.11,2.12");
}

bool RecipeOptions::is_given() const {
  if (name.empty() && (!selection.variants.empty() || !selection.cells.empty()))
    fail("--variant and --cell select from a recipe; name it with -r");
  return !name.empty();
}

void RecipeOptions::declare_rocm(CLI::App& parser) {
  const auto& sources = recipe::RocmSettings::source_names;
  add_choice(parser, "--rocm", {sources.begin(), sources.end()}, selection.rocm.source,
             "Which ROCm to use: this machine's, AMD's SDK or the stand-in (default: the recipe's choice)");
  add_text(parser, "--rocm-index", "URL", selection.rocm.index, "Get AMD's SDK from this pip index");
  add_text(parser, "--rocm-tarball", "FILE", selection.rocm.tarball, "Take AMD's SDK from this tarball");
}

recipe::Recipe RecipeOptions::load(const Context& context) const {
  return recipe::Recipe::load(name, context.policy.config, context.cache.shipped_root());
}

void AuditOptions::declare(CLI::App& parser) {
  add_text(parser, "--expect-version", "VERSION", expected_version, "The version that the wheels must have");
  add_text(parser, "--index", "NAME", index, "Also apply the upload rules of this index, such as pypi");
  add_text(parser, "--max-size", "SIZE", largest,
           "The largest that a wheel may be, such as 900MB, in place of an index's limit");
  add_list(parser, "--external", "GLOB", external, "A library or header that the user's machine provides");
  add_list(parser, "--with", "WHEEL", with,
           "One dependency, or a folder of them, to judge against; repeat --with for each");
  add_list(parser, "--waivers", "FILE", waiver_files, "Accept the findings that this file waives");
}

void AuditOptions::apply_to(audit::Options& options, const RecipeOptions& recipe,
                            const policy::Policy& policy) const {
  if (!recipe.is_given() && !recipe.selection.archs.empty())
    options.archs = policy.gpus.parse_archs(recipe.selection.archs);
  if (!index.empty()) options.index = index;
  if (!largest.empty()) options.max_size = max_size(largest);
  append(options.external, external);
  for (const std::string& name : waiver_files) {
    const auto file = audit::WaiverFile::read(name);
    if (!file.conditional.empty())
      file.conditional.front().refuse("a waiver with a `when` needs a cell; pass this file with -r");
    for (const recipe::Waiver& waiver : file.waivers) add_unique(options.waivers, waiver);
  }
  if (expected_version.empty()) return;
  if (!pep::Version::in_tag(expected_version))
    fail("--expect-version {}: this is not a version", expected_version);
  options.versions.push_back({.source = "--expect-version", .versions = {expected_version}});
}

void FetchOptions::declare(CLI::App& parser) {
  parser.add_flag("--offline", offline, "Use only the cache and the sources folder");
  add_text(parser, "--sources", "DIR", sources_folder,
           "A folder of archives and wheels that are already downloaded");
}

store::Fetcher FetchOptions::fetcher(const Context& context) const {
  if (!sources_folder.empty() && !sys::is_folder(sources_folder))
    fail("--sources {}: no such folder", sources_folder);
  return {.cache = context.cache,
          .offline = offline,
          .sources_folder = sources_folder.empty() ? "" : sys::normal(sources_folder),
          .progress = &context.console};
}

fs::path any_python(const Context& context) {
  return toolchain::find_any_python({FetchOptions().fetcher(context), context.policy}).tool.path;
}

std::uint64_t max_size(const std::string& text) {
  return Value(text).placed({.file = "--max-size"}).byte_size();
}

std::string toolkit_version(const std::string& text) {
  if (dotted(dotted_numbers(text)) != text) fail("--toolkit {}: this is not a version such as 12.8", text);
  return text;
}

std::optional<std::int64_t> source_date_epoch() {
  const std::string text = sys::variable("SOURCE_DATE_EPOCH");
  if (text.empty()) return std::nullopt;
  const auto seconds = parse_number(text);
  if (!seconds) fail("SOURCE_DATE_EPOCH is '{}', not a number of seconds", text);
  return static_cast<std::int64_t>(*seconds);
}

}  // namespace wheelsmith::cli
