#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "report/diff_report.hpp"

namespace wheelsmith::report {
namespace {

using compare::PairDifference;

Value side_json(const compare::Side& side) {
  const auto target_json = [](const auto& entry) {
    const auto& [label, totals] = entry;
    return Field{
        .key = label,
        .value = Value::table(
            {{"stored", totals.stored}, {"kernels", totals.kernels}, {"kernel_bytes", totals.kernel_bytes}})};
  };
  return Value::table({{"size", side.size},
                       {"unpacked_size", side.unpacked_size},
                       {"pythons", mapped(side.pythons, &pep::Python::text)},
                       {"system", side.system},
                       {"oldest_system", Value::or_null(dotted(side.oldest_system))},
                       {"oldest_libc", Value::or_null(dotted(side.oldest_libc))},
                       {"oldest_driver", Value::or_null(dotted(side.oldest_driver))},
                       {"ptx_version", Value::or_null(dotted(side.newest_ptx))},
                       {"targets", Value::table(mapped(side.targets, target_json))},
                       {"unread", side.unread}});
}

Value version_change_json(const compare::VersionChange& change) {
  return Value::table(
      {{"name", change.name}, {"old", Value::or_null(change.older)}, {"new", Value::or_null(change.newer)}});
}

Value file_change_json(const compare::FileChange& change) {
  const auto file_json = [](const compare::FileChange::File& file) {
    return Value::table({{"path", file.path}, {"size", file.size}, {"packed", file.packed}});
  };
  return Value::table({{"path", change.path()},
                       {"change", change.kind()},
                       {"old", change.older.transform(file_json)},
                       {"new", change.newer.transform(file_json)}});
}

Value export_json(const compare::RemovedExport& removed) {
  return Value::table({{"name", elf::demangled(removed.symbol)},
                       {"symbol", removed.symbol},
                       {"version", Value::or_null(removed.version)},
                       {"library", removed.library},
                       {"weak", removed.is_weak},
                       {"needed_by", removed.needed_by}});
}

Value removed_library_json(const compare::RemovedLibrary& library) {
  return Value::table({{"name", library.name}, {"needed_by", library.needed_by}});
}

Value lost_pythons_json(const compare::LostPythons& lost) {
  return Value::table(
      {{"variant", Value::or_null(lost.variant)}, {"system", lost.system}, {"pythons", lost.pythons}});
}

std::string code_json(const std::optional<gpu::KernelCode>& code) {
  return code ? fmt(R"({{"bytes":{},"registers":{},"stack":{},"shared":{}}})", code->bytes, code->registers,
                    code->stack, code->shared)
              : "null";
}

/// Writes nested lists and tables with one item on each line.
class JsonStream {
 public:
  explicit JsonStream(const std::function<void(std::string_view)>& write) : write_(&write) {}

  void item(std::string_view text) {
    text_ += std::exchange(has_item_, true) ? ",\n" : "\n";
    text_.append(2 * depth_, ' ') += text;
    if (text_.size() > mebibyte) flush();
  }
  void field(std::string_view key, const Value& value) { item(fmt(R"("{}": {})", key, to_json_line(value))); }
  void open(std::string_view start) {
    if (depth_ == 0) {
      text_ += start;
    } else {
      item(start);
    }
    ++depth_;
    has_item_ = false;
  }
  void close(char bracket) {
    --depth_;
    if (std::exchange(has_item_, true)) text_ += "\n" + std::string(2 * depth_, ' ');
    text_ += bracket;
    if (depth_ > 0) return;
    text_ += '\n';
    flush();
  }
  template <class Item>
  void list(std::string_view key, const std::vector<Item>& items, Value (*json)(const Item&)) {
    open(fmt(R"("{}": [)", key));
    for (const Item& each : items) item(to_json_line(json(each)));
    close(']');
  }

 private:
  void flush() {
    (*write_)(text_);
    text_.clear();
  }

  const std::function<void(std::string_view)>* write_;
  std::string text_;
  size_t depth_ = 0;
  bool has_item_ = false;
};

void write_pair(const PairDifference& pair, JsonStream& out) {
  out.open("{");
  out.field("old", pair.older.file);
  out.field("new", pair.newer.file);
  out.field("old_facts", side_json(pair.older));
  out.field("new_facts", side_json(pair.newer));
  out.field("lost_gpus", pair.lost_gpus);
  out.field("gpus_left_with_ptx", pair.gpus_left_with_ptx);
  out.field("lost_contents", pair.lost_contents);
  out.field("downstream", pair.downstream);
  out.list("requirements", pair.requirements, version_change_json);
  out.list("libraries", pair.libraries, version_change_json);
  out.list("files", pair.files, file_change_json);
  out.list("removed_libraries", pair.exports.libraries, removed_library_json);
  out.list("removed_exports", pair.exports.symbols, export_json);
  out.open(R"("kernels": [)");
  for (const auto& [symbol, changes] : *pair.kernels) {
    const std::string name = to_json_line(gpu::kernel_name(symbol));
    for (const compare::KernelChange& change : changes)
      out.item(R"({"name":)" + name +
               fmt(R"(,"target":{},"library":{},"change":"{}","old":{},"new":{}}})",
                   to_json_line(change.target), to_json_line(change.library), change.kind(),
                   code_json(change.older), code_json(change.newer)));
  }
  out.close(']');
  out.close('}');
}

}  // namespace

void write_diff_json(const compare::Difference& difference,
                     const std::function<void(std::string_view)>& write) {
  JsonStream out(write);
  out.open("{");
  out.field("schema", 1);
  out.field("only_old", difference.only_old);
  out.field("only_new", difference.only_new);
  out.list("lost_pythons", difference.lost_pythons, lost_pythons_json);
  out.open(R"("pairs": [)");
  for (const PairDifference& pair : difference.pairs) write_pair(pair, out);
  out.close(']');
  out.close('}');
}

}  // namespace wheelsmith::report
