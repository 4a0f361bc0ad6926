#include "pipeline/newest_releases.hpp"

#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "toolchain/pip_catalogue.hpp"

namespace wheelsmith::pipeline {

std::vector<recipe::Axis> newest_releases(const recipe::Recipe& recipe,
                                          const toolchain::Provisioner& provisioner) {
  const Value document = recipe::with_absolute_paths(recipe.unconditional());
  std::vector<recipe::Axis> axes = recipe::read_axes(document["matrix"]["against"]);
  std::erase_if(axes, [](const recipe::Axis& axis) { return axis.newest == 0; });
  if (axes.empty()) return axes;
  if (provisioner.fetcher().offline)
    fail("--offline forbids asking for the newest releases of {}", axes.front().package);
  Strings platforms;
  policy::LinuxTag tag = {.libc = policy::LinuxTag::Libc::Gnu,
                          .version = dotted_numbers(sys::host_glibc()),
                          .machine = sys::host_machine()};
  for (; tag.version.at(1) >= 5; --tag.version.at(1))
    append(platforms, provisioner.policy().platforms.spellings(tag));
  // A new release is the first to serve the newest Python, and may have dropped the oldest.
  const pep::Python python = std::ranges::max(pep::parse_pythons(document["matrix"]["python"].texts()));
  toolchain::PipCatalogue catalogue(provisioner.with_indexes(recipe::Indexes::read(document["indexes"])),
                                    python, platforms, 1);
  for (recipe::Axis& axis : axes) {
    std::set<std::vector<std::uint64_t>, std::greater<>> series;
    const auto found = catalogue.versions_of({axis.package});
    for (const pep::Version& version : found.at(axis.package)) {
      std::vector<std::uint64_t> numbers = version.release;
      numbers.resize(2);
      if (!version.is_prerelease()) series.insert(numbers);
    }
    if (series.empty()) fail("pip finds no release of {} for Python {}", axis.package, python.text());
    for (const auto& numbers : series | std::views::take(axis.newest))
      axis.versions.insert(axis.versions.begin(), dotted(numbers));
  }
  return axes;
}

}  // namespace wheelsmith::pipeline
