#pragma once

#include "cli/command.hpp"
#include "repair/request.hpp"
#include "sys/host.hpp"

namespace wheelsmith::cli {

/// The options of `repair`: auditwheel's, with its variables, and then wheelsmith's own.
class RepairOptions {
 public:
  void declare(CLI::App& parser);
  /// What the recipe or the manifest says of the wheel, with the options laid over it.
  repair::Request request_for(const fs::path& wheel, const Context& context) const;

 private:
  repair::Request recorded_settings(const fs::path& wheel, const Context& context) const;
  void apply_auditwheel_options(repair::Request& request) const;
  void apply_own_options(repair::Request& request, const Context& context) const;

  std::string output_folder_ = "wheelhouse";
  std::string platform_ = sys::variable("AUDITWHEEL_PLAT");
  std::string compression_ = sys::variable("AUDITWHEEL_ZIP_COMPRESSION_LEVEL");
  std::optional<std::string> folder_suffix_;
  std::optional<std::string> default_folders_;
  std::string patcher_;
  bool only_platform_ = false;
  bool keep_tags_ = false;
  bool skip_cpu_level_ = false;
  bool allow_pure_ = false;

  RecipeOptions recipe_;
  recipe::RepairSettings more_;
  Strings runtimes_;
  Strings data_;
  std::string toolkit_;
  std::string sysroot_;
  bool drop_local_version_ = false;
  bool dry_run_ = false;
};

}  // namespace wheelsmith::cli
