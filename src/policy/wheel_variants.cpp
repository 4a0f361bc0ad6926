#include "policy/wheel_variants.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::policy {

WheelVariants::WheelVariants(const Config& config) {
  const Value document = config.toml("wheel-variants.toml");
  document.allow_only({"json_schema", "provider", "driver"});
  schema_ = document.at("json_schema").text();
  driver_ = document.at("driver");
  driver_.allow_only(
      {"oldest", "zstd", "family_code", "first_for", "ptx_majors", "ptx_exceptions", "new_cubins"});
  for (const Value& table : document["provider"].items()) {
    table.allow_only({"family", "namespace", "requires", "plugin_api", "targets_feature", "driver_feature"});
    const auto family = gpu::parse_family(table.at("family").text());
    if (!family) table["family"].refuse("the family is cuda or rocm");
    providers_.push_back({.family = *family,
                          .name = table.at("namespace").text(),
                          .targets_feature = table.at("targets_feature").text(),
                          .driver_feature = table["driver_feature"].text(),
                          .json = Value::table({{"requires", table["requires"].texts()},
                                                {"plugin-api", table.at("plugin_api").text()}})});
  }
}

const WheelVariants::Provider& WheelVariants::provider_for(gpu::Family family) const {
  const Provider* provider = find_by(providers_, &Provider::family, family);
  if (!provider) fail("wheel-variants.toml has no provider for {}", gpu::name_of(family));
  return *provider;
}

pep::VariantFile WheelVariants::file_for(const std::string& label,
                                         const pep::VariantProperties& properties) const {
  pep::VariantFile file = {
      .schema = schema_, .providers = Value::table({}), .variants = {{label, properties}}};
  size_t unnamed = properties.size();
  for (const Provider& provider : providers_) {
    file.namespaces.push_back(provider.name);
    file.providers.set(provider.name, provider.json);
    unnamed -= properties.count(provider.name);
    if (unnamed == 0) break;
  }
  return file;
}

DriverVersion WheelVariants::first_driver_for(unsigned sm) const {
  return dotted_numbers(driver_["first_for"][std::to_string(sm)].text(driver_["oldest"].text()));
}

DriverVersion WheelVariants::driver_for(const gpu::Image& image) const {
  DriverVersion oldest = dotted_numbers(driver_["oldest"].text());
  const auto raise_to = [&](const std::string& version) {
    oldest = std::max(oldest, dotted_numbers(version));
  };
  if (image.target.suffix() == "f") raise_to(driver_["family_code"].text());
  const auto [major, minor] = image.version;
  const std::string version = fmt("{}.{}", major, minor);
  if (image.compression == gpu::Compression::Zstd) raise_to(driver_["zstd"].text());
  if (image.is_ptx) {
    const std::int64_t toolkit = driver_["ptx_majors"][std::to_string(major)].integer();
    raise_to(driver_["ptx_exceptions"][version].text(fmt("{}.{}", toolkit, minor)));
  } else if (const Value& cubins = driver_["new_cubins"];
             std::cmp_less(image.target.sm(), cubins["before_sm"].integer()) &&
             dotted_numbers(version) >= dotted_numbers(cubins["version"].text())) {
    raise_to(cubins["toolkit"].text());
  }
  return oldest;
}

}  // namespace wheelsmith::policy
