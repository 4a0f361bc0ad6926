#include "recipe/framework.hpp"

#include "base/text.hpp"
#include "recipe/cell.hpp"
#include "recipe/reading.hpp"
#include "recipe/schema.hpp"

namespace wheelsmith::recipe {
namespace {

std::vector<pep::Python> pythons_in(const Value& release) {
  return blaming(release["python"], [&] { return pep::parse_pythons(release["python"].texts()); });
}

bool has_toolkit(const Value& release, const Variant& variant) {
  const Strings toolkits = release[gpu::name_of(variant.family)].texts();
  const bool is_partial = release["partial"].flag();
  const bool names_none = release["cuda"].is_null() && release["rocm"].is_null();
  if (variant.family == gpu::Family::Cpu || names_none || (is_partial && toolkits.empty())) return true;
  const std::string wanted =
      is_partial ? std::string(split_once(variant.toolkit, ".").first) : variant.toolkit;
  return std::ranges::any_of(toolkits, [&](const std::string& toolkit) {
    return is_of_series(toolkit, wanted) || is_of_series(wanted, toolkit);
  });
}

}  // namespace

Framework Framework::load(const std::string& package, const policy::Config& config) {
  Framework framework;
  framework.package_ = package;
  framework.document_ = config.toml(fmt("frameworks/{}.toml", package));
  framework.document_.allow_only({"module", "default_family", "cross_builds", "toolkit_of",
                                  "any_toolkit_from", "index", "signs", "stable_abi_signs",
                                  "unstable_abi_signs", "abi_grows_in_patches", "releases", "recipe"});
  for (const Field& release : framework.document_["releases"].fields())
    release.value.allow_only({"python", "cuda", "rocm", "partial"});
  check_against_schema(framework.recipe_layer());
  return framework;
}

std::vector<Framework> Framework::all(const policy::Config& config) {
  return mapped(config.names_in("frameworks"), [&](const std::string& name) { return load(name, config); });
}

std::string Framework::toolkit_expression(const Variant& variant) const {
  return document_["toolkit_of"][gpu::name_of(variant.family)].text();
}

std::string Framework::index_path(const Variant& variant) const {
  std::vector<std::uint64_t> series = dotted_numbers(variant.toolkit);
  if (variant.family != gpu::Family::Cpu && series.size() < 2) return "";
  series.resize(2);
  const std::string pattern = document_["index"][gpu::name_of(variant.family)].text();
  return replace_all(replace_all(pattern, "{toolkit}", dotted(series)), "{digits}",
                     replace_all(dotted(series), ".", ""));
}

std::string Framework::lack(const std::string& version, const Variant& variant,
                            std::optional<pep::Python> python) const {
  const Field* row = find_by(
      document_["releases"].fields(),
      [&](const Field& release) { return is_of_series(version, release.key); }, true);
  if (!row) return "";
  const Value& open_from = document_["any_toolkit_from"][gpu::name_of(variant.family)];
  const bool is_open =
      !open_from.is_null() && dotted_numbers(variant.toolkit) >= dotted_numbers(open_from.text());
  if (!is_open && !has_toolkit(row->value, variant)) {
    const Strings toolkits = row->value[gpu::name_of(variant.family)].texts();
    return fmt("{} {} has no build for {}{}{}", package_, version,
               variant.family == gpu::Family::Cuda ? "CUDA" : "ROCm",
               variant.toolkit.empty() ? "" : " " + variant.toolkit,
               toolkits.empty() ? "" : ", only for " + join(toolkits, ", "));
  }
  if (python && !row->value["python"].is_null() && !contains(pythons_in(row->value), *python))
    return fmt("{} {} has no build for Python {}", package_, version, python->text());
  return "";
}

}  // namespace wheelsmith::recipe
