#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/options.hpp"
#include "policy/policy.hpp"
#include "recipe/plan.hpp"
#include "store/cache.hpp"
#include "store/fetcher.hpp"

namespace wheelsmith::cli {

constexpr int exit_passed = 0;
constexpr int exit_failed = 1;
constexpr int exit_error = 2;

/// What every command is given.
struct Context {
  Console& console;
  const policy::Policy& policy;
  store::Cache cache;
  unsigned jobs;
};

class Command {
 public:
  struct About {
    std::string name;
    std::string summary;
    std::string example;
  };

  virtual ~Command() = default;
  virtual About about() const = 0;
  virtual void declare(CLI::App& parser) = 0;
  /// Returns the exit code.
  virtual int run(const Context& context) = 0;
};

std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> build_command();
std::unique_ptr<Command> sdist_command();
std::unique_ptr<Command> repair_command();
std::unique_ptr<Command> audit_command();
std::unique_ptr<Command> test_command();
std::unique_ptr<Command> import_skips_command();
std::unique_ptr<Command> lock_command();
std::unique_ptr<Command> shell_command();
std::unique_ptr<Command> slim_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> retag_command();
std::unique_ptr<Command> publish_command();
std::unique_ptr<Command> promote_command();
std::unique_ptr<Command> yank_command();
std::unique_ptr<Command> prune_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> cache_command();
std::unique_ptr<Command> init_command();
std::unique_ptr<Command> checksums_command();
std::unique_ptr<Command> patches_command();
std::unique_ptr<Command> import_easyconfig_command();
std::unique_ptr<Command> completion_command();

/// What every command takes.
struct CommonOptions {
  std::string config_folder;
  std::optional<unsigned> jobs;

  void declare(CLI::App& parser);
  unsigned job_count() const;
};

/// -o, for the commands that convert another tool's files.
struct ConversionOutput {
  std::string file;

  void declare(CLI::App& parser);
  /// Also lists what was left out. Throws Error if the file is there already.
  void write(const std::string& text, const Strings& left_out, const Context& context) const;
};

/// -r and the options that select cells.
struct RecipeOptions {
  std::string name;
  recipe::Selection selection;

  void declare(CLI::App& parser);
  void declare_selection(CLI::App& parser);
  /// For the commands that need a toolchain.
  void declare_rocm(CLI::App& parser);
  recipe::Recipe load(const Context& context) const;
};

/// --offline and --sources.
struct FetchOptions {
  bool offline = false;
  std::string sources_folder;

  void declare(CLI::App& parser);
  store::Fetcher fetcher(const Context& context) const;
};

/// A Python of the user's, or else one from conda-forge.
fs::path any_python(const Context& context);

/// The value of --max-size. Throws Error if it is no size.
std::uint64_t max_size(const std::string& text);

/// The value of --toolkit. Throws Error if it is no version.
std::string toolkit_version(const std::string& text);

/// Empty if SOURCE_DATE_EPOCH is not set. Throws Error if it is no number.
std::optional<std::int64_t> source_date_epoch();

}  // namespace wheelsmith::cli
