#include "cli/wheel_arguments.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/wheel_name.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {

Paths find_wheels(const Strings& arguments) {
  Paths wheels;
  for (const std::string& argument : arguments) {
    if (!fs::exists(argument)) fail("{}: no such file or folder", argument);
    const Paths found = sys::is_folder(argument) ? sys::list_folder(argument, "*.whl") : Paths{argument};
    if (found.empty()) fail("{}: there are no wheels in this folder", argument);
    for (const fs::path& wheel : found) add_unique(wheels, wheel.lexically_normal());
  }
  return wheels;
}

recipe::Cell cell_for_wheel(const fs::path& wheel, const RecipeOptions& recipe, const Context& context) {
  const recipe::Recipe loaded = recipe.load(context);
  recipe::Selection selection = {.archs = recipe.selection.archs};
  pep::WheelName name;
  try {
    name = pep::WheelName::parse(wheel.filename().native());
  } catch (const Error&) {
    return recipe::plan(loaded, selection, context.policy).front();  // The stage itself reports the name.
  }
  if (pep::Python::parse(name.abis.front())) selection.pythons = {name.abis.front()};

  const std::string local = join(name.version.local, ".");
  std::vector<recipe::Cell> cells = recipe::plan(loaded, selection, context.policy);
  std::erase_if(cells, [&](const recipe::Cell& cell) {
    return !name.serves(cell.python) ||
           (name.platforms.front() != "any" && !name.platforms.front().ends_with(cell.variant.machine));
  });
  const auto has_local = [&](const recipe::Cell& cell) { return cell.variant.local_version == local; };
  if (const recipe::Cell* exact = find_by(cells, has_local, true)) return *exact;
  if (cells.empty() || cells.front().variant != cells.back().variant) {
    fail("{} does not say which cell {} belongs to; select its variant with --arch", loaded.file,
         wheel.filename());
  }
  return cells.front();
}

}  // namespace wheelsmith::cli
