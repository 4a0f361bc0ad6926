#include "audit/validator.hpp"
#include "base/about.hpp"
#include "report/audit_report.hpp"
#include "sys/url.hpp"

namespace wheelsmith::report {
namespace {

/// In a SARIF message, braces would be placeholders and brackets links.
Value message(std::string text) {
  for (const auto& [special, escaped] : {std::pair("{", "{{"), {"}", "}}"}, {"[", "\\["}, {"]", "\\]"}})
    text = replace_all(text, special, escaped);
  return Value::table({{"text", text}});
}

std::string as_uri(const fs::path& path) {
  return (path.is_absolute() ? "file://" : "") + sys::percent_encoded(path.native(), "/");
}

Value rule(const audit::Validator& validator) {
  return Value::table({{"id", validator.id},
                       {"shortDescription", message(std::string(validator.finds))},
                       {"fullDescription", message(fmt("{} {}", validator.finds, validator.why))},
                       {"help", message(std::string(validator.fix))},
                       {"defaultConfiguration", Value::table({{"level", name_of(validator.severity)}})}});
}

Value entry(const audit::Finding& finding, const audit::Result& result) {
  const audit::Audited& wheel = result.wheels.at(finding.wheel_position);
  Value location =
      Value::table({{"physicalLocation",
                     Value::table({{"artifactLocation", Value::table({{"uri", as_uri(wheel.path)}})}})}});
  if (!finding.path.empty()) {
    location.set("logicalLocations", mapped(paths_of(finding), [](const std::string& path) {
                   return Value::table({{"fullyQualifiedName", printable(path)}});
                 }));
  }
  return Value::table({{"ruleId", finding.check},
                       {"level", name_of(finding.severity)},
                       {"message", message(fmt("{}. Fix: {}", located(finding), printable(finding.hint)))},
                       {"locations", Value::List{location}}});
}

}  // namespace

Value audit_sarif(const audit::Result& result) {
  Value::List entries =
      mapped(result.findings, [&](const audit::Finding& finding) { return entry(finding, result); });
  for (const auto& [finding, reason] : result.waived) {
    entries.push_back(entry(finding, result));
    entries.back().set("suppressions",
                       Value::List{Value::table({{"kind", "external"}, {"justification", reason}})});
  }
  Value::List blocked;
  for (const audit::Audited& wheel : result.wheels) {
    if (wheel.blocked.empty()) continue;
    blocked.push_back(Value::table({{"level", "warning"},
                                    {"message", message(fmt("{}: blocked: {}", printable(wheel.summary.file),
                                                            join(wheel.blocked, ", ")))}}));
  }
  const Value driver = Value::table(
      {{"name", "wheelsmith"}, {"version", tool_version()}, {"rules", mapped(audit::validators(), rule)}});
  const Value invocation =
      Value::table({{"executionSuccessful", true}, {"toolExecutionNotifications", blocked}});
  const Value run = Value::table({{"tool", Value::table({{"driver", driver}})},
                                  {"invocations", Value::List{invocation}},
                                  {"results", entries}});
  return Value::table({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", Value::List{run}}});
}

}  // namespace wheelsmith::report
