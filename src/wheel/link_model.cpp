#include "wheel/link_model.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "wheel/host_symbols.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

using Entry = LoadScope::Entry;
using Kind = UnresolvedSymbol::Kind;
using policy::Role;

/// Follows each file's dependencies to the files that they load.
class ScopeBuilder {
 public:
  explicit ScopeBuilder(const LinkModel::Inputs& inputs) : inputs_(&inputs) {
    for (const elf::Link& link : inputs.links) {
      if (link.to.elf) targets_.emplace(std::pair(link.from.elf, link.name), link.to);
    }
    for (const elf::Object& object : inputs.installed) {
      by_name_.emplace(base_name(object.path), object);
      by_name_.emplace(object.elf->soname, object);
    }
  }

  std::optional<elf::Object> target_of(const elf::Object& from, const std::string& name) const {
    if (const auto found = targets_.find({from.elf, name}); found != targets_.end()) return found->second;
    if (is_hosts(name)) return std::nullopt;
    for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
      if (entry->second.elf->identity == from.elf->identity) return entry->second;
    }
    return std::nullopt;
  }

  /// A library that another file needs is loaded only through that one, but a module can be imported alone.
  std::vector<LoadScope> build() const {
    std::set<const elf::Summary*> needed;
    for (const elf::Object& binary : inputs_->binaries) {
      for (const std::string& name : binary.elf->needed)
        needed.insert(target_of(binary, name).value_or(elf::Object()).elf);
    }
    std::vector<elf::Object> roots = inputs_->binaries;
    std::ranges::stable_partition(roots, [&](const elf::Object& root) { return !needed.contains(root.elf); });
    std::vector<LoadScope> scopes;
    std::set<const elf::Summary*> reached;
    for (const elf::Object& root : roots) {
      const Entry entry = entry_of(root);
      if (reached.contains(root.elf) && entry != Entry::Module) continue;
      scopes.push_back(scope_of(root, entry));
      for (const elf::Object& object : scopes.back().objects) reached.insert(object.elf);
    }
    return scopes;
  }

 private:
  bool is_hosts(const std::string& name) const {
    return inputs_->policy.platforms.host_provides(name, inputs_->libc) ||
           inputs_->policy.vendors.is(Role::Driver, name);
  }

  static Entry entry_of(const elf::Object& root) {
    if (root.elf->is_program()) return Entry::Program;
    return has_init_function(*root.elf) && !module_name(shown_path(root.path)).empty() ? Entry::Module
                                                                                       : Entry::Library;
  }

  LoadScope scope_of(const elf::Object& root, Entry entry) const {
    LoadScope scope = {.entry = entry, .objects = {root}, .system = {"ld", "libc"}};
    if (entry != Entry::Program) append(scope.system, words("libm libdl libpthread libutil"));
    if (inputs_->libc == policy::LinuxTag::Libc::Musl) scope.unread = {"libc.so"};
    std::set<const elf::Summary*> loaded = {root.elf};
    for (size_t next = 0; next < scope.objects.size(); ++next) {
      const elf::Object from = scope.objects[next];
      for (const std::string& name : from.elf->needed) {
        if (const auto to = target_of(from, name)) {
          if (loaded.insert(to->elf).second) scope.objects.push_back(*to);
        } else {
          add_library_without_file(name, scope);
        }
      }
    }
    return scope;
  }

  void add_library_without_file(const std::string& name, LoadScope& scope) const {
    if (inputs_->policy.vendors.is(Role::Interpreter, name)) {
      add_unique(scope.system, "libpython");
      add_unique(scope.unread, name);
    } else if (const std::string known = table_name(name); !known.empty() && is_hosts(name)) {
      add_unique(scope.system, known);
      if (known == "libstdc++") add_unique(scope.system, "libgcc_s");
      if (known == "libstdc++" || known == "libmvec") add_unique(scope.system, "libm");
      if (known == "librt" || known == "libanl") add_unique(scope.system, "libpthread");
    } else if (!name.contains("musl")) {
      add_unique(scope.unread, name);
    }
  }

  const LinkModel::Inputs* inputs_;
  std::map<std::pair<const elf::Summary*, std::string>, elf::Object> targets_;
  std::multimap<std::string, elf::Object> by_name_;
};

class Resolver {
 public:
  Resolver(const LinkModel::Inputs& inputs, const ScopeBuilder& builder, const std::vector<LoadScope>& scopes)
      : inputs_(&inputs), builder_(&builder), scopes_(&scopes) {
    // Far fewer names are wanted than are exported, so only those are indexed.
    for (const elf::Object& binary : inputs.binaries) {
      for (const elf::Symbol& symbol : binary.elf->symbols) {
        if (symbol.is_required()) definitions_[symbol.name];
      }
    }
    for (const elf::Object& object : inputs.installed) index_exports(object);
    for (size_t i = 0; i < scopes.size(); ++i) {
      for (const elf::Object& object : scopes[i].objects) {
        index_exports(object);
        scopes_with_[object.elf].insert(i);
      }
    }
  }

