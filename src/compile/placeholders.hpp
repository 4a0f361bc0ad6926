#pragma once

#include "compile/call_outline.hpp"
#include "compile/option_lists.hpp"
#include "toolchain/toolchain.hpp"

// A shard runs the project's whole build, but compiles only its own files. In place of any other object, and
// of all that is linked from one, it writes a small ELF file that names the command it has put off. That
// command is run after all if the build runs a program which needs it. No placeholder passes through ccache.
namespace wheelsmith::compile {

/// The argument after --record-compiler with which a placeholder for a program calls wheelsmith.
constexpr std::string_view make_and_run_option = "--make-and-run";

class Placeholders {
 public:
  explicit Placeholders(const RunSettings& run) : run_(&run), folder_(run.placeholders_folder()) {}

  /// Compiles the files that all placeholders are copies of.
  void prepare(const toolchain::Toolchain& toolchain) const;
  /// Returns how many objects have been left to other shards.
  std::int64_t objects_left_out() const;

  /// Returns true if it wrote a placeholder for the call. If not, all that the call reads is real.
  bool put_off(const CompilerCommand& command, const Strings& options, const Paths& options_files,
               const CallOutline& outline) const;
  /// Replaces a placeholder, or those in an archive, by the real thing. Throws Error if that fails.
  void make_real(const fs::path& file) const;

 private:
  /// Returns nothing for a real file.
  std::string id_in(const ByteSource& content) const;
  bool has_placeholders(const fs::path& file) const;
  Strings placeholders_among_inputs(const Strings& options, const fs::path& output) const;
  /// Runs the command, once, and returns what it made.
  fs::path real_file(const std::string& id) const;
  void make_archive_real(const fs::path& archive) const;

  const RunSettings* run_;
  fs::path folder_;
};

/// Serves `make_and_run_option`, after which come the program's path and its argv.
[[noreturn]] void make_and_run(const Strings& arguments);

}  // namespace wheelsmith::compile
