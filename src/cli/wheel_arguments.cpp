#include "cli/wheel_arguments.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/wheel_name.hpp"
#include "recipe/slimmed.hpp"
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
  for (const std::string& argument : arguments) {
    if (!fs::exists(argument)) fail("{}: no such file or folder", argument);
    if (!sys::is_folder(argument)) {
      if (pep::is_sdist_file(argument) && !is_taken(argument))
        fail("{} is a source distribution, and only a wheel will do here", argument);
      // A shell's `dist/*` names these too. They are found through their wheels.
      if (!is_companion(argument)) add_unique(files, fs::path(argument).lexically_normal());
      continue;
    }
    const Paths entries = sys::list_folder(argument);
    if (std::ranges::none_of(entries, is_taken)) fail("{}: there are no wheels in this folder", argument);
    for (const fs::path& entry : entries) {
      if (is_taken(entry)) {
        add_unique(files, entry.lexically_normal());
      } else if (!is_companion(entry) && !entry.filename().native().starts_with('.')) {
        skipped.push_back(entry.lexically_normal());
      }
    }
  }
  if (files.empty() && !arguments.empty()) fail("{} is not a wheel", arguments.front());
  return files;
}

/// The release that a wheel was compiled against, by its name or else its manifest; may be empty.
std::string release_of(const std::string& package, const fs::path& wheel, const pep::WheelName& name) {
  const std::string local = join(name.version.local, ".");
  const std::string start = recipe::Against{.package = package}.label();
  for (size_t at = local.find(start); at != std::string::npos; at = local.find(start, at + 1)) {
    std::string version = local.substr(at + start.size());
    version = version.substr(0, version.find_first_not_of("0123456789."));
    if (version.ends_with('.')) version.pop_back();
    if (!version.empty() && !version.starts_with('.')) return version;
  }
  return store::read_manifest(wheel).cell().against[package].text();
}

/// The selection that gave these cells, but with the releases that the wheel was compiled against.
recipe::Selection as_it_was_built(const fs::path& wheel, const pep::WheelName& name,
                                  const std::vector<recipe::Cell>& cells, recipe::Selection selection) {
  Strings packages = mapped(store::read_manifest(wheel).cell().against.fields(), &Field::key);
  for (const recipe::Cell& cell : cells) {
    for (const recipe::Against& against : cell.against) {
      add_unique(packages, against.package);
      if (against.is_stable()) std::erase(packages, against.package);
    }
  }
  Strings releases;
  for (const std::string& package : packages) {
    if (const std::string version = release_of(package, wheel, name); !version.empty())
      releases.push_back(fmt("{}={}", package, version));
  }
  if (releases.empty()) return selection;
  selection.against = releases;
  if (!std::exchange(selection.cells, {}).empty()) {
    for (const recipe::Cell& cell : cells) add_unique(selection.variants, cell.variant.name);
  }
  return selection;
}

}  // namespace

store::Manifest manifest_if_sound(const fs::path& wheel) {
  try {
    return store::read_manifest(wheel);
  } catch (const Error&) {
    return {};
  }
}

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

audit::Options audit_options_for(const fs::path& wheel, const recipe::Cell& cell, const Context& context) {
  audit::Options options = audit::Options::for_cell(cell, context.policy);
  const auto name = pep::WheelName::try_parse(wheel.filename().native());
  const bool is_dated = name && !name->version.nightly_date().empty();
  if (!cell.version.empty()) options.versions.push_back({.source = "the recipe", .versions = {cell.version}});
  if (const std::string& tag = cell.sources.front().tag;
      !is_dated && tag.find_first_of("0123456789") != std::string::npos)
    options.versions.push_back({.source = "the recipe's git tag", .versions = {tag}});
  return options;
}