  /// The worst that becomes of a symbol in any scope that loads its user; empty if it always resolves.
  std::optional<UnresolvedSymbol> resolve(const elf::Object& user, const elf::Symbol& symbol) const {
    std::optional<UnresolvedSymbol> worst;
    bool resolves = false;
    for (const size_t scope : scopes_with_.at(user.elf)) {
      auto result = resolve_in(scope, user, symbol);
      resolves = resolves || !result;
      if (result && (!worst || rank(*result) > rank(*worst))) worst = std::move(result);
    }
    if (worst) worst->resolves_in_another_scope = resolves;
    return worst;
  }

 private:
  struct Definition {
    const elf::Object* object;
    std::string_view version;
    /// A reference without a version takes the default one, or else only the library's first.
    bool serves_any;
  };

  std::pair<Kind, bool> rank(const UnresolvedSymbol& result) const {
    return {result.kind, (*scopes_)[result.scope].entry == Entry::Module};
  }

  void index_exports(const elf::Object& object) {
    if (object.elf->identity != inputs_->machine.identity || !indexed_.insert(object.elf).second) return;
    for (const elf::Symbol& symbol : object.elf->symbols) {
      const auto wanted = symbol.is_exported() ? definitions_.find(symbol.name) : definitions_.end();
      if (wanted != definitions_.end())
        wanted->second.push_back({&object, object.elf->version_defining(symbol),
                                  symbol.is_default_version || symbol.version_index <= VER_NDX_GLOBAL + 1});
    }
  }

  bool is_loaded(const elf::Object& object, size_t scope) const {
    const auto found = scopes_with_.find(object.elf);
    return found != scopes_with_.end() && found->second.contains(scope);
  }

  std::optional<UnresolvedSymbol> resolve_in(size_t scope, const elf::Object& user,
                                             const elf::Symbol& symbol) const {
    const elf::VersionNeed* need = user.elf->version_needed_by(symbol);
    const elf::Object* elsewhere = nullptr;
    for (const auto& [object, version, serves_any] : definitions_.at(symbol.name)) {
      if (need ? !version.empty() && version != need->version : !serves_any) continue;
      if (is_loaded(*object, scope)) return std::nullopt;
      // A program can be the opener of a library, but not of a module.
      if (!elsewhere && (!object->elf->is_program() || (*scopes_)[scope].entry == Entry::Library))
        elsewhere = object;
    }
    UnresolvedSymbol result = {.user = user, .symbol = &symbol, .scope = scope};
    if (need ? settles_by_version(*need, result) : settles_on_host(result)) return std::nullopt;
    if (result.kind == Kind::Undefined && elsewhere) {
      result.kind = Kind::OutOfScope;
      result.sources = {elsewhere->path};
    }
    return result;
  }

  /// The linker found the symbol under that version, so the version's own check stands for it on the host.
  bool settles_by_version(const elf::VersionNeed& need, UnresolvedSymbol& result) const {
    if (const auto library = builder_->target_of(result.user, need.library))
      return contains(missing_versions({.from = result.user, .name = need.library, .to = *library}),
                      need.version);
    result.kind = Kind::Unjudged;
    result.sources = {need.library};
    return inputs_->policy.platforms.host_provides(need.library, inputs_->libc);
  }

  bool settles_on_host(UnresolvedSymbol& result) const {
    const LoadScope& scope = (*scopes_)[result.scope];
    const std::string_view name = result.symbol->name;
    const bool has_python = scope.entry != Entry::Program || contains(scope.system, "libpython");
    if (has_python && python_exports(inputs_->policy, pythons_of(scope), name)) return true;
    const std::vector<SystemExport> exports = system_exports(inputs_->policy, name);
    if (inputs_->libc == policy::LinuxTag::Libc::Musl && !exports.empty()) return true;
    for (const SystemExport& home : exports) {
      if (!contains(scope.system, home.library)) continue;
      if (home.version.empty()) return true;
      const auto since = inputs_->policy.platforms.first_with(inputs_->machine, home.version);
      if (result.kind != Kind::TooNew || (since && (!result.since || *since < *result.since)))
        result.since = since;
      result.kind = Kind::TooNew;
    }
    for (const SystemExport& home : exports) {
      if (!contains(scope.system, home.library)) result.sources.push_back(home.library);
    }
    if (result.kind == Kind::TooNew &&
        result.since == inputs_->policy.platforms.first_with(inputs_->machine, "GLIBC_2.0"))
      return true;
    if (Strings unread = unread_sources_of(result, exports); !unread.empty()) {
      result.kind = Kind::Unjudged;
      result.since.reset();
      result.sources = std::move(unread);
    }
    return false;
  }

