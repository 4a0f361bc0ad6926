#include "pipeline/companions.hpp"

#include "base/format.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

void send_also_to(const std::string& channel, GateFile file, std::vector<GateFile>& files) {
  file.channel = channel;
  const auto is_the_same = [&](const GateFile& it) { return it.channel == channel && it.file == file.file; };
  if (std::ranges::none_of(files, is_the_same)) files.push_back(std::move(file));
}

/// Each channel is an index of its own, so the source goes into all that have wheels of its release.
void place_sdists(GateFacts& facts) {
  std::vector<GateFile> sdists;
  std::ranges::copy_if(facts.files, std::back_inserter(sdists),
                       [](const GateFile& file) { return file.name().is_sdist(); });
  std::erase_if(facts.files, [](const GateFile& file) { return file.name().is_sdist(); });
  for (const GateFile& sdist : sdists) {
    Strings channels;
    for (const auto* group : {&facts.files, &facts.listed}) {
      for (const GateFile& other : *group) {
        if (!other.name().is_sdist() && release_of(other.name()) == release_of(sdist.name()))
          add_unique(channels, other.channel);
      }
    }
    if (channels.empty()) channels = {sdist.channel};
    for (const std::string& channel : channels) facts.files.emplace_back(sdist).channel = channel;
  }
}

Strings place_plain_wheels(GateFacts& facts) {
  using Version = std::pair<std::string, pep::Version>;
  std::map<Version, std::string> channel_of_variants;
  for (const auto* group : {&facts.files, &facts.listed}) {
    for (const GateFile& file : *group) {
      if (file.name().is_variant())
        channel_of_variants.try_emplace({file.name().project(), file.name().version}, file.channel);
    }
  }
  std::set<Version> given;
  for (size_t i = 0, count = facts.files.size(); i < count; ++i) {
    const Version version = {facts.files[i].name().project(), facts.files[i].name().version};
    if (!channel_of_variants.contains(version)) continue;
    given.insert(version);
    if (!facts.files[i].name().is_variant())
      send_also_to(channel_of_variants.at(version), facts.files[i], facts.files);
  }
  Strings notes;
  for (const Version& version : given) {
    const auto is_for_pip = [&](const GateFile& file) {
      return !file.name().is_variant() && !file.name().is_sdist() &&
             file.channel == channel_of_variants.at(version) &&
             Version(file.name().project(), file.name().version) == version;
    };
    if (std::ranges::none_of(facts.files, is_for_pip) && std::ranges::none_of(facts.listed, is_for_pip))
      notes.push_back(
          fmt("{} {} has wheel variants but no plain wheel beside them, so pip cannot install "
              "it there; publish one, which `wheelsmith retag --local ''` makes",
              version.first, version.second.text()));
  }
  return notes;
}

void place_libraries(GateFacts& facts, const policy::Platforms& platforms) {
  std::multimap<pep::Version, size_t> libraries;
  for (size_t i = 0; i < facts.files.size(); ++i) {
    if (facts.files[i].name().is_of_shared_libraries()) libraries.emplace(facts.files[i].name().version, i);
  }
  for (size_t i = 0, count = facts.files.size(); i < count; ++i) {
    const pep::WheelName name = facts.files[i].name();
    const std::string channel = facts.files[i].channel;
    const auto pin = wheel::pinned_libraries(name, facts.files[i].requirements);
    if (!pin) continue;
    for (auto [next, end] = libraries.equal_range(*pin); next != end; ++next) {
      const GateFile& given = facts.files[next->second];
      if (given.channel != channel && wheel::holds_libraries_of(name, *pin, given.name(), platforms))
        send_also_to(channel, given, facts.files);
    }
  }
}

}  // namespace

Strings add_companions(GateFacts& facts, bool were_channels_chosen, const policy::Platforms& platforms) {
  if (!facts.has_channels) return {};
  if (!were_channels_chosen) place_sdists(facts);
  Strings notes = place_plain_wheels(facts);
  place_libraries(facts, platforms);
  return notes;
}

}  // namespace wheelsmith::pipeline
