#include "wheel/library_use.hpp"

#include <unordered_set>

#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

/// Adds "libfoo*" for "libfoo{n}.so", "libfoo%d.so" and "libfoo_", and "libfoo" for "libfoo.so.1".
void add_stem(std::string_view literal, std::set<std::string>& stems) {
  std::string glob;
  Scanner in(literal);
  while (!in.done() && in.peek() != '.') {
    if (in.accept("{")) {
      in.take_until("}");
      in.accept("}");
      glob += '*';
    } else if (in.accept("%")) {
      in.take(1);
      glob += '*';
    } else {
      glob += in.take(1);
    }
  }
  if (in.done() && (glob.ends_with('_') || glob.ends_with('-'))) glob += '*';
  // A pattern such as "lib{name}.so" says nothing about which library it makes.
  constexpr size_t shortest = 3;
  const size_t fixed = glob.find('*');
  if (fixed == std::string::npos || fixed >= shortest + (glob.starts_with("lib") ? 3 : 0)) stems.insert(glob);
}

bool has_stem_of(const std::set<std::string>& stems, std::string_view library) {
  const std::string_view stem = split_once(base_name(library), ".").first;
  return std::ranges::any_of(stems, [&](const std::string& glob) { return matches(glob, stem); });
}

/// Returns the routines that `start` leads to, directly or not. The calls are sorted.
std::unordered_set<Routine> reached_from(Routine start, const std::vector<Call>& calls) {
  std::unordered_set<Routine> reached = {start};
  for (std::vector<Routine> pending = {start}; !pending.empty();) {
    const Routine caller = pending.back();
    pending.pop_back();
    for (const Call& call : std::ranges::equal_range(calls, caller, {}, &Call::caller)) {
      if (reached.insert(call.callee).second) pending.push_back(call.callee);
    }
  }
  return reached;
}

/// Returns the routines that are run by the import of a module whose import also opens a library. Functions
/// are known by their bare names, so this errs towards returning too many.
std::unordered_set<Routine> run_by_loading_imports(const std::vector<const PythonSource*>& sources) {
  std::vector<Call> calls;
  for (const PythonSource* source : sources) {
    std::ranges::copy_if(source->calls, std::back_inserter(calls),
                         [](const Call& call) { return call.caller != module_level; });
  }
  auto backwards =
      mapped(calls, [](const Call& call) { return Call{.caller = call.callee, .callee = call.caller}; });
  std::ranges::sort(backwards);
  const std::unordered_set<Routine> openers = reached_from(library_opener, backwards);
  const size_t in_functions = calls.size();
  for (const PythonSource* source : sources) {
    const auto own = std::ranges::equal_range(*source->calls, module_level, {}, &Call::caller);
    if (std::ranges::any_of(own, [&](const Call& call) { return openers.contains(call.callee); }))
      append(calls, own);
  }
  if (calls.size() == in_functions) return {};
  std::ranges::sort(calls);
  return reached_from(module_level, calls);
}

}  // namespace

LibraryUse::LibraryUse(const Facts& facts) {
  std::vector<const PythonSource*> sources;
  bool names_any = false;
  for (const Member& member : facts.members) {
    if (!member.python || is_for_developers(module_name(member.name))) continue;
    sources.push_back(member.python.get());
    names_any = names_any || !member.python->library_mentions.empty();
  }
  if (!names_any) return;
  const std::unordered_set<Routine> reached = run_by_loading_imports(sources);
  for (const PythonSource* source : sources) {
    for (const std::string& name : source->opened_names) add_stem(name, opened_);
    for (const auto& [text, routine] : source->library_mentions) {
      add_stem(text, named_);
      if (reached.contains(routine)) add_stem(text, named_on_import_);
      if (source->mentions_ld_preload) add_stem(text, beside_ld_preload_);
      if (source->mentions_ld_preload && !source->opens_libraries) add_stem(text, only_beside_ld_preload_);
    }
  }
}

bool LibraryUse::is_named(std::string_view library) const { return has_stem_of(named_, library); }

bool LibraryUse::is_loaded_on_import(std::string_view library) const {
  return has_stem_of(named_on_import_, library);
}

bool LibraryUse::is_preloaded(std::string_view library, const elf::Summary& binary) const {
  if (has_init_function(binary) || has_stem_of(opened_, library)) return false;
  if (has_stem_of(only_beside_ld_preload_, library)) return true;
  // An allocator that replaces malloc has no effect unless it is loaded first.
  return binary.exported("malloc") && (has_stem_of(beside_ld_preload_, library) || !is_named(library));
}

}  // namespace wheelsmith::wheel
