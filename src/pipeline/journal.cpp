#include "pipeline/journal.hpp"

#include "base/json.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {

Journal::Journal(fs::path file, store::Cache cache) : file_(std::move(file)), cache_(std::move(cache)) {
  try {
    entries_ = parse_json(sys::read_file(file_), file_);
    for (const char* stage : stage_names) {
      if (state_of_files(entries_[stage]) != entries_[stage]["state"].text()) entries_.erase(stage);
    }
  } catch (const Error&) {
    entries_ = Value::table({});
  }
}

std::string Journal::state_of_files(const Value& entry) const {
  Paths files;
  append(files, entry["depends_on"].texts());
  // Apart, because the wheel is new when it is recorded, and the others then need not be read again.
  return fmt("{} {} {}", cache_.fingerprint_of(files), cache_.fingerprint_of({entry["wheel"].text()}),
             sys::is_folder(entry["needs_folder"].text()));
}

const Value& Journal::entry(Stage stage) const { return entries_[name_of(stage)]; }

void Journal::forget(Stage stage) {
  entries_.erase(name_of(stage));
  sys::write_file(file_, to_json(entries_));
}

void Journal::record(Stage stage, const std::string& inputs, Value entry) {
  entry.set("inputs", inputs);
  entry.set("state", state_of_files(entry));
  entries_.set(name_of(stage), std::move(entry));
  sys::write_file(file_, to_json(entries_));
}

}  // namespace wheelsmith::pipeline
