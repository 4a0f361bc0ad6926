#include "cli/matrix_options.hpp"

#include <CLI/CLI.hpp>

#include "base/calendar.hpp"
#include "cli/wheel_arguments.hpp"
#include "pipeline/missing_cells.hpp"

namespace wheelsmith::cli {

void MatrixOptions::declare(CLI::App& parser) {
  recipe.declare(parser);
  recipe.declare_rocm(parser);
  parser.add_flag("--nightly", nightly, "Give the wheels today's nightly version");
  add_text(parser, "--lock", "FILE", lock_file,
           "Use the versions in this file, which `wheelsmith lock` wrote");
}

void MatrixOptions::declare_missing_from(CLI::App& parser) {
  add_text(parser, "--missing-from", "INDEX", missing_from,
           "Leave out the cells whose wheels this index has: a folder, a bucket or a URL");
}

void MatrixOptions::leave_out_published(Matrix& matrix, const Context& context) const {
  if (missing_from.empty()) return;
  const Strings cells =
      pipeline::take_out_published(matrix.cells, missing_from, context.policy.gpus, context.console);
  if (!cells.empty()) matrix.left_out.push_back({.cells = cells, .reason = "the index has their wheels"});
}

MatrixOptions::Matrix MatrixOptions::resolve(const Context& context,
                                             const toolchain::Provisioner* provisioner) const {
  if (nightly && !lock_file.empty())
    fail("a lock says itself whether it is a nightly's; give --nightly to `wheelsmith lock`");
  Matrix matrix = {.recipe = recipe.load(context)};
  const std::int64_t now = source_date_epoch().value_or(seconds_now());
  recipe::Selection selection = recipe.selection;
  if (!lock_file.empty()) matrix.lock = pipeline::Lock::read(lock_file);
  // The start of the day, so that a second run finds its work done.
  if (nightly && provisioner)
    matrix.lock =
        pipeline::Lock::of_sources(matrix.recipe, selection, true, now - (now % 86'400), *provisioner);
  if (matrix.lock) selection.newest = matrix.lock->newest();
  if (nightly) selection.night = {.date = compact_date(now)};
  if (matrix.lock && provisioner) matrix.lock->pin(*provisioner);
  matrix.cells = matrix.lock ? matrix.lock->plan(matrix.recipe, selection, context.policy)
                             : recipe::plan(matrix.recipe, selection, context.policy);
  if (lock_file.empty()) matrix.left_out = recipe::left_out(matrix.recipe, selection, context.policy);
  return matrix;
}

pipeline::Request MatrixOptions::request_for(const Matrix& matrix, const Strings& with, bool cuts_network,
                                             const Context& context) const {
  pipeline::Request request = {.recipe_file = matrix.recipe.file,
                               .cells = matrix.cells,
                               .with = find_wheels(with),
                               .not_sources = {lock_file},
                               .jobs = context.jobs};
  for (recipe::Cell& cell : request.cells) cell.build.has_network = cell.build.has_network && !cuts_network;
  return request;
}

}  // namespace wheelsmith::cli
