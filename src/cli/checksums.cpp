#include <CLI/CLI.hpp>

#include "recipe/checksums.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/download.hpp"

namespace wheelsmith::cli {
namespace {

std::string hash_of(recipe::Download file, const toolchain::Provisioner& provisioner) {
  file.sha256.clear();  // The cache knows a file only by the hash that is in question.
  const bool is_local = file.client == recipe::Download::Client::Http && !file.urls.front().contains("://");
  if (is_local) store::require_sha256(file.urls.front(), "", file.urls.front());
  return sys::sha256_of_file(is_local ? fs::path(file.urls.front()) : toolchain::fetch(file, provisioner));
}

std::string hash_of(const recipe::Checksum& checksum, const toolchain::Provisioner& provisioner) {
  std::string sha256 = hash_of(checksum.files.front(), provisioner);
  for (const recipe::Download& other : checksum.files | std::views::drop(1)) {
    if (hash_of(other, provisioner) != sha256)
      fail("{}:{}: one hash cannot stand for both {} and {}; give each an entry with a `when`",
           checksum.place().file, checksum.place().line, checksum.files.front().file_name, other.file_name);
  }
  return sha256;
}

class Checksums : public Command {
 public:
  void declare(CLI::App& parser) override {
    recipe_.declare(parser);
    parser.add_flag("--fill", fill_, "Write the hashes that are missing into the recipe");
    parser.add_flag("--update", update_, "Also replace those that are wrong");
    fetch_options_.declare(parser);
  }

  int run(const Context& context) override {
    const recipe::Recipe recipe = recipe_.load(context);
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    const bool is_users = !sys::is_inside(recipe.file, context.cache.shipped_root());
    std::vector<Edit> edits;
    bool all_hold = true;
    std::string report;
    for (const recipe::Checksum& checksum : find_checksums(recipe, recipe_.selection, context.policy)) {
      const std::string sha256 = hash_of(checksum, provisioner);
      const bool is_missing = checksum.stated.is_null();
      std::string verdict = fmt("{}; it is {}", is_missing ? "missing" : "wrong", sha256);
      if (lower(checksum.stated.text()) == sha256) {
        verdict = "right";
      } else if (is_users && checksum.place().file == recipe.file && (update_ || (fill_ && is_missing))) {
        verdict = is_missing ? "filled in" : "updated";
        edits.push_back({.checksum = checksum, .sha256 = sha256});
      } else {
        all_hold = false;
        if ((update_ || fill_) && checksum.place().file != recipe.file)
          verdict += fmt("; that recipe is extended, so give the hash in {}", recipe.file);
      }
      report += fmt("{}:{}: {}: {}\n", checksum.place().file, checksum.place().line,
                    checksum.files.front().file_name, verdict);
    }
    if (!edits.empty()) write(recipe.file, edits);
    context.console.print(report.empty() ? "these cells use nothing that has a hash\n" : report);
    return all_hold ? exit_passed : exit_failed;
  }

 private:
  struct Edit {
    recipe::Checksum checksum;
    std::string sha256;
  };

  static void write(const fs::path& file, std::vector<Edit> edits) {
    std::ranges::stable_sort(edits, std::greater(),
                             [](const Edit& edit) { return edit.checksum.place().line; });
    std::string text = sys::read_file(file);
    for (const Edit& edit : edits) text = with_checksum(text, edit.checksum, edit.sha256);
    const fs::perms permissions = fs::status(file).permissions();
    sys::write_file(fs::canonical(file), text);
    fs::permissions(file, permissions);
  }

  RecipeOptions recipe_;
  FetchOptions fetch_options_;
  bool fill_ = false;
  bool update_ = false;
};

const Registration<Checksums> checksums_command(
    {.name = "checksums",
     .summary = "Verify, fill in or update the hashes of a recipe's sources and patches",
     .example = "wheelsmith checksums -r wheelsmith.toml --update"});

}  // namespace
}  // namespace wheelsmith::cli
