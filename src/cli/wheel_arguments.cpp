#include "cli/wheel_arguments.hpp"

#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "pep/wheel_name.hpp"
#include "pipeline/indexed_wheels.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::cli {

namespace {

Paths find_files(const Strings& arguments, Takes takes, Strings& skipped) {
  const auto is_taken = [&](const fs::path& file) {
    return file.extension() == ".whl" ||
           (takes == Takes::WheelsAndSdists && pep::is_sdist_file(file.native()));
  };
  const auto is_companion = [](const fs::path& file) {
    return matches_any({"*.manifest.json", "*.attestation"}, file.filename().native());
  };
  Paths files;
  std::set<fs::path> seen;
  const auto take = [&](const fs::path& file) {
    if (seen.insert(file.lexically_normal()).second) files.push_back(file.lexically_normal());
  };
  for (const std::string& argument : arguments) {
    if (!fs::exists(argument)) fail("{}: no such file or folder", argument);
    if (pep::is_sdist_file(argument) && !is_taken(argument))
      fail("{} is a source distribution, and only a wheel will do here", argument);
    // A shell's `dist/*` names these too. They are found through their wheels.
    if (is_companion(argument)) continue;
    if (!sys::is_folder(argument)) {
      take(argument);
      continue;
    }
    const Paths entries = sys::list_folder(argument);
    if (std::ranges::none_of(entries, is_taken)) fail("{}: there are no wheels in this folder", argument);
    for (const fs::path& entry : entries) {
      if (is_taken(entry)) {
        take(entry);
      } else if (!is_companion(entry) && !entry.filename().native().starts_with('.')) {
        skipped.push_back(entry.lexically_normal());
      }
    }
  }
  if (files.empty() && !arguments.empty()) fail("{} is not a wheel", arguments.front());
  return files;
}

}  // namespace

Paths find_wheels(const Strings& arguments) {
  Strings skipped;
  return find_files(arguments, Takes::Wheels, skipped);
}

Paths find_inputs(const Strings& arguments, Takes takes, const Context& context) {
  Strings skipped;
  Paths files = find_files(arguments, takes, skipped);
  for (const std::string& entry : skipped)
    context.console.say(fmt("note: {} is skipped, since it is not a wheel{}", entry,
                            takes == Takes::Wheels ? "" : " or a source distribution (.tar.gz)"));
  return files;
}

Paths with_shared_libraries(Paths given, const fs::path& wheel, const Context& context) {
  const auto name_of = [](const fs::path& file) {
    return pep::WheelName::try_parse(file.filename().native());
  };
  const auto name = name_of(wheel);
  if (!name) return given;
  const auto is_of_libraries = [&](const fs::path& file) {
    return name_of(file).transform(&pep::WheelName::project) == name->libraries_project();
  };
  if (std::ranges::none_of(given, is_of_libraries)) {
    append(given, wheel::libraries_beside(wheel, context.policy.platforms));
  } else if (const auto pin =
                 wheel::pinned_libraries(wheel::read_outline(sys::File::open(wheel), wheel.filename()))) {
    std::erase_if(
        given, [&](const fs::path& file) { return is_of_libraries(file) && name_of(file)->version != *pin; });
  }
  return given;
}

compare::Sources sources_on_disk(const Paths& wheels, const Context& context) {
  return mapped(wheels,
                [&](const fs::path& it) { return compare::Source::on_disk(it, context.policy.platforms); });
}

compare::Sources find_earlier_wheels(const Strings& arguments, const compare::Sources& newer,
                                     const Context& context) {
  compare::Sources older;
  for (const std::string& argument : arguments)
    append(older, pipeline::is_index(argument)
                      ? pipeline::WheelIndex(argument, context.cache, context.console).before(newer)
                      : sources_on_disk(find_wheels({argument}), context));
  return older;
}

std::unique_ptr<pipeline::Planner> planner_for(const RecipeOptions& recipe, const Context& context,
                                               std::optional<pipeline::Lock> lock) {
  if (!recipe.is_given()) return nullptr;
  return std::make_unique<pipeline::Planner>(recipe.load(context), recipe.selection, std::move(lock),
                                             context.policy);
}

recipe::Output output_for(const fs::path& wheel, pipeline::Planner& planner) {
  const auto name = pep::WheelName::try_parse_distribution(wheel.filename().native());
  // The stage itself reports a name that is not valid.
  if (!name) return recipe::Output::of(planner.selected().front(), recipe::Output::Kind::Whole, std::nullopt);
  return planner.settings_for(store::Identity::of(*name, store::read_manifest(wheel)));
}

}  // namespace wheelsmith::cli
