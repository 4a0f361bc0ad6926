#include "compile/shipped_binaries.hpp"

#include "base/text.hpp"
#include "compile/code_hash.hpp"
#include "sys/file.hpp"
#include "sys/parallel.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::compile {

std::set<const CompilerCall*> calls_behind(const ShippedBinaries& binaries, const CompilerRecord& record,
                                           const CompilerCalls& calls) {
  // An archive knows its members only by their names. Of two calls with one output, the later counts.
  std::map<std::string_view, const CompilerCall*> by_path;
  std::multimap<std::string_view, std::string_view> paths_by_name;
  std::vector<const CompilerCall*> waiting;
  for (const CompilerCall& call : calls) {
    for (const CompilerCall::Output& output : call.outputs) {
      if (by_path.insert_or_assign(output.path, &call).second)
        paths_by_name.emplace(base_name(output.path), output.path);
      if (find_by(binaries, &ShippedBinary::code_hash, output.code_hash)) waiting.push_back(&call);
    }
  }
  std::set<const CompilerCall*> found;
  while (!waiting.empty()) {
    const CompilerCall* call = waiting.back();
    waiting.pop_back();
    if (!found.insert(call).second || call->kind != CompilerCall::Kind::Link) continue;
    record.for_each_file(*call, [&](std::string_view path, bool /*was_found*/) {
      if (by_path.contains(path)) waiting.push_back(by_path.at(path));
    });
    for (const CompilerCall::Object& object : call->objects) {
      for (auto [entry, end] = paths_by_name.equal_range(object.member); entry != end; ++entry)
        waiting.push_back(by_path.at(entry->second));
    }
  }
  return found;
}

ShippedBinaries binaries_in(const fs::path& wheel, unsigned jobs) {
  const sys::File archive = sys::File::open(wheel);
  const std::vector<wheel::ZipEntry> entries = wheel::ZipDirectory::read(archive).entries;
  ShippedBinaries binaries(entries.size());
  sys::parallel_for(entries.size(), jobs, [&](size_t i) {
    const std::unique_ptr<ByteSource> content = wheel::open_entry(archive, entries[i]);
    if (const auto code = LinkedCode::of(*content))
      binaries[i] = {.member = entries[i].name, .code_size = code->size(), .code_hash = code->hash()};
  });
  std::erase_if(binaries, [](const ShippedBinary& binary) { return binary.code_hash.empty(); });
  return binaries;
}

}  // namespace wheelsmith::compile
