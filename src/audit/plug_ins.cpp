#include "audit/plug_ins.hpp"

#include <map>

#include "audit/subject.hpp"
#include "base/text.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit {
namespace {

using wheel::LoadScope;

bool may_be_left_out(const Subject& wheel, const LoadScope& scope) {
  return wheel.imports->can_do_without(wheel.member_name(scope.root()),
                                       scope.entry == LoadScope::Entry::Library);
}

/// The file that opens a scope, with what tells whether another can take its place.
struct Candidate {
  size_t scope = 0;
  std::string_view path;
  bool is_named = false;  ///< It is a plain library that the Python code names.
  std::set<std::string_view> exports;
  /// The needed libraries that have a version, by their names up to ".so".
  std::map<std::string_view, std::string_view> releases;

  Candidate(const LoadScope& loaded, size_t position, bool named)
      : scope(position), path(loaded.root().path), is_named(named) {
    static const Strings from_linker = words("_init _fini _end _edata __bss_start");
    for (const elf::Symbol& symbol : loaded.root().elf->symbols) {
      if (is_named && symbol.is_exported() && symbol.binding == STB_GLOBAL &&
          !symbol.name.starts_with("_Z") && !contains(from_linker, symbol.name))
        exports.insert(symbol.name);
    }
    for (const elf::Object& object : loaded.objects) {
      for (const std::string& name : object.elf->needed) {
        if (name.contains(".so.")) releases.emplace(split_once(name, ".so.").first, name);
      }
    }
  }

  /// The two are named alike, as libfoo_cpu.so and libfoo_cuda.so are, or lie in two folders under one name.
  bool resembles(const Candidate& other) const {
    const auto stem = [](std::string_view file) {
      const std::string_view name = split_once(base_name(file), ".").first;
      return name.substr(name.starts_with("lib") ? 3 : 0);
    };
    const std::string_view one = stem(path);
    const std::string_view two = stem(other.path);
    const auto common = static_cast<size_t>(std::ranges::mismatch(one, two).in1 - one.begin());
    return common >= std::min<size_t>(3, (std::min(one.size(), two.size()) + 1) / 2);
  }

  bool needs_another_release_than(const Candidate& other) const {
    return std::ranges::any_of(releases, [&](const auto& entry) {
      return other.releases.contains(entry.first) && other.releases.at(entry.first) != entry.second;
    });
  }

  bool has_interface_of(const Candidate& other) const {
    const auto shared = static_cast<size_t>(
        std::ranges::count_if(exports, [&](std::string_view name) { return other.exports.contains(name); }));
    return shared > 0 && 2 * shared >= std::min(exports.size(), other.exports.size());
  }
};

/// A package may have a module for each backend, so only the modules that are always imported count.
bool is_opened_with_the_package(const Subject& wheel, const LoadScope& scope) {
  return std::ranges::any_of(wheel.facts.members, [&](const wheel::Member& member) {
    return member.python && contains(member.python->always_opened_names, base_name(scope.root().path)) &&
           ((std::ranges::count(member.name, '/') == 1 && member.name.ends_with("/__init__.py")) ||
            wheel.imports->use_of(member.name) == wheel::ImportStatement::When::Always);
  });
}

/// Two files are alternatives if they are named alike, and either export the same C functions or need
/// different releases of one library.
std::vector<std::vector<size_t>> find_alternatives(const Subject& wheel) {
  constexpr size_t most_candidates = 500;
  const std::vector<LoadScope>& scopes = wheel.link_model->scopes();
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < scopes.size() && candidates.size() < most_candidates; ++i) {
    const LoadScope& scope = scopes[i];
    const bool is_named =
        scope.entry == LoadScope::Entry::Library && wheel.imports->libraries().is_named(scope.root().path);
    const bool is_always_imported =
        wheel.imports->use_of(wheel.member_name(scope.root())) == wheel::ImportStatement::When::Always;
    if (scope.entry != LoadScope::Entry::Program && !is_always_imported)
      candidates.emplace_back(scope, i, is_named);
  }
  std::vector<std::vector<size_t>> alternatives(scopes.size());
  for (const Candidate& one : candidates) {
    if (one.is_named && is_opened_with_the_package(wheel, scopes[one.scope])) continue;
    for (const Candidate& other : candidates) {
      if (&one != &other && one.resembles(other) &&
          (one.needs_another_release_than(other) || one.has_interface_of(other)))
        alternatives[one.scope].push_back(other.scope);
    }
  }
  return alternatives;
}

std::set<size_t> find_loaded_on_request(const Subject& wheel) {
  const std::vector<LoadScope>& scopes = wheel.link_model->scopes();
  const wheel::LibraryUse& use = wheel.imports->libraries();
  std::set<size_t> on_request;
  bool has_core = false;
  for (size_t i = 0; i < scopes.size(); ++i) {
    const elf::Object& root = scopes[i].root();
    if (scopes[i].entry == LoadScope::Entry::Module)
      has_core = has_core || !may_be_left_out(wheel, scopes[i]);
    if (scopes[i].entry != LoadScope::Entry::Library || !use.is_named(root.path)) continue;
    if (use.is_loaded_on_import(root.path)) {
      has_core = true;
    } else {
      on_request.insert(i);
    }
  }
  return has_core ? on_request : std::set<size_t>();
}

}  // namespace

Backends::Backends(const Subject& wheel)
    : on_request_(find_loaded_on_request(wheel)), alternatives_(find_alternatives(wheel)) {}

Backends::Excuse Backends::excuse_for(const Subject& wheel, const std::string& path,
                                      const std::function<bool(const elf::Object&)>& has_need) const {
  if (wheel.optional_files.contains(path)) return Excuse::Optional;
  const std::vector<LoadScope>& scopes = wheel.link_model->scopes();
  const auto is_free_of_it = [&](size_t other) {
    return std::ranges::none_of(scopes[other].objects, has_need);
  };
  Excuse excuse = Excuse::None;
  for (size_t i = 0; i < scopes.size(); ++i) {
    if (!find_by(scopes[i].objects, &elf::Object::path, path)) continue;
    if (std::ranges::any_of(alternatives_[i], is_free_of_it)) {
      excuse = Excuse::Alternative;
    } else if (on_request_.contains(i)) {
      excuse = Excuse::OnRequest;
    } else if (!wheel.optional_files.contains(scopes[i].root().path)) {
      return Excuse::None;
    }
  }
  return excuse;
}

std::string clause_for(Backends::Excuse excuse) {
  switch (excuse) {
    case Backends::Excuse::Optional: return "; only an optional plug-in is affected";
    case Backends::Excuse::OnRequest: return "; only code that is loaded on request is affected";
    case Backends::Excuse::Alternative: return "; the package can load another plug-in instead";
    default: return "";
  }
}

std::set<std::string> find_optional_files(const Subject& wheel) {
  const std::vector<LoadScope>& scopes = wheel.link_model->scopes();
  const bool has_core = std::ranges::any_of(scopes, [&](const LoadScope& scope) {
    return scope.entry == LoadScope::Entry::Module && !may_be_left_out(wheel, scope);
  });
  std::set<std::string> optional;
  std::set<std::string> needed;
  for (const LoadScope& scope : scopes) {
    const bool is_plug_in =
        wheel.policy.vendors.is_plug_in(scope.root().path) || (has_core && may_be_left_out(wheel, scope));
    for (const elf::Object& object : scope.objects) (is_plug_in ? optional : needed).insert(object.path);
  }
  std::erase_if(optional, [&](const std::string& path) { return needed.contains(path); });
  return optional;
}

}  // namespace wheelsmith::audit
