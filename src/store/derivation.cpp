#include "store/derivation.hpp"

#include <span>

namespace wheelsmith::store {
namespace {

Value id_json(const WheelId& wheel) { return Value::table({{"file", wheel.file}, {"sha256", wheel.sha256}}); }

}  // namespace

Value Derivation::json() const {
  Value json = id_json(parents.front());
  json.set("only_metadata_changed", only_metadata_changed);
  json.set("how", how);
  if (parents.size() > 1) json.set("others", mapped(std::span(parents).subspan(1), id_json));
  if (!targets.empty()) json.set("targets", targets);
  if (!shared_libraries.empty()) json.set("shared_libraries", shared_libraries);
  return json;
}

}  // namespace wheelsmith::store
