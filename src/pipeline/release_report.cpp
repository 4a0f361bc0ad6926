#include "pipeline/release_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::pipeline {
namespace {

using publish::Delivery;

std::string word_for(Delivery delivery, bool is_dry_run) {
  if (delivery == Delivery::AlreadyThere) return "already there";
  return is_dry_run ? "would be sent" : "sent";
}

}  // namespace

std::string ReleaseReport::text(const report::Style& style) const {
  const bool has_findings =
      !result.audit.ok() || !result.audit.findings.empty() || !result.audit.waived.empty();
  std::string text = has_findings ? report::audit_text(result.audit, style) + "\n" : "";
  if (!result.compared_with.empty())
    text += report::wrapped("compared with " + join(result.compared_with, ", "), "", "  ");
  for (const std::string& note : result.verdict.notes)
    text += fmt("{} {}\n", style.yellow("note:"), printable(note));
  for (const Refusal& refusal : result.verdict.refusals)
    text += style.red("refused:") + " " + report::indented(refusal.message, "");
  if (!result.ok()) return fmt("{}Nothing was sent to {}\n", text, printable(destination.name()));

  const bool has_sdist = std::ranges::any_of(
      result.uploads, [](const publish::Upload& upload) { return upload.name.is_sdist(); });
  const std::string noun = has_sdist ? "file" : "wheel";
  std::vector<Strings> rows = {{noun, "size", "result"}};
  Strings urls;
  std::string evidence;
  std::map<std::string, size_t> copies;
  for (const publish::Upload& upload : result.uploads) ++copies[upload.file_name()];
  std::set<std::string> described;
  for (size_t i = 0; i < result.uploads.size(); ++i) {
    const publish::Upload& upload = result.uploads[i];
    const bool is_in_several = copies.at(upload.file_name()) > 1;
    if (!result.what_has_run[i].empty() && described.insert(upload.file_name()).second)
      evidence += printable(fmt("{}: {}", upload.file_name(), result.what_has_run[i])) + "\n";
    const std::string folder = is_in_several && !upload.channel.empty() ? upload.channel + "/" : "";
    rows.push_back({printable(folder + upload.file_name()), human_size(upload.file->size()),
                    word_for(result.deliveries[i], is_dry_run)});
    if (const std::string url = destination.index_url(upload.channel); !url.empty())
      add_unique(urls, "index: " + printable(url) + "\n");
  }
  const auto sent = static_cast<size_t>(std::ranges::count(result.deliveries, Delivery::Sent));
  return fmt("{}{}\n{}{}{} {} to {}, {} already there\n", text, report::table(rows, style),
             evidence.empty() ? "" : evidence + "\n", join(urls, ""), count_of(sent, noun),
             word_for(Delivery::Sent, is_dry_run), printable(destination.name()),
             result.deliveries.size() - sent);
}

Value ReleaseReport::json() const {
  Value::List wheels;
  for (size_t i = 0; i < result.deliveries.size(); ++i) {
    const publish::Upload& upload = result.uploads[i];
    wheels.push_back(
        Value::table({{"file", upload.file_name()},
                      {"sha256", upload.sha256},
                      {"result", replace_all(word_for(result.deliveries[i], is_dry_run), " ", "_")},
                      {"tests", Value::or_null(result.what_has_run[i])},
                      {"index_url", Value::or_null(destination.index_url(upload.channel))}}));
  }
  return Value::table(
      {{"schema", 1},
       {"ok", result.ok()},
       {"destination", destination.name()},
       {"dry_run", is_dry_run},
       {"wheels", wheels},
       {"refusals", mapped(result.verdict.refusals, &Refusal::message)},
       {"refusal_kinds",
        mapped(result.verdict.refusals, [](const Refusal& it) { return std::string(name_of(it.kind)); })},
       {"compared_with", result.compared_with},
       {"notes", result.verdict.notes},
       {"audit", report::audit_json(result.audit)}});
}

std::string ReleaseReport::markdown() const {
  const char* passed = is_dry_run ? "would be published" : "published";
  return fmt("## Release {}\n\n{}", result.ok() ? passed : "refused", report::indented(text({}), "    "));
}

}  // namespace wheelsmith::pipeline
