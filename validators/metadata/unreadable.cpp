#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  if (facts.dist_info_folders.size() != 1 && !facts.is_sdist()) {
    found.add(facts.dist_info.empty()
                  ? "there is no .dist-info folder"
                  : "there are several .dist-info folders: " + abridged(facts.dist_info_folders));
  }
  if (facts.dist_info.empty()) return;
  if (const std::string fault = facts.metadata ? metadata_fault(*facts.metadata) : ""; !fault.empty())
    found.add_at(wheel.metadata_path(), fault);
  if (!facts.metadata && !facts.is_damaged("METADATA"))
    found.add_at(facts.dist_info_path("METADATA"), facts.metadata.problem);
  if (!facts.wheel_file && !facts.is_sdist() && !facts.is_damaged("WHEEL"))
    found.add_at(facts.dist_info_path("WHEEL"), facts.wheel_file.problem);
}

const Registered registered({
    .id = "metadata/unreadable",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "The wheel does not have exactly one .dist-info folder, or its METADATA or WHEEL is missing or "
             "unreadable.",
    .why = "Installers refuse the wheel, or silently lose fields.",
    .fix = "build the wheel from a clean folder",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
