// A weak symbol is bound to the first definition in the scope of the file that was opened, and so never to
// that of an original which something else opened. But two modules that each define it would each use their
// own. So a file that needs another definer gives up its definition, and only the rest become weak.

#include "repair/unique_symbols.hpp"

#include "base/wording.hpp"
#include "wheel/private_copies.hpp"

namespace wheelsmith::repair {
namespace {

class UniqueSymbols {
 public:
  UniqueSymbols(const RepairContext& context, const Closure& closure, Plan& plan)
      : context_(&context), plan_(&plan) {
    std::map<const elf::Summary*, File*> by_content;
    const auto add = [&](const std::string& member, const elf::Summary* elf, elf::Edits& edits) {
      by_content[elf] = &files_.try_emplace(member, File{.elf = elf, .edits = &edits}).first->second;
    };
    for (const elf::Object& object : closure.own) {
      const std::string& member = closure.site.member_at(object.path).name;
      add(member, object.elf, plan.edits[member]);
    }
    for (size_t i = 0; i < plan.bundled.size(); ++i)
      add(plan.bundled[i].member, closure.external_libraries[i].elf, plan.bundled[i].edits);
    for (const elf::Link& link : closure.links) {
      if (!by_content.contains(link.from.elf) || !by_content.contains(link.to.elf)) continue;
      by_content[link.from.elf]->needs.push_back(by_content[link.to.elf]);
      by_content[link.to.elf]->is_needed = true;
    }
  }

  void plan() {
    find_names();
    for (auto& [member, file] : files_) {
      if (!names_.empty() && !file.elf->is_program() && !context_->must_not_edit(member)) find_uses(file);
    }
    size_t still_shared = 0;
    for (const auto& [name, uses] : names_) {
      if (!separate(uses)) ++still_shared;
    }
    for (const auto& [member, file] : files_) record(member, *file.edits);
    if (still_shared > 0)
      plan_->notes.push_back(
          fmt("private copies keep {}, which libraries that are loaded apart share with one another",
              count_of(still_shared, "unique symbol")));
  }

 private:
  struct File {
    const elf::Summary* elf = nullptr;
    elf::Edits* edits = nullptr;
    std::vector<File*> needs;
    bool is_needed = false;
    std::vector<const File*> scope;  ///< The file and all that it loads, in the loader's order.
  };
  struct Use {
    File* file = nullptr;
    size_t position = 0;
  };
  struct Uses {
    bool is_of_cxx_runtime = false;
    std::vector<Use> definitions;
    std::vector<Use> references;
  };

  void find_names() {
    for (auto& [member, file] : files_) {
      const bool is_runtime = context_->policy.vendors.is(policy::Role::CxxRuntime, member);
      for (const size_t position : wheel::symbols_merged_with_original(member, *file.elf, context_->policy))
        names_[file.elf->symbols[position].name].is_of_cxx_runtime |= is_runtime;
      file.scope = {&file};
      for (size_t next = 0; next < file.scope.size(); ++next) {
        for (const File* needed : file.scope[next]->needs) add_unique(file.scope, needed);
      }
    }
  }

  void find_uses(File& file) {
    for (size_t i = 0; i < file.elf->symbols.size(); ++i) {
      const elf::Symbol& symbol = file.elf->symbols[i];
      const auto found = names_.find(symbol.name);
      if (found == names_.end() || contains(file.edits->hidden, i)) continue;
      if (symbol.is_exported() && symbol.binding == STB_GNU_UNIQUE)
        found->second.definitions.push_back({.file = &file, .position = i});
      if (symbol.is_required()) found->second.references.push_back({.file = &file, .position = i});
    }
  }

  /// Returns false if the wheel's own files would no longer share the symbol.
  bool separate(const Uses& uses) const {
    std::vector<Use> kept;
    std::vector<Use> given_up;
    for (const Use& use : uses.definitions) {
      const auto supplies_it = [&](const Use& other) {
        return contains(use.file->scope, other.file) && !contains(other.file->scope, use.file) &&
               other.file->elf->symbols[other.position].is_default_version;
      };
      (std::ranges::any_of(uses.definitions, supplies_it) ? given_up : kept).push_back(use);
    }
    // A C++ runtime that shares its state crashes, which is worse than anything that a split can do.
    if (!uses.is_of_cxx_runtime && !is_one_instance(kept)) return false;
    for (const Use& use : kept) use.file->edits->weakened.push_back(use.position);
    for (const Use& use : given_up) use.file->edits->imported.push_back(use.position);
    for (const Use& reference : uses.references) {
      if (asks_for_version_of_any(given_up, reference))
        reference.file->edits->imported.push_back(reference.position);
    }
    return true;
  }

  /// Whether every file that may be opened leads the loader to the same one of these definitions.
  bool is_one_instance(const std::vector<Use>& definitions) const {
    std::set<const File*> firsts;
    for (const auto& [member, file] : files_) {
      if (file.is_needed && !wheel::has_init_function(*file.elf)) continue;
      const auto first = std::ranges::find_if(file.scope, [&](const File* loaded) {
        return find_by(definitions, &Use::file, loaded) != nullptr;
      });
      if (first != file.scope.end()) firsts.insert(*first);
    }
    return firsts.size() <= 1;
  }

  static bool asks_for_version_of_any(const std::vector<Use>& definitions, const Use& reference) {
    const elf::Summary& user = *reference.file->elf;
    const elf::VersionNeed* need = user.version_needed_by(user.symbols[reference.position]);
    return need && std::ranges::any_of(definitions, [&](const Use& use) {
             return use.file->elf->version_defining(use.file->elf->symbols[use.position]) == need->version;
           });
  }

  void record(const std::string& member, const elf::Edits& edits) const {
    if (!edits.weakened.empty())
      plan_->record(member, fmt("make {} weak", count_of(edits.weakened.size(), "unique symbol")),
                    "the loader would merge a private copy's with the original's");
    if (!edits.imported.empty())
      plan_->record(member, fmt("import {}", count_of(edits.imported.size(), "unique symbol")),
                    "it must go on sharing them with the private copy");
  }

  const RepairContext* context_;
  Plan* plan_;
  std::map<std::string, File> files_;
  std::map<std::string_view, Uses> names_;
};

}  // namespace

void plan_unique_symbols(const RepairContext& context, const Closure& closure, Plan& plan) {
  // musl treats a unique symbol as a global one.
  if (context.libc() != policy::LinuxTag::Libc::Musl) UniqueSymbols(context, closure, plan).plan();
}

}  // namespace wheelsmith::repair
