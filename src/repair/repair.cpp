#include "repair/repair.hpp"

#include <malloc.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "repair/assembly.hpp"
#include "repair/planning.hpp"
#include "repair/verify_output.hpp"
#include "store/packed_cache.hpp"
#include "sys/folder.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {
namespace {

std::string describe(const std::string& member, const elf::Edits& edits) {
  Strings parts;
  if (edits.soname) parts.emplace_back("its SONAME");
  if (!edits.renamed.empty() || !edits.dropped.empty() || !edits.added.empty())
    parts.emplace_back("its needed libraries");
  if (edits.rpath) parts.emplace_back("its search path");
  if (edits.strip) parts.emplace_back("its symbol table and debug information");
  if (edits.clear_executable_stack) parts.emplace_back("its stack's rights");
  if (!edits.hidden.empty()) parts.emplace_back("its exports");
  return fmt("edited {}: {}", member, join(parts, ", "));
}

Strings describe_edits(const Plan& plan) {
  Strings lines;
  for (const auto& [member, edits] : plan.edits) lines.push_back(describe(member, edits));
  for (const Bundled& bundled : plan.bundled) {
    if (!bundled.edits.empty()) add_unique(lines, describe(bundled.member, bundled.edits));
  }
  return lines;
}

/// The rest is needed no more, and in a wheel of many members it would double the memory of the last steps.
void keep_only_binaries(wheel::Facts& facts, RepairContext& context) {
  std::erase_if(facts.members, [](const wheel::Member& member) { return !member.elf; });
  facts.members.shrink_to_fit();
  facts.sort_names();
  context.view = wheel::LinuxView(facts, context.policy.platforms);
}

}  // namespace

Result Repairer::repair(const Request& request, const Installer& install) {
  try {
    return naming_on_exhaustion(request.wheel, [&] { return repair_wheel(request, install); });
  } catch (const Rejected& error) {
    fail<Rejected>("{}: {}", request.wheel.filename(), error.what());
  }
}

void Repairer::claim(const fs::path& output, const fs::path& input) {
  if (sys::is_file(output) && fs::equivalent(output, input))
    fail("the repaired wheel would overwrite {}; choose another folder with -w", input);
  const std::scoped_lock lock(mutex_);
  if (const auto [first, is_new] = inputs_by_output_.emplace(output, input); !is_new)
    fail("both {} and {} would become {}", first->second, input, output);
}

Result Repairer::repair_wheel(const Request& request, const Installer& install) {
  const wheel::Extras reading = {.progress = progress_, .known = request.known, .hash_whole_file = false};
  const sys::File input = sys::File::open(request.wheel);
  wheel::Facts facts = wheel::read_facts(input, request.wheel.filename(), request.jobs, reading);
  wheel::require_intact(facts);
  facts.record = {};
  RepairContext context = {.request = request, .policy = *policy_, .input = input, .facts = facts};
  for (const wheel::Facts& other : companions_) {
    if (wheel::can_be_installed_together(*facts.name, *other.name, policy_->platforms))
      context.companions.push_back(&other);
  }

  const Plan plan = make_plan(context, request.libraries ? *request.libraries : libraries_);
  Result result = {.wheel = request.output_folder / plan.name.file_name(),
                   .changes = plan.changes,
                   .edits = describe_edits(plan),
                   .notes = plan.notes};
  for (const auto& [member, file] : plan.added_files) result.copied.push_back(file);
  const bool passes_through = !context.view.machine && plan.changes.empty() && !request.retag;
  if (passes_through && sys::is_file(result.wheel) && fs::equivalent(result.wheel, request.wheel))
    return result;
  claim(result.wheel, request.wheel);
  if (request.dry_run) return result;
  if (passes_through) {
    sys::copy_whole(request.wheel, result.wheel);
    return result;
  }

  sys::File output = sys::File::scratch(request.output_folder);
  PackedWheel packed =
      assemble(context, plan, cache_, *progress_, [&] { keep_only_binaries(facts, context); });
  wheel::write_zip(std::exchange(packed, {}).members, output);
  malloc_trim(0);  // libzip's many small blocks are of no use to the few large ones that follow.
  store::PackedCache(cache_).trim_to(cache_.packed_limit());
  const wheel::Facts written = wheel::read_facts(output, plan.name.file_name(), request.jobs, reading);
  wheel::require_intact(written);
  if (!request.retag) require_loadable(written, context, plan);
  install ? install(output, result) : output.publish(result.wheel);
  for (const Bundled& library : plan.bundled) {
    if (!find_by(result.bundled, &BundledLibrary::member, library.member))
      result.bundled.push_back(
          {.member = library.member, .source = library.source, .sha256 = library.file->sha256()});
  }

  return result;
}

}  // namespace wheelsmith::repair
