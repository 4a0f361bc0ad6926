#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  if (facts.dist_info_folders.size() != 1) {
    found.push_back({"", facts.dist_info.empty()
                             ? "there is no .dist-info folder"
                             : "there are several .dist-info folders: " + abridged(facts.dist_info_folders)});
  }
  if (facts.dist_info.empty()) return;
  if (!facts.metadata && !facts.is_damaged("METADATA"))
    found.push_back({facts.dist_info_path("METADATA"), facts.metadata.problem});
  if (!facts.wheel_file && !facts.is_damaged("WHEEL"))
    found.push_back({facts.dist_info_path("WHEEL"), facts.wheel_file.problem});
}

const Registered registered({
    .id = "metadata/unreadable",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A wheel without exactly one .dist-info folder, or whose METADATA or WHEEL is missing or starts "
             "with a byte order mark.",
    .why = "Installers refuse it.",
    .fix = "build from a clean folder, with a backend that writes wheels",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
