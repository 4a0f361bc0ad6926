#include "report/audit_report.hpp"

namespace wheelsmith::report {
namespace {

Value finding_json(const audit::Finding& finding) {
  return Value::table({{"check", finding.check},
                       {"severity", name_of(finding.severity)},
                       {"wheel", Value::or_null(finding.wheel)},
                       {"path", Value::or_null(finding.path)},
                       {"message", finding.message},
                       {"hint", finding.hint}});
}

Value wheel_json(const audit::WheelSummary& wheel) {
  return Value::table({{"file", wheel.file},
                       {"sha256", wheel.sha256},
                       {"ok", wheel.ok},
                       {"platform", wheel.platform},
                       {"gpu_targets", wheel.gpu_targets},
                       {"blocked", wheel.blocked}});
}

Value waived_json(const audit::Waived& waived) {
  Value entry = finding_json(waived.finding);
  entry.set("reason", waived.reason);
  return entry;
}

}  // namespace

Value audit_json(const audit::Result& result) {
  return Value::table({{"schema", 1},
                       {"ok", result.ok},
                       {"wheels", mapped(result.wheels, wheel_json)},
                       {"findings", mapped(result.findings, finding_json)},
                       {"waived", mapped(result.waived, waived_json)}});
}

}  // namespace wheelsmith::report
