#pragma once

#include "cli/command.hpp"
#include "pipeline/test_stage.hpp"

namespace wheelsmith::cli {

/// The options of `test` that say what to run and how to judge it.
class TestOptions {
 public:
  void declare(CLI::App& parser);
  /// Lays them over what the recipe or the manifest says. Throws Error for one that makes no sense.
  void apply(testing::Request& request, const Context& context) const;

  /// Takes out of --against the releases that a wheel's requirements exclude, and says so. Empty if that
  /// leaves none.
  std::optional<TestOptions> within(const Strings& requirements, const fs::path& wheel,
                                    const Context& context) const;

  /// Without a recipe: the request once for each release that --against names, or as it is.
  std::vector<testing::Request> for_each_release(testing::Request request) const;

  bool gives_a_suite() const { return !suite_.empty() || !packages_.empty(); }

  /// Adds the options that make a run another or an easier one than `own`, the request before `apply`.
  void describe(const testing::Request& own, const testing::Request& applied,
                pipeline::TestOccasion& occasion) const;
  /// The value of --python. Throws Error if it is not one Python.
  std::optional<pep::Python> python() const;

  RecipeOptions recipe;

 private:
  void apply_to_settings(recipe::TestSettings& settings) const;

  std::string suite_;
  Strings packages_;
  Strings skips_;
  Strings with_;
  Strings imports_;
  Strings import_requirements_;
  Strings requirements_;
  Strings variables_;
  Strings external_;
  Strings launches_;
  std::string python_;
  std::string toolkit_;
  std::optional<unsigned> max_failures_;
  std::optional<unsigned> reruns_;
  std::optional<unsigned> timeout_;
  std::string shard_;
  bool recheck_ = false;
  bool require_gpu_ = false;
  bool may_await_gpu_ = false;
  bool driver_stub_ = false;
  bool mock_gpu_ = false;
  bool no_suite_ = false;
  bool host_glibc_only_ = false;
};

}  // namespace wheelsmith::cli
