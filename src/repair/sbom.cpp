#include "repair/sbom.hpp"

#include "base/about.hpp"
#include "base/format.hpp"
#include "sys/url.hpp"

namespace wheelsmith::repair {
namespace {

std::string package_url(std::string_view kind, std::string_view name, std::string_view version) {
  return fmt("pkg:{}/{}@{}", kind, sys::percent_encoded(name), sys::percent_encoded(version));
}

Value property(std::string_view name, const std::string& value) {
  return Value::table({{"name", fmt("wheelsmith:{}", name)}, {"value", value}});
}

Value component_for(const Bundled& bundled) {
  Value component = Value::table(
      {{"type", "library"}, {"bom-ref", bundled.member}, {"name", policy::public_name(bundled.member)}});
  const Package& package = bundled.package;
  if (!package.name.empty()) {
    component.set("version", package.version);
    component.set("purl", package_url(package.kind, package.name, package.version));
  }
  if (!package.license.empty())
    component.set("licenses",
                  Value::List{Value::table({{"license", Value::table({{"name", package.license}})}})});
  Value::List properties = {property("path", bundled.member),
                            property("original-sha256", bundled.file->sha256())};
  for (const std::string& file : bundled.license_members)
    properties.push_back(property("license-file", file));
  component.set("properties", properties);
  return component;
}

}  // namespace

Value make_sbom(const Plan& plan, const Value& earlier,
                const std::function<std::string(const std::string&)>& sha256_of) {
  std::map<std::string, Value> by_member;
  for (const Value& component : earlier["components"].items())
    by_member[component["bom-ref"].text()] = component;
  for (const Bundled& bundled : plan.bundled) by_member[bundled.member] = component_for(bundled);

  Value::List components;
  Strings members;
  for (auto& [member, component] : by_member) {
    const std::string sha256 = sha256_of(member);
    if (sha256.empty()) continue;
    component.set("hashes", Value::List{Value::table({{"alg", "SHA-256"}, {"content", sha256}})});
    components.push_back(component);
    members.push_back(member);
  }
  const std::string url = package_url("pypi", plan.name.project(), plan.name.version.text());
  const Value wheel = Value::table({{"type", "library"},
                                    {"bom-ref", url},
                                    {"name", plan.name.project()},
                                    {"version", plan.name.version.text()},
                                    {"purl", url}});
  const Value tool =
      Value::table({{"type", "application"}, {"name", "wheelsmith"}, {"version", tool_version()}});
  return Value::table(
      {{"bomFormat", "CycloneDX"},
       {"specVersion", "1.6"},
       {"version", 1},
       {"metadata",
        Value::table({{"component", wheel}, {"tools", Value::table({{"components", Value::List{tool}}})}})},
       {"components", components},
       {"dependencies", Value::List{Value::table({{"ref", url}, {"dependsOn", members}})}}});
}

}  // namespace wheelsmith::repair
