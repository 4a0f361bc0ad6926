#include "pipeline/companions.hpp"

#include "audit/wheel_summary.hpp"
#include "base/format.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

struct Placed {
  pep::WheelName name;
  std::string channel;
};

/// The project's wheels that the destination will have.
std::vector<Placed> wheels_after(const std::vector<publish::Upload>& uploads, const std::string& project,
                                 publish::Destination& destination) {
  std::vector<Placed> all;
  for (const publish::Upload& upload : uploads) {
    if (upload.name.project() == project && !upload.name.is_sdist())
      all.push_back({upload.name, upload.channel});
  }
  for (const publish::Listed& file : destination.list(project)) {
    if (const auto name = pep::WheelName::try_parse(file.file_name); name && !file.is_yanked)
      all.push_back({*name, file.channel});
  }
  return all;
}

void send_also_to(const std::string& channel, publish::Upload upload, std::vector<publish::Upload>& uploads) {
  upload.channel = channel;
  const auto is_the_same = [&](const publish::Upload& it) {
    return it.channel == channel && it.file_name() == upload.file_name();
  };
  if (std::ranges::none_of(uploads, is_the_same)) uploads.push_back(std::move(upload));
}

/// Sends the libraries that a wheel requires to a channel too. False if that channel will not have them.
bool provide_libraries(const publish::Upload& wheel, const std::string& channel,
                       std::vector<publish::Upload>& uploads, publish::Destination& destination,
                       const policy::Platforms& platforms) {
  const auto pin = wheel::pinned_libraries(wheel.name, pep::Headers(wheel.metadata).all("Requires-Dist"));
  if (!pin) return true;
  const auto holds_them = [&](const auto& other) {
    return wheel::holds_libraries_of(wheel.name, *pin, other.name, platforms);
  };
  if (const auto given = std::ranges::find_if(uploads, holds_them); given != uploads.end()) {
    send_also_to(channel, *given, uploads);
    return true;
  }
  return std::ranges::any_of(
      wheels_after({}, wheel.name.libraries_project(), destination),
      [&](const Placed& other) { return other.channel == channel && holds_them(other); });
}

}  // namespace

Verdict add_companions_of_variants(std::vector<publish::Upload>& uploads, publish::Destination& destination,
                                   const policy::Platforms& platforms) {
  const std::vector<publish::Upload> given = uploads;
  std::map<std::string, std::vector<Placed>> by_project;
  Verdict verdict;
  for (const publish::Upload& wheel : given) {
    if (!wheel.name.version.local.empty() || wheel.name.is_of_shared_libraries()) continue;
    const auto [entry, is_new] = by_project.try_emplace(wheel.name.project());
    if (is_new) entry->second = wheels_after(given, wheel.name.project(), destination);
    std::vector<Placed> same_version = entry->second;
    std::erase_if(same_version, [&](const Placed& it) { return it.name.version != wheel.name.version; });
    const auto is_variant = [](const Placed& it) { return !it.name.label.empty(); };
    const Placed* variant = find_by(same_version, is_variant, true);
    if (!variant) continue;
    const std::string channel = wheel.name.label.empty() ? variant->channel : wheel.channel;
    send_also_to(channel, wheel, uploads);
    // For the wheel's own channel, the gate says so.
    if (!provide_libraries(wheel, channel, uploads, destination, platforms) && channel != wheel.channel)
      add_unique(
          verdict.refusals,
          fmt("{} goes beside its wheel variants, and needs its shared libraries there; give their wheel too",
              wheel.file_name()));
    const auto is_for_pip = [&](const Placed& it) {
      const auto is_given = [&](const publish::Upload& upload) {
        return upload.file_name() == it.name.file_name();
      };
      return !is_variant(it) && (it.channel == channel || std::ranges::any_of(given, is_given));
    };
    if (std::ranges::none_of(same_version, is_for_pip))
      add_unique(verdict.notes,
                 fmt("{} {} has wheel variants but no plain wheel beside them, so pip cannot install "
                     "it there; publish one, which `wheelsmith retag --local ''` makes",
                     wheel.name.project(), wheel.name.version.text()));
  }
  return verdict;
}

Strings ambiguous_libraries(const std::vector<publish::Upload>& uploads, publish::Destination& destination,
                            const policy::Platforms& platforms) {
  Strings refusals;
  for (const publish::Upload& upload : uploads) {
    if (!upload.name.is_of_shared_libraries()) continue;
    for (const Placed& other : wheels_after(uploads, upload.name.project(), destination)) {
      const auto& [plain, local] = upload.name.version.local.empty() ? std::tie(upload.name, other.name)
                                                                     : std::tie(other.name, upload.name);
      if ((destination.has_channels() && other.channel != upload.channel) || local.version.local.empty() ||
          plain.version != local.version.without_local() ||
          audit::system_of(plain, platforms) != audit::system_of(local, platforms))
        continue;
      add_unique(
          refusals,
          fmt("installers would take {} in place of {}, since a pin ignores local versions unless it has "
              "one. Leave the wheels without a local version unsplit",
              local.file_name(), plain.file_name()));
    }
  }
  return refusals;
}

}  // namespace wheelsmith::pipeline
