#include "repair/repair.hpp"

#include "base/text.hpp"
#include "repair/planning.hpp"
#include "repair/verify_output.hpp"
#include "sys/folder.hpp"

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
  if (!edits.weakened.empty() || !edits.imported.empty()) parts.emplace_back("its unique symbols");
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

Result Repairer::repair(const Request& request) {
  return naming(request.wheel, [&] { return repair_wheel(request); });
}

Result Repairer::repair_wheel(const Request& request) {
  Original original = writer_.read(request.wheel, request);
  wheel::Facts& facts = original.facts;
  RepairContext context = {.request = request, .policy = *policy_, .input = original.file, .facts = facts};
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
  const bool passes_through = !context.view.machine && plan.changes.empty();
  if (passes_through && sys::is_file(result.wheel) && fs::equivalent(result.wheel, request.wheel))
    return result;
  writer_.claim(result.wheel, request.wheel);
  if (request.dry_run) return result;
  if (passes_through) {
    sys::copy_whole(request.wheel, result.wheel);
    return result;
  }

  const WheelWriter::Written written =
      writer_.write(original, plan, request, [&] { keep_only_binaries(facts, context); });
  require_loadable(written.facts, context, plan);
  written.file.publish(result.wheel);
  for (const Bundled& library : plan.bundled) {
    if (!find_by(result.bundled, &BundledLibrary::member, library.member))
      result.bundled.push_back(
          {.member = library.member, .source = library.source, .sha256 = library.file->sha256()});
  }

  return result;
}

}  // namespace wheelsmith::repair