namespace {

bool is_built_against(const store::Manifest& manifest, const recipe::Cell& cell) {
  return std::ranges::all_of(cell.against, [&](const recipe::Against& against) {
    return against.is_stable() || manifest.cell().against[against.package].text() == against.version;
  });
}

bool is_built_as(const store::Manifest& manifest, const recipe::Cell& cell) {
  return cell.variant.name == manifest.cell().variant && is_built_against(manifest, cell);
}

/// A wheel variant's name has no local version, so only its manifest tells its cell.
bool is_of_variant(const pep::WheelName& name, const store::Manifest& manifest, const recipe::Cell& cell) {
  return name.label.empty() ? cell.output().matches(name).local_version : is_built_as(manifest, cell);
}

/// Null if none of them is of the wheel's variant.
const recipe::Cell* own_cell(const std::vector<recipe::Cell>& cells, const pep::WheelName& name,
                             const store::Manifest& manifest) {
  const auto* named =
      find_by(cells, [&](const recipe::Cell& cell) { return is_of_variant(name, manifest, cell); }, true);
  if (named || !name.version.local.empty()) return named;
  // A wheel that has lost its local version still has its manifest.
  return find_by(cells, [&](const recipe::Cell& cell) { return is_built_as(manifest, cell); }, true);
}

enum class Unselected : std::uint8_t { IsHeldToSelection, KeepsItsVariant };

/// Adds the cells that stand for a wheel that was slimmed, by the recipe or by the command.
std::vector<recipe::Cell> with_slimmed(const std::vector<recipe::Cell>& cells,
                                       const store::Manifest& manifest, const policy::Gpus& gpus) {
  std::vector<recipe::Cell> all = recipe::with_slimmed_cells(cells, gpus);
  const store::Manifest::Cell slimmed = manifest.cell();
  if (!manifest.is_slimmed() || slimmed.targets.empty() ||
      std::ranges::any_of(all,
                          [&](const recipe::Cell& cell) { return cell.variant.name == slimmed.variant; }))
    return all;
  const policy::Arch arch = gpus.parse_archs({join(manifest.slimmed_for(), "+")}).front();
  for (const recipe::Cell& cell : cells) {
    if (cell.variant.name == manifest.compiled_as().variant) all.push_back(recipe::slimmed_cell(cell, arch));
  }
  return all;
}

std::vector<recipe::Cell> find_cells(const fs::path& wheel, const RecipeOptions& recipe,
                                     const Context& context, const pipeline::Lock* lock,
                                     Unselected unselected) {
  const recipe::Recipe loaded = recipe.load(context);
  const auto plan = [&](const recipe::Selection& selection) {
    return lock ? lock->plan(loaded, selection, context.policy)
                : recipe::plan(loaded, selection, context.policy);
  };
  const auto name = pep::WheelName::try_parse(wheel.filename().native());
  if (!name) return {plan(recipe.selection).front()};  // The stage itself reports the name.
  const store::Manifest manifest = manifest_if_sound(wheel);
  const auto is_exact = [&](const recipe::Cell& cell) { return is_of_variant(*name, manifest, cell); };
  const auto candidates = [&](recipe::Selection selection) {
    if (!lock && selection.cells.empty() && pep::Python::parse(name->abis.front()))
      selection.pythons = {name->abis.front()};
    if (const auto own = pep::Version::parse(loaded.version);
        own && *own != name->version.without_local() && !name->version.nightly_date().empty())
      selection.night = {.date = name->version.nightly_date()};
    std::vector<recipe::Cell> cells = with_slimmed(plan(selection), manifest, context.policy.gpus);
    std::erase_if(cells, [&](const recipe::Cell& cell) {
      return !cell.output().matches(*name).python_and_machine || (cell.is_slimmed && !is_exact(cell));
    });
    return cells;
  };
  std::vector<recipe::Cell> cells = candidates(recipe.selection);
  // A wheel for a release that is not selected, or not in the recipe, must not get another one's channel.
  if (std::ranges::none_of(cells, is_exact))
    cells = candidates(as_it_was_built(wheel, *name, cells, recipe.selection));
  if (unselected == Unselected::KeepsItsVariant && (!name->version.local.empty() || !name->label.empty()) &&
      std::ranges::none_of(cells, is_exact)) {
    recipe::Selection all = as_it_was_built(wheel, *name, cells, recipe.selection);
    for (Strings* list : {&all.archs, &all.variants, &all.cells}) list->clear();
    if (auto others = candidates(all); std::ranges::any_of(others, is_exact)) cells = std::move(others);
  }
  if (const recipe::Cell* exact = own_cell(cells, *name, manifest)) {
    std::erase_if(cells, [variant = exact->pinned_variant()](const recipe::Cell& cell) {
      return cell.pinned_variant() != variant;
    });
    return cells;
  }
  const auto is_like_the_first = [&](const recipe::Cell& cell) {
    return cell.pinned_variant() == cells.front().pinned_variant();
  };
  if (cells.empty() || !std::ranges::all_of(cells, is_like_the_first)) {
    fail("{} does not say which cell {} belongs to; select its variant with --arch", loaded.file,
         wheel.filename());
  }
  if (const std::string built_as = store::read_manifest(wheel).cell().variant;
      !built_as.empty() && built_as != cells.front().variant.name) {
    context.console.say(fmt("note: {} was built as {}, and is held to {}; select its variant with --arch",
                            wheel.filename(), built_as, cells.front().variant.name));
  }
  return cells;
}

}  // namespace

std::vector<recipe::Cell> cells_for_wheel(const fs::path& wheel, const RecipeOptions& recipe,
                                          const Context& context, const pipeline::Lock* lock) {
  return find_cells(wheel, recipe, context, lock, Unselected::IsHeldToSelection);
}

recipe::Cell cell_for_release(const fs::path& wheel, const RecipeOptions& recipe, const Context& context) {
  return find_cells(wheel, recipe, context, nullptr, Unselected::KeepsItsVariant).front();
}

recipe::Cell cell_for_wheel(const fs::path& wheel, const RecipeOptions& recipe, const Context& context) {
  return cells_for_wheel(wheel, recipe, context).front();
}

}  // namespace wheelsmith::cli
