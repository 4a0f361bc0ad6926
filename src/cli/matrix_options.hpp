#pragma once

#include "cli/command.hpp"
#include "pipeline/build.hpp"
#include "pipeline/lockfile.hpp"

namespace wheelsmith::cli {

/// -r, the cells, and --nightly or --lock: what `plan`, `build` and `shell` resolve.
struct MatrixOptions {
  RecipeOptions recipe;
  bool nightly = false;
  std::string lock_file;
  std::string missing_from;

  struct Matrix {
    recipe::Recipe recipe;
    std::vector<recipe::Cell> cells;
    std::vector<recipe::LeftOut> left_out;
    std::optional<pipeline::Lock> lock;
  };

  void declare(CLI::App& parser);
  void declare_missing_from(CLI::App& parser);
  /// Applies --missing-from, which may leave no cell.
  void leave_out_published(Matrix& matrix, const Context& context) const;
  /// Without a provisioner, nothing is fetched. With one, a nightly is first locked to its commits.
  Matrix resolve(const Context& context, const toolchain::Provisioner* provisioner) const;
  /// Returns a request for the matrix's cells, which the command completes.
  pipeline::Request request_for(const Matrix& matrix, const Strings& with, bool cuts_network,
                                const Context& context) const;
};

}  // namespace wheelsmith::cli
