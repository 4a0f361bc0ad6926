#include "recipe/variables.hpp"

#include "base/bytes.hpp"
#include "base/format.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"
#include "pep/version.hpp"
#include "recipe/shell_text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::recipe {
namespace {

std::optional<std::string> if_known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(std::string(text));
}

/// "8.0;9.0a;12.0+PTX"
std::string dotted_targets(const gpu::Targets& targets) {
  return join(mapped(targets,
                     [](const gpu::Target& target) {
                       if (target.family != gpu::Family::Cuda) return target.text();
                       return fmt("{}.{}{}{}", target.sm() / 10, target.sm() % 10, target.suffix(),
                                  target.with_ptx ? "+PTX" : "");
                     }),
              ";");
}

/// "arch=compute_90,code=sm_90;arch=compute_90,code=compute_90", each a value of nvcc's -gencode.
std::string gencodes(const gpu::Targets& targets) {
  Strings codes;
  for (const gpu::Target& target : targets) {
    if (target.family != gpu::Family::Cuda) continue;
    codes.push_back(target.gencode());
    if (target.with_ptx) codes.push_back(replace_all(target.gencode(), "sm_", "compute_"));
  }
  return join(codes, ";");
}

std::string look_up(const std::string& name, const Variables& variables, const Value& where) {
  if (name == "recipe_dir") return sys::normal(where.place().file).parent_path();
  const auto found = variables.find(name);
  if (found == variables.end()) {
    Strings names = mapped(variables, [](const auto& variable) { return variable.first; });
    names.emplace_back("recipe_dir");
    if (variables.contains("against." + name)) names = {"against." + name};
    where.refuse(names.size() == 1 ? fmt("unknown variable '{}'; did you mean '{}'?", name, names.front())
                                   : fmt("unknown variable '{}'; {}", name, suggest(name, names)));
  }
  if (const auto& value = found->second) return *value;
  where.refuse(fmt("{{{{{}}}}} has no value here; set {}", name,
                   name.contains("toolkit") ? "the variant's toolkit" : "project.version"));
}

std::string substitute_text(const Value& value, const Variables& variables, bool is_script = false) {
  const std::string text = value.text();
  std::string result;
  for (Scanner in(text); !in.done();) {
    result += in.take_until("{{");
    if (!in.accept("{{")) break;
    Scanner ahead = in;
    ahead.skip_spaces();
    std::string name(ahead.take_while(is_word_character));
    if (name == "against" && ahead.accept("."))
      name += "." + pep::canonical_name(ahead.take_while(
                        [](char c) { return is_word_character(c) || c == '-' || c == '.'; }));
    ahead.skip_spaces();
    // Braces around anything but a name are left for the shell or whatever else reads them.
    const bool is_variable = !name.empty() && ahead.accept("}}");
    std::optional<std::string> filling = is_variable ? look_up(name, variables, value) : "{{";
    if (is_variable && is_script) filling = as_shell_text(*filling, result);
    if (!filling)
      value.refuse(
          fmt("the value of '{}' cannot be quoted for the shell there; pass it through [env]", name));
    result += *filling;
    if (is_variable) in = ahead;
    if (result.size() > text.size() + mebibyte)
      value.refuse("its variables make it longer than the limit of 1 MiB");
  }
  return result;
}

/// `key` is the document's own, such as ".build.steps".
Value substitute_at(const std::string& key, const Value& document, const Variables& variables) {
  Value result = document;
  if (document.kind() == Value::Kind::Text) {
    const bool is_script = key == ".build.steps" || key == ".test.driver" || key == ".test.smoke.run";
    result = substitute_text(document, variables, is_script);
  } else if (document.kind() == Value::Kind::List) {
    result = mapped(document.items(), [&](const Value& item) { return substitute_at(key, item, variables); });
  } else if (document.kind() == Value::Kind::Table) {
    for (const auto& [name, value] : document.fields())
      result.set(name, substitute_at(fmt("{}.{}", key, name), value, variables));
  }
  return std::move(result).placed(document.place());
}

}  // namespace

Variables variables_for(const Cell& cell, const Value& vars) {
  const Variant& variant = cell.variant;
  Variables variables = {
      {"name", cell.project},
      {"version", if_known(cell.version)},
      {"base_version", pep::Version::parse(cell.version).transform([](const pep::Version& version) {
         return version.base().text();
       })},
      {"full_version", if_known(cell.full_version())},
      {"local_version", variant.local_version},
      {"variant", variant.name},
      {"family", std::string(gpu::name_of(variant.family))},
      {"machine", variant.machine},
      {"toolkit", if_known(variant.toolkit)},
      {"toolkit_major", if_known(split_once(variant.toolkit, ".").first)},
      {"targets", join(mapped(variant.targets, &gpu::Target::text), ";")},
      {"dotted_targets", dotted_targets(variant.targets)},
      {"gencodes", gencodes(variant.targets)},
      {"python", cell.python.text()},
      {"python_tag", cell.python.abi_tag()},
  };
  for (const Against& against : cell.against) variables["against." + against.package] = against.version;
  for (const auto& [name, value] : vars.fields()) {
    // Recipes that are older than these two built-in ones may have their own.
    if (variables.contains(name) && name != "base_version" && name != "gencodes")
      value.refuse(fmt("'{}' is a built-in variable", name));
    variables[name] = substitute_text(value, variables);
  }
  return variables;
}

Value substitute(const Value& document, const Variables& variables) {
  return substitute_at("", document, variables);
}

std::string expand_environment(const Value& setting, const sys::Environment& environment) {
  const std::string text = setting.text();
  std::string result;
  for (Scanner in(text); !in.done();) {
    result += in.take_until("${");
    if (!in.accept("${")) break;
    const std::string_view inside = in.take_until("}");
    in.accept("}");
    const auto [name_view, fallback] = split_once(inside, ":-");
    const std::string name(name_view);
    const std::string value = environment.contains(name) ? environment.at(name) : sys::variable(name.c_str());
    if (name == "ORIGIN") {
      result += "${ORIGIN}";
    } else if (value.empty() && !inside.contains(":-")) {
      setting.refuse(fmt("${{{0}}} is not set; write ${{{0}:-}} if that is fine", name));
    } else {
      result += value.empty() ? fallback : value;
    }
  }
  return result;
}

Strings recipe_references(const Value& document, const Variables& variables) {
  Strings found;
  if (document.kind() == Value::Kind::List) {
    for (const Value& item : document.items()) append(found, recipe_references(item, variables));
  } else if (document.kind() == Value::Kind::Table) {
    for (const Field& field : document.fields()) append(found, recipe_references(field.value, variables));
  } else if (document.kind() == Value::Kind::Text) {
    const std::string text = document.text();
    for (size_t at = text.find("{{"); at != std::string::npos; at = text.find("{{", at + 1)) {
      const std::string_view line = split_once(std::string_view(text).substr(at), "\n").first;
      if (trim(split_once(line.substr(2), "}}").first) == "recipe_dir")
        found.push_back(substitute_text(Value(line).placed(document.place()), variables));
    }
  }
  return found;
}

}  // namespace wheelsmith::recipe
