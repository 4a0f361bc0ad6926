#include "recipe/variants.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/local_version.hpp"
#include "pep/name.hpp"
#include "recipe/reading.hpp"
#include "recipe/schema.hpp"
#include "sys/host.hpp"

namespace wheelsmith::recipe {
namespace {

using gpu::Family;
using pep::LocalVersion;

gpu::Targets read_targets(const Value& table, const policy::Gpus& gpus) {
  return blaming(table["targets"], [&] { return gpus.parse_targets(table["targets"].texts()); });
}

Variant read_variant(const Value& table, const policy::Gpus& gpus) {
  Variant variant = {.name = table.at("name").text(),
                     .toolkit = table["toolkit"].text(),
                     .targets = read_targets(table, gpus),
                     .local_version = LocalVersion::parse(table["local_version"].text()).text(),
                     .project = table["project"].text(),
                     .is_default = table["default"].flag()};
  const Family implied = variant.targets.empty() ? Family::Cpu : variant.targets.front().family;
  variant.family = gpu::parse_family(table["family"].text()).value_or(implied);
  variant.listed_as = variant.name;
  variant.machine = table["machine"].text(variant.family == Family::Rocm ? "x86_64" : sys::host_machine());
  variant.channel =
      table["channel"].text(variant.local_version.empty() ? variant.name : variant.local_version);

  if (!pep::is_valid_name(replace_all(variant.name, "+", ".")))
    table["name"].refuse("a variant's name is letters, digits and . _ + -");
  if (!table["project"].is_null() && !pep::is_valid_name(variant.project))
    table["project"].refuse(
        "a project's name is letters, digits and . _ -, with none of those marks at an end");
  if (variant.family != implied) {
    table.refuse(fmt(
        "the targets of '{}' must be {}", variant.name,
        variant.family == Family::Cpu ? "left out" : fmt("given, and for {}", gpu::name_of(variant.family))));
  }
  if (!contains(machines(), variant.machine)) {
    table["machine"].refuse(
        fmt("'{}' is no machine; {}", variant.machine, suggest(variant.machine, machines())));
  }
  if (!variant.toolkit.empty() &&
      dotted_numbers(variant.toolkit).size() != split(variant.toolkit, '.').size()) {
    table["toolkit"].refuse("a toolkit is a version such as \"13.0\"");
  }
  if (variant.local_version.empty() && !table["local_version"].text().empty()) {
    table["local_version"].refuse("a local version is letters and digits, joined by dots, without the '+'");
  }
  return variant;
}

/// Keeps only the variants that are `wanted`, unless none is.
template <class Predicate>
void prefer(std::vector<Variant>& variants, Predicate wanted) {
  if (std::ranges::any_of(variants, wanted)) std::erase_if(variants, std::not_fn(wanted));
}

}  // namespace

Variants::Variants(const Recipe& recipe, const policy::Policy& policy)
    : policy_(&policy), file_(recipe.file) {
  Value document = recipe.unconditional();
  if (document["variant"].items().empty()) {
    listed_ = false;
    document = policy.config.toml("variants.toml");
    check_against_schema(document);
  }
  for (const Value& table : document["variant"].items()) {
    Variant variant = read_variant(table, policy.gpus);
    if (find_by(all_, &Variant::name, variant.name))
      table.refuse(fmt("there are two variants named '{}'", variant.name));
    if (!variant.project.empty() && recipe.project.empty())
      table["project"].refuse(
          "a variant can rename only a project whose own name is known; set project.name");
    all_.push_back(std::move(variant));
  }
}

std::vector<Variant> Variants::matrix(Family fallback) const {
  return listed_ ? all_
                 : std::vector{for_arch({.family = fallback, .label = std::string(gpu::name_of(fallback))})};
}

Variant Variants::only_one(const std::vector<Variant>& candidates, const policy::Arch& arch) const {
  if (candidates.size() > 1) {
    const std::string example =
        (arch.targets.empty() ? candidates.front() : with_targets(candidates.front(), arch)).name;
    // With other targets, a ROCm variant is named after those alone.
    const bool has_a_name = example != arch.label;
    fail("{}: --arch {} could mean {}; {}give one of them default = true", file_, arch.label,
         join(mapped(candidates, &Variant::name), " or "),
         has_a_name ? fmt("name one in its place, as in --variant {}, or ", example) : "");
  }
  return candidates.front();
}

Variant Variants::with_targets(Variant variant, const policy::Arch& arch) const {
  if (std::ranges::is_permutation(variant.targets, arch.targets)) return variant;
  // The new targets take the place of the old ones in each label, or else are added to it.
  const std::string old =
      LocalVersion::of_targets(
          policy_->gpus.parse_archs({join(mapped(variant.targets, &gpu::Target::text), "+")}).front().label)
          .text();
  const std::string wanted = LocalVersion::of_targets(arch.label).text();
  const auto relabel = [&](const std::string& text) {
    if (text.contains(old)) return replace_all(text, old, wanted);
    return text.empty() ? wanted : text + "." + wanted;
  };
  variant.local_version = relabel(variant.local_version);
  variant.channel = relabel(variant.channel);
  variant.name = arch.family == Family::Rocm ? arch.label : variant.name + "-" + arch.label;
  variant.targets = arch.targets;
  return variant;
}

Variant Variants::for_arch(const policy::Arch& arch) const {
  std::vector<Variant> fitting = all_;
  std::erase_if(fitting, [&](const Variant& variant) {
    return variant.family != arch.family || (!arch.machine.empty() && variant.machine != arch.machine);
  });
  if (fitting.empty())
    fail("{} has no variant for {}; it has {}", file_, arch.label, join(mapped(all_, &Variant::name), ", "));
  prefer(fitting, [](const Variant& variant) { return variant.machine == sys::host_machine(); });
  const auto has_the_targets = [&](const Variant& variant) {
    return arch.targets.empty() || std::ranges::is_permutation(variant.targets, arch.targets);
  };
  prefer(fitting, has_the_targets);
  prefer(fitting, &Variant::is_default);
  if (has_the_targets(fitting.front())) return only_one(fitting, arch);
  // The targets are about to be replaced, so variants that differ in nothing else give the same build.
  const auto is_like_the_first = [&](const Variant& variant) {
    return variant.toolkit == fitting.front().toolkit && variant.machine == fitting.front().machine;
  };
  return with_targets(
      std::ranges::all_of(fitting, is_like_the_first) ? fitting.front() : only_one(fitting, arch), arch);
}

Variant Variants::named(const std::string& name) const {
  if (const Variant* listed = find_by(all_, &Variant::name, name)) return *listed;
  for (const Variant& variant : all_) {
    const std::string prefix = variant.family == Family::Cuda ? variant.name + "-" : "";
    if (!name.starts_with(prefix)) continue;
    policy::Arch arch;
    try {
      arch = policy_->gpus.parse_archs({name.substr(prefix.size())}).front();
    } catch (const Error&) {
      continue;  // The rest of the name is no list of targets.
    }
    if (arch.family == variant.family && !arch.targets.empty())
      return prefix.empty() ? for_arch(arch) : with_targets(variant, arch);
  }
  fail("{} has no variant '{}'; {}", file_, name, suggest(name, mapped(all_, &Variant::name)));
}

}  // namespace wheelsmith::recipe
