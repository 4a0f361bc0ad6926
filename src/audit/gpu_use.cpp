#include "audit/gpu_use.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit {
namespace {

void add_uses_by_binary(const wheel::Member& binary, const policy::GpuSigns& signs,
                        std::vector<GpuUse>& uses) {
  const auto is_call = [&](const elf::Symbol& symbol) {
    return !symbol.defined && matches_any(signs.calls, symbol.name);
  };
  if (const elf::Symbol* call = find_by(binary.elf->symbols, is_call, true))
    uses.push_back({.path = binary.name, .how = fmt("calls {}", call->name), .is_certain = true});
  for (const std::string& text : binary.code ? binary.code->texts : Strings()) {
    if (contains(signs.static_runtime, text))
      uses.push_back({.path = binary.name, .how = "has the runtime linked in", .is_certain = true});
    if (contains(signs.opens, text)) uses.push_back({.path = binary.name, .how = "may open " + text});
  }
}

void add_uses_by_python(const wheel::Member& file, const std::set<std::string_view>& shipped,
                        const policy::GpuSigns& signs, std::vector<GpuUse>& uses) {
  for (const std::string& name : file.python->kernel_sources) {
    if (shipped.contains(name) && (name.ends_with(".cu") || name.ends_with(".hip")))
      uses.push_back(
          {.path = file.name, .how = fmt("names {}, which is shipped as source", name), .is_certain = true});
  }
  for (const std::string& name : file.python->library_names) {
    if (std::ranges::any_of(signs.opens, [&](const std::string& start) { return name.starts_with(start); }))
      uses.push_back({.path = file.name, .how = "may open " + name});
  }
  for (const wheel::ImportStatement& statement : file.python->imports) {
    for (const std::string& name : statement.names.empty() ? Strings{""} : statement.names) {
      const std::string whole = fmt("{}.{}.", statement.module, name);
      for (const std::string& module : signs.modules) {
        if (whole.starts_with(module + ".")) uses.push_back({.path = file.name, .how = "imports " + module});
      }
    }
  }
}

}  // namespace

std::optional<GpuUse> gpu_use_of(const Subject& wheel, gpu::Family family) {
  const policy::GpuSigns& signs = wheel.policy.gpus.signs_of(family);
  const std::set<std::string_view> shipped = file_names_in(wheel.facts);
  std::vector<GpuUse> uses;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_host_binary() && wheel.is_own(member)) add_uses_by_binary(member, signs, uses);
    if (member.python && !wheel::is_for_developers(wheel::module_name(member.name)))
      add_uses_by_python(member, shipped, signs, uses);
  }
  if (uses.empty()) return std::nullopt;
  return std::ranges::max(uses, {}, &GpuUse::is_certain);
}

std::set<std::string_view> file_names_in(const wheel::Facts& facts) {
  std::set<std::string_view> names;
  for (const wheel::Member& member : facts.members) names.insert(base_name(member.name));
  return names;
}

}  // namespace wheelsmith::audit
