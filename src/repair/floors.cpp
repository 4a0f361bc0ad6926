#include "repair/floors.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::repair {
namespace {

using Release = std::vector<std::uint64_t>;

/// In a toolkit, libcudart.so.13 is a link to a file such as libcudart.so.13.1.80.
Release release_at_hand(HostLibraries& host, const std::string& library) {
  Strings folders = host.library_path();
  append(folders, host.default_folders());
  for (const std::string& folder : folders) {
    const auto found = host.open(fmt("{}/{}", folder, library));
    if (!found) continue;
    Release release =
        dotted_numbers(split_once(host.file_of(*found).content().path().filename().native(), ".so.").second);
    release.resize(std::min<size_t>(release.size(), 2));
    return release;
  }
  return {};
}

}  // namespace

Release release_floor(const RepairContext& context, HostLibraries& host, const Closure& closure,
                      const policy::Runtime& runtime, const policy::Runtime::Wheel& wheel) {
  const Release with_toolkit = runtime.release_in(context.request.toolkit);
  Release floor = with_toolkit;
  for (const elf::Link& link : closure.links) {
    if (context.policy.vendors.runtime_of(link.name) != &runtime) continue;
    if (with_toolkit.empty() && !wheel.toolkit.empty() && wheel.versions.empty())
      floor = std::max(floor, release_at_hand(host, link.name));
    for (const elf::Symbol& symbol : link.from.elf->symbols) {
      if (symbol.is_required()) floor = std::max(floor, runtime.first_release_with(symbol.name));
    }
  }
  return floor;
}

}  // namespace wheelsmith::repair
