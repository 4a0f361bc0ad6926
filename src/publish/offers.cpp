#include "publish/offers.hpp"

#include "base/json_mapping.hpp"
#include "base/text.hpp"
#include "recipe/against.hpp"

namespace wheelsmith::publish {

// The mapping would hide this function from the rest of the folder, which is compiled as one unit.
using wheelsmith::to_json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Offer, gpu, framework, python, file, channel, url,
                                                requirements, indexes, what_has_run)

namespace {

std::string gpu_of(const pep::WheelName& name, const store::Manifest& manifest) {
  const store::Manifest::Cell& cell = manifest.cell;
  if (!manifest.is_built()) {
    const std::string local = name.local().channel();
    return fmt("{}{}", local.empty() ? "" : local + ", ", name.platforms.back());
  }
  if (cell.family == "cpu") return fmt("No GPU, {}", cell.machine);
  const std::string toolkit = (cell.family == "cuda" ? "CUDA " : "ROCm ") + cell.toolkit;
  return fmt("{} ({}), {}", trim(toolkit), join(manifest.targets(), ", "), cell.machine);
}

/// Returns the Pythons and the releases of frameworks that the wheel is meant for.
std::vector<store::TestEnvironment> places_of(const pep::WheelName& name, const store::Manifest& manifest) {
  std::vector<store::TestEnvironment> places = manifest.must_pass;
  std::erase_if(places, [](const store::TestEnvironment& it) { return it.python == store::unrecorded; });
  const std::vector<pep::Python> pythons = name.pythons();
  if (places.empty())
    places.push_back(
        {.python = pythons.size() == 1 ? pythons.front().text() : "", .against = manifest.cell.against});
  return places;
}

std::vector<Offer> offers_of(const Listed& file, const pep::WheelName& name,
                             const store::Manifest& manifest) {
  const std::vector<store::TestEnvironment> places = places_of(name, manifest);
  return mapped(places, [&](const store::TestEnvironment& place) {
    store::TestRuns runs = manifest.test_runs;
    std::erase_if(runs, [&](const store::TestRun& run) {
      const store::TestEnvironment where = {.python = run.environment.python,
                                            .against = run.environment.against};
      return !place.python.empty() && !where.covers({.python = place.python, .against = place.against});
    });
    Offer offer = {.gpu = gpu_of(name, manifest),
                   .framework = recipe::against_text(to_value(place.against)),
                   .python = place.python,
                   .file = file.file_name,
                   .channel = file.channel,
                   .url = file.url,
                   .requirements = {fmt("{}=={}", name.project(), name.version.text())},
                   .indexes = manifest.user_indexes,
                   .what_has_run = store::what_has_run(runs, file.sha256, manifest.cell.family != "cpu")};
    if (!manifest.open_failures(file.sha256).empty())
      offer.what_has_run += " A test run has failed, or has not finished.";
    // A wheel on a framework's stable ABI does not itself choose among its releases.
    if (std::ranges::any_of(places,
                            [&](const store::TestEnvironment& it) { return it.against != place.against; })) {
      for (const auto& [package, series] : place.against)
        offer.requirements.push_back(fmt("{}=={}.*", package, series));
    }
    return offer;
  });
}

}  // namespace

std::vector<Offer> offers_among(const std::vector<Listed>& files,
                                const std::function<store::Manifest(const Listed&)>& manifest_of) {
  const auto rank_of = [](const pep::WheelName& name) {
    return std::tuple(!name.version.is_prerelease(), name.version.without_local(),
                      name.version.nightly_date());
  };
  std::map<std::string, pep::WheelName> newest;
  // Of the wheels that differ only in their build tags, installers take the highest.
  std::map<Strings, std::pair<const Listed*, pep::WheelName>> wheels;
  for (const Listed& file : files) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    if (file.is_yanked || name.is_sdist() || name.is_variant() || name.is_of_shared_libraries()) continue;
    pep::WheelName& best = newest.try_emplace(file.channel, name).first->second;
    if (rank_of(name) > rank_of(best)) best = name;
    auto& known = wheels[{file.channel, name.version.text(), join(name.tags(), " ")}];
    if (!known.first || dotted_numbers(name.build) > dotted_numbers(known.second.build))
      known = {&file, name};
  }
  std::vector<Offer> offers;
  for (const auto& [place, wheel] : wheels) {
    const auto& [file, name] = wheel;
    if (rank_of(name) == rank_of(newest.at(file->channel)))
      append(offers, offers_of(*file, name, manifest_of(*file)));
  }
  return offers;
}

Strings install_arguments(const Strings& requirements, const std::string& channel_url,
                          const Strings& indexes) {
  Strings arguments = requirements;
  append(arguments, Strings{"--extra-index-url", channel_url});
  for (const std::string& index : indexes) append(arguments, Strings{"--extra-index-url", index});
  return arguments;
}

Value offers_json(const std::vector<Offer>& offers) { return to_value(offers); }
std::vector<Offer> offers_in(const Value& json) { return from_value<std::vector<Offer>>(json); }

}  // namespace wheelsmith::publish
