#pragma once

#include <functional>
#include <string>

#include "policy/gpus.hpp"

// The options that say which CPU and which GPUs a compiler makes code for.
namespace wheelsmith::compile {

/// Puts `level`, such as "x86-64-v3", wherever a word asks for the builder's own CPU. Returns whether one
/// did.
bool replace_native_cpu(Strings& options, std::string_view machine, const std::string& level);

/// What a cell wants of a command's GPU targets.
struct TargetRules {
  const policy::Gpus& gpus;
  gpu::Targets targets;
  std::string machine;
  bool cuts = true;
  /// Gives the targets that the toolkit's nvcc has, such as "sm_90".
  std::function<Strings()> all_targets;
};

struct TargetChoice {
  Strings kept;  ///< Such as "sm_90", "compute_90" or "gfx950". It is empty if the command names none.
  Strings dropped;
  Strings options;  ///< If there are any, they replace the command's own.
};

/// Cuts the command's list down to the code that a wheel for the cell must keep. A list that serves none of
/// the cell's GPUs, or that is not understood, stays as it is, unless this nvcc has dropped one of its GPUs.
TargetChoice choose_targets(Strings options, const TargetRules& rules);
/// `compiled` has names as in TargetChoice. With one that may serve any GPU, such as "lto_90", none is
/// returned.
gpu::Targets targets_without_machine_code(const Strings& compiled, const gpu::Targets& targets,
                                          const policy::Gpus& gpus);
/// Empties the words that name GPU targets.
void remove_target_options(Strings& options);

}  // namespace wheelsmith::compile
