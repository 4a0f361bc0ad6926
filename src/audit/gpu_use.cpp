#include "audit/gpu_use.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {
namespace {

GpuUse use_of(std::string_view name, std::string_view verb, const wheel::Member& user,
              const policy::GpuSigns& signs) {
  return {.path = user.name,
          .how = fmt("{} {}", verb, name),
          .compiles_sources = matches_any(signs.compilers, name)};
}

void add_uses_by_binary(const wheel::Member& binary, const policy::GpuSigns& signs,
                        std::vector<GpuUse>& uses) {
  const size_t first = uses.size();
  for (const elf::Symbol& symbol : binary.elf->symbols) {
    if (!symbol.defined && matches_any(signs.calls, symbol.name))
      uses.emplace_back(use_of(symbol.name, "calls", binary, signs)).is_certain = true;
  }
  for (const std::string& text : binary.code ? binary.code->texts : Strings()) {
    if (contains(signs.static_runtime, text))
      uses.push_back({.path = binary.name, .how = "has the runtime linked in", .is_certain = true});
    if (contains(signs.opens, text)) uses.push_back(use_of(text, "may open", binary, signs));
  }
  if (!binary.code || !contains(binary.code->texts, kernel_keyword)) return;
  for (GpuUse& use : std::span(uses).subspan(first)) {
    if (use.compiles_sources) use.is_certain = use.embeds_sources = true;
  }
}

bool imports_module(const wheel::ImportStatement& statement, const std::string& module) {
  return (statement.module + ".").starts_with(module + ".") ||
         std::ranges::any_of(statement.names, [&](const std::string& name) {
           return fmt("{}.{}", statement.module, name) == module;
         });
}

void add_uses_by_python(const wheel::Member& file, const std::set<std::string_view>& shipped,
                        const policy::GpuSigns& signs, std::vector<GpuUse>& uses) {
  for (const std::string& name : file.python->kernel_sources) {
    if (shipped.contains(name) && (name.ends_with(".cu") || name.ends_with(".hip")))
      uses.push_back({.path = file.name,
                      .how = fmt("names {}, which is shipped as source", name),
                      .is_certain = true,
                      .compiles_sources = true});
  }
  for (const std::string& name : file.python->library_names) {
    if (std::ranges::any_of(signs.opens, [&](const std::string& start) { return name.starts_with(start); }))
      uses.push_back(use_of(name, "may open", file, signs));
  }
  for (const wheel::ImportStatement& statement : file.python->imports) {
    for (const std::string& module : signs.modules) {
      if (imports_module(statement, module)) uses.push_back(use_of(module, "imports", file, signs));
    }
  }
}

}  // namespace

std::vector<GpuUse> gpu_uses_of(const Subject& wheel, gpu::Family family) {
  const policy::GpuSigns& signs = wheel.policy.gpus.signs_of(family);
  const std::set<std::string_view> shipped = file_names_in(wheel.facts);
  std::vector<GpuUse> uses;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_host_binary() && wheel.is_own(member)) add_uses_by_binary(member, signs, uses);
    if (member.python && !wheel::is_for_developers(wheel::module_name(member.name)))
      add_uses_by_python(member, shipped, signs, uses);
  }
  std::ranges::stable_partition(uses, &GpuUse::is_certain);
  return uses;
}

Strings toolkits_with(const Subject& wheel, const std::string& library) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(library);
  return runtime ? runtime->toolkits_with(policy::public_name(library)) : Strings();
}

std::set<std::string> cuda_majors_linked(const Subject& wheel) {
  std::set<std::string> majors;
  for (const elf::Link& link : wheel.links) {
    if (const Strings toolkits = toolkits_with(wheel, link.name); toolkits.size() == 1)
      majors.insert(toolkits.front());
  }
  return majors;
}

std::set<std::string_view> file_names_in(const wheel::Facts& facts) {
  std::set<std::string_view> names;
  for (const wheel::Member& member : facts.members) names.insert(base_name(member.name));
  return names;
}

}  // namespace wheelsmith::audit
