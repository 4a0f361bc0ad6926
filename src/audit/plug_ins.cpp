#include "audit/plug_ins.hpp"

#include "wheel/import_graph.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit {
namespace {

using wheel::LoadScope;

bool may_be_left_out(const Subject& wheel, const LoadScope& scope) {
  return wheel.imports->can_do_without(wheel.member_name(scope.root()),
                                       scope.entry == LoadScope::Entry::Library);
}

}  // namespace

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
