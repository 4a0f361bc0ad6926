#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audit/options.hpp"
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
constexpr int exit_deadline = 75;

/// What every command is given.
struct Context {
  Console& console;
  const policy::Policy& policy;
  store::Cache cache;
  unsigned jobs;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(CLI::App& parser) = 0;
  /// Returns the exit code.
  virtual int run(const Context& context) = 0;
};

struct About {
  std::string name;
  std::string summary;
  std::string example;
  std::unique_ptr<Command> (*make)() = nullptr;
};

/// Every command, by its name.
std::map<std::string, About>& commands();

/// Each command's file has one of these.
template <class Kind>
struct Registration {
  explicit Registration(About about) {
    about.make = []() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); };
    commands()[about.name] = about;
  }
};

/// Returns the first argument that is neither an option nor its value, or their count if there is none.
size_t position_of_command(const Strings& arguments);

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
  /// Adds -r, --variant and --cell for a command that takes only settings from a recipe.
  void declare_optional(CLI::App& parser, const std::string& help);
  /// Throws Error if there are cells to select, but no recipe.
  bool is_given() const;
  /// For the commands that need a toolchain.
  void declare_rocm(CLI::App& parser);
  recipe::Recipe load(const Context& context) const;
};

/// What `audit`, `publish` and `promote` lay over the audit settings of a recipe or a manifest.
struct AuditOptions {
  std::string index;
  std::string largest;
  std::string expected_version;
  Strings with;
  Strings external;
  Strings waiver_files;

  void declare(CLI::App& parser);
  /// Without a recipe, --arch names the targets that a wheel must serve.
  void apply_to(audit::Options& options, const RecipeOptions& recipe, const policy::Policy& policy) const;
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
