#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "store/cache_usage.hpp"
#include "store/packed_cache.hpp"

namespace wheelsmith::cli {
namespace {

struct Tally {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

Tally tally(const std::vector<store::CacheEntry>& entries, std::string_view section = "") {
  Tally sum;
  for (const store::CacheEntry& entry : entries) {
    if (section.empty() || entry.section == section)
      sum = {.entries = sum.entries + 1, .bytes = sum.bytes + entry.bytes};
  }
  return sum;
}

class CacheCommand : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_choice(parser, "ACTION", {"show", "prune", "clear"}, action_,
               "prune removes what has gone unused longest, and clear everything");
    add_text(parser, "--max-size", "SIZE", max_size_,
             "How much of the whole cache prune leaves. Without it, packed libraries are cut to their limit");
    add_choice(parser, "--format", {"text", "json"}, format_, "How to print what is left");
  }

  int run(const Context& context) override {
    if (action_ != "prune" && !max_size_.empty()) fail("--max-size goes with `cache prune`");
    if (action_ == "prune") store::PackedCache(context.cache).trim_to(context.cache.packed_limit());
    if (action_ == "clear" || !max_size_.empty()) {
      const std::uint64_t limit = max_size_.empty() || max_size_ == "0" ? 0 : max_size(max_size_);
      context.console.say("removed " + human_size(tally(store::prune(context.cache, limit)).bytes));
    }
    show(context);
    return exit_passed;
  }

 private:
  void show(const Context& context) const {
    const std::vector<store::CacheEntry> entries = store::list_entries(context.cache);
    const Strings names = mapped(entries, &store::CacheEntry::section);
    std::vector<Strings> rows = {{"section", "entries", "size"}};
    Value sections = Value::table({});
    for (const std::string& name : std::set(names.begin(), names.end())) {
      const auto [count, bytes] = tally(entries, name);
      rows.push_back({name, std::to_string(count), human_size(bytes)});
      sections.set(name, Value::table({{"entries", count}, {"bytes", bytes}}));
    }
    const store::Cache& cache = context.cache;
    const std::uint64_t total = tally(entries).bytes;
    context.console.print(
        format_ == "json"
            ? to_json(Value::table({{"schema", 1},
                                    {"folder", cache.root().native()},
                                    {"bytes", total},
                                    {"packed_limit", cache.packed_limit()},
                                    {"sections", sections}}))
            : fmt("{}{} in {}; packed libraries are kept to {}\n",
                  entries.empty() ? "" : report::table(rows, context.console.style()) + "\n",
                  human_size(total), printable(cache.root().native()), human_size(cache.packed_limit())));
  }

  std::string action_ = "show";
  std::string max_size_;
  std::string format_ = "text";
};

const Registration<CacheCommand> cache_command({.name = "cache",
                                                .summary = "Show what the cache holds, or prune it",
                                                .example = "wheelsmith cache prune --max-size 20GB"});

}  // namespace
}  // namespace wheelsmith::cli
