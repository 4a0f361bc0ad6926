#pragma once

#include "recipe/output.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::store {

/// What a file is, by its manifest or else by its name.
struct Identity {
  pep::WheelName name;
  recipe::Output::Kind kind = recipe::Output::Kind::Whole;
  /// The project of its release. For shared libraries, that is the one that they were split from.
  std::string project;
  /// The channel that it goes to unless a recipe says otherwise. Empty for the top of an index.
  std::string channel;

  // Only a manifest tells these.
  std::string variant;
  std::string built_from;  ///< The recipe's project, whatever the file has been renamed to.
  std::map<std::string, std::string> against;
  Strings slimmed_for;
  bool is_retagged = false;

  static Identity of(const pep::WheelName& name, const Manifest& manifest);
};

/// Returns the output of these cells that the file is, with all the cells that it serves, or nothing. It goes
/// by the variant in the manifest, else by the exact local version, and never guesses.
std::optional<recipe::Output> identify(const Identity& file, const std::vector<recipe::Cell>& cells,
                                       const policy::Gpus& gpus);

/// Returns the file as an output of the one variant among the cells that has its Python and machine. Returns
/// nothing if there are several. This is for a user who has said which variant a file is.
std::optional<recipe::Output> adopt(const Identity& file, const std::vector<recipe::Cell>& cells,
                                    const policy::Gpus& gpus);

}  // namespace wheelsmith::store