  /// An unread library may have the symbol itself, or load the system library that has it.
  Strings unread_sources_of(const UnresolvedSymbol& result, const std::vector<SystemExport>& exports) const {
    Strings unread = (*scopes_)[result.scope].unread;
    if (!result.sources.empty()) return unread;
    // The compilers of manylinux images copy new parts of libstdc++ into a library, but never those of glibc.
    if (!exports.empty() && exports.front().library != "libstdc++") return {};
    std::erase_if(unread,
                  [&](const std::string& library) { return !may_export(library, result.symbol->name); });
    return unread;
  }

  bool may_export(const std::string& library, std::string_view symbol) const {
    if (inputs_->policy.python_symbols.has(symbol)) return false;
    const policy::Runtime* runtime = inputs_->policy.vendors.runtime_of(library);
    const bool is_plain_c = (runtime && runtime->has_c_interface) || library.starts_with("libcuda.so") ||
                            inputs_->policy.platforms.host_provides(library, inputs_->libc);
    return !is_plain_c || (!symbol.starts_with("_Z") && !inputs_->policy.libstdcxx_exports.has(symbol));
  }

  /// Some wheels carry a module for each of several Pythons.
  std::vector<pep::Python> pythons_of(const LoadScope& scope) const {
    const std::string_view version =
        split_once(split_once(base_name(scope.root().path), ".cpython-").second, "-").first;
    const auto python = pep::Python::parse(fmt("cp{}", version));
    return python ? std::vector{*python} : inputs_->pythons;
  }

  const LinkModel::Inputs* inputs_;
  const ScopeBuilder* builder_;
  const std::vector<LoadScope>* scopes_;
  std::unordered_map<std::string_view, std::vector<Definition>> definitions_;
  std::set<const elf::Summary*> indexed_;
  std::map<const elf::Summary*, std::set<size_t>> scopes_with_;
};

}  // namespace

LinkModel::LinkModel(const Inputs& inputs) {
  const ScopeBuilder builder(inputs);
  scopes_ = builder.build();
  const Resolver resolver(inputs, builder, scopes_);
  for (const elf::Object& binary : inputs.binaries) {
    calls_dlopen_ = calls_dlopen_ || binary.elf->imports("dlopen");
    for (const std::string& name : binary.elf->needed) {
      if (const auto to = builder.target_of(binary, name))
        links_.push_back({.from = binary, .name = name, .to = *to});
    }
    for (const elf::Symbol& symbol : binary.elf->symbols) {
      if (auto result = symbol.is_required() ? resolver.resolve(binary, symbol) : std::nullopt)
        unresolved_.push_back(std::move(*result));
    }
  }
}

LinkModel::Outcome LinkModel::outcome_of(const UnresolvedSymbol& symbol, const LoadingHints& hints) const {
  const Entry entry = scopes_.at(symbol.scope).entry;
  const Outcome failure = hints.is_optional ? Outcome::MayFail : Outcome::Fails;
  // A program binds a function only when it is first called.
  if (entry == Entry::Program || hints.is_preloaded) return Outcome::MayFail;
  if (symbol.kind == Kind::Undefined) {
    const bool may_be_supplied =
        hints.uses_rtld_global || (entry == Entry::Library && hints.has_unread_dependencies);
    return may_be_supplied ? Outcome::MayFail : failure;
  }
  const bool is_plug_in = calls_dlopen_ && !hints.is_opened_by_python;
  if (hints.uses_rtld_global || (entry == Entry::Library && (is_plug_in || symbol.resolves_in_another_scope)))
    return Outcome::Loads;
  const bool may_be_global = calls_dlopen_ || hints.dependency_uses_rtld_global;
  return entry == Entry::Library || may_be_global || symbol.resolves_in_another_scope ? Outcome::MayFail
                                                                                      : failure;
}

std::vector<policy::HostNeed> LinkModel::host_needs() const {
  std::vector<policy::HostNeed> needs;
  for (const UnresolvedSymbol& each : unresolved_) {
    if (each.kind != Kind::TooNew) continue;
    const std::string otherwise =
        each.sources.empty() ? "" : fmt(" without linking {}", each.sources.front());
    needs.push_back({.path = each.user.path,
                     .what = fmt("the symbol {}{}", elf::demangled(each.symbol->name), otherwise),
                     .since = each.since});
  }
  return needs;
}

Strings missing_versions(const elf::Link& link) {
  const Strings& defined = link.to.elf->versions_defined;
  // Of a library that uses versions and defines none, the loader only warns.
  if (defined.empty() && link.to.elf->dynamic_value(DT_VERSYM)) return {};
  Strings missing;
  for (const elf::VersionNeed& need : link.from.elf->version_needs) {
    if (need.library == link.name && !contains(defined, need.version)) missing.push_back(need.version);
  }
  return missing;
}

}  // namespace wheelsmith::wheel
