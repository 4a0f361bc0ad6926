#include "audit/validator.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::report {
namespace {

Value file_json(const audit::Finding::File& file) {
  return Value::table({{"path", Value::or_null(file.path)}, {"about", file.about}});
}

Value finding_json(const audit::Finding& finding) {
  return Value::table({{"check", finding.check},
                       {"severity", name_of(finding.severity)},
                       {"wheel", finding.wheel},
                       {"path", Value::or_null(finding.path)},
                       {"paths", paths_of(finding)},
                       {"about", finding.about},
                       {"files", mapped(finding.files, file_json)},
                       {"message", finding.message},
                       {"why", audit::find_validator(finding.check)->why},
                       {"hint", finding.hint}});
}

Value wheel_json(const audit::Audited& wheel) {
  return Value::table({{"file", wheel.summary.file},
                       {"sha256", wheel.summary.sha256},
                       {"ok", wheel.ok},
                       {"platform", wheel.summary.platform},
                       {"gpu_targets", wheel.summary.gpu_targets},
                       {"compared_with", Value::or_null(wheel.compared_with.value_or(""))},
                       {"blocked", wheel.blocked}});
}

Value waiver_json(const recipe::Waiver& waiver) {
  return Value::table({{"check", waiver.check},
                       {"path", waiver.paths.empty() ? Value() : Value(waiver.paths.front())},
                       {"paths", waiver.paths},
                       {"about", waiver.about},
                       {"severity", waiver.severity},
                       {"reason", waiver.reason}});
}

Value waived_json(const audit::Waived& waived) {
  Value entry = finding_json(waived.finding);
  entry.set("reason", waived.reason);
  return entry;
}

}  // namespace

Value audit_json(const audit::Result& result) {
  return Value::table({{"schema", 1},
                       {"ok", result.ok()},
                       {"wheels", mapped(result.wheels, wheel_json)},
                       {"findings", mapped(result.findings, finding_json)},
                       {"waived", mapped(result.waived, waived_json)},
                       {"unused_waivers", mapped(result.unused_waivers, waiver_json)}});
}

}  // namespace wheelsmith::report
