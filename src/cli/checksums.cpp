#include "recipe/checksums.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/http.hpp"

namespace wheelsmith::cli {
namespace {

/// Never from the cache, which knows a file only by the hash that is in question.
std::string hash_of(const recipe::Download& file, const store::Supply& supply) {
  if (!file.urls.front().contains("://")) return sys::sha256_of_file(file.urls.front());
  if (const fs::path given = supply.sources_folder / file.file_name;
      !supply.sources_folder.empty() && sys::is_file(given))
    return sys::sha256_of_file(given);
  Strings failures;
  for (const std::string& url : file.urls) {
    try {
      if (supply.offline && !url.starts_with("file:")) fail("--offline forbids downloading it");
      sys::File copy = sys::File::scratch(supply.cache.root() / "downloads");
      sys::download(url, copy, *supply.progress);
      const std::string start = lower(copy.bytes(0, std::min<std::uint64_t>(copy.size(), 512)));
      if (start.contains("<html") || start.starts_with("version https://git-lfs"))
        fail("{} is an HTML page or a Git LFS pointer", sys::url_for_display(url));
      std::string sha256 = sys::sha256_of(copy);
      copy.publish(supply.cache.root() / "downloads" / sha256);
      return sha256;
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  fail("cannot get {}:\n{}", file.file_name, join(failures, "\n"));
}

std::string hash_of(const recipe::Checksum& checksum, const store::Supply& supply) {
  std::string sha256 = hash_of(checksum.files.front(), supply);
  for (const recipe::Download& other : checksum.files | std::views::drop(1)) {
    if (hash_of(other, supply) != sha256)
      fail("{}:{}: one hash cannot stand for both {} and {}; give each an entry with a `when`",
           checksum.place().file, checksum.place().line, checksum.files.front().file_name, other.file_name);
  }
  return sha256;
}

class Checksums : public Command {
 public:
  About about() const override {
    return {.name = "checksums",
            .summary = "Verify, fill in or update the hashes of a recipe's sources and patches",
            .example = "wheelsmith checksums -r wheelsmith.toml --update"};
  }

  void declare(Options& options) override {
    recipe_.declare(options);
    options.flag("--fill", fill_, "Write the hashes that are missing into the recipe");
    options.flag("--update", update_, "Also replace those that are wrong");
    supply_.declare(options);
  }

  int run(const Context& context) override {
    const recipe::Recipe recipe = recipe_.load(context);
    const sys::FileLock in_use = context.cache.hold();
    if (recipe.uses_shipped_files) context.cache.unpack_shipped_files();
    const bool is_users = !sys::is_inside(recipe.file, context.cache.shipped_root());
    std::vector<Edit> edits;
    bool all_hold = true;
    std::string report;
    for (const recipe::Checksum& checksum : find_checksums(recipe, recipe_.selection, context.policy)) {
      const std::string sha256 = hash_of(checksum, supply_.supply(context));
      const bool is_missing = checksum.stated.is_null();
      std::string verdict = fmt("{}; it is {}", is_missing ? "missing" : "wrong", sha256);
      if (lower(checksum.stated.text()) == sha256) {
        verdict = "right";
      } else if (is_users && checksum.place().file == recipe.file && (update_ || (fill_ && is_missing))) {
        verdict = is_missing ? "filled in" : "updated";
        edits.push_back({.checksum = checksum, .sha256 = sha256});
      } else {
        all_hold = false;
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
  SupplyOptions supply_;
  bool fill_ = false;
  bool update_ = false;
};

}  // namespace

std::unique_ptr<Command> checksums_command() { return std::make_unique<Checksums>(); }

}  // namespace wheelsmith::cli
