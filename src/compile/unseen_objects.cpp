#include "compile/unseen_objects.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "compile/archive_members.hpp"
#include "elf/layout.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::compile {
namespace {

/// What an assembler or objcopy makes of a file depends on no CPU, and lacks these marks.
bool is_from_a_compiler(const ByteSource& object) {
  try {
    if (!elf::is_elf(object)) return false;
    const elf::Layout layout = elf::Layout::read(object);
    const elf::Section* section = layout.section(".comment");
    const std::string comment = section ? object.bytes(section->offset, section->size) : "";
    return comment.contains("GCC: (") || comment.contains("clang version");
  } catch (const Error&) {
    return false;
  }
}

/// Knows the outputs of the recorded calls again, even if the build has renamed, archived or edited them.
class RecordedOutputs {
 public:
  explicit RecordedOutputs(const CompilerCalls& calls) {
    for (const CompilerCall& call : calls) {
      // A compiler that is not recorded finds the assembler on PATH, which is.
      if (call.is_of_an_assembler()) continue;
      for (const CompilerCall::Output& output : call.outputs) {
        paths_.insert(output.path);
        names_.insert(base_name(output.path));
        hashes_.insert(output.sha256);
      }
    }
  }

  bool has(const CompilerCall::Object& object) const {
    return paths_.contains(object.path) || names_.contains(object.member) ||
           hashes_.contains(object.sha256) || hashes_.contains(object.file_sha256);
  }

 private:
  std::set<std::string_view> paths_;
  std::set<std::string_view> names_;
  std::set<std::string_view> hashes_;
};

}  // namespace

std::vector<CompilerCall::Object> objects_in(const fs::path& file) {
  if (!contains(std::array{".o", ".obj", ".a"}, file.extension().native()) || !sys::is_file(file)) return {};
  const sys::File content = sys::File::open(file);
  const std::string file_sha256 = sys::sha256_of(content);
  const auto describe = [&](const std::string& member, const ByteSource& bytes) {
    CompilerCall::Object object = {.path = file, .member = member};
    if (!is_from_a_compiler(bytes)) return object;
    object.sha256 = member.empty() ? file_sha256 : sys::sha256_of(bytes);
    object.file_sha256 = file_sha256;
    return object;
  };
  if (file.extension() != ".a") return {describe("", content)};
  std::vector<CompilerCall::Object> objects;
  for (const ArchiveMember& member : archive_members(content)) {
    if (member.is_object() && !member.is_outside)
      objects.push_back(describe(member.name, Slice(content, member.offset, member.size)));
  }
  return objects;
}

std::map<std::string, Strings> unseen_objects(const ShippedBinaries& binaries, const CompilerRecord& record,
                                              const CompilerCalls& calls, const Request& request) {
  const RecordedOutputs recorded(calls);
  const fs::path tree = fs::canonical(request.tree);
  const fs::path temporary = fs::weakly_canonical(BuildDirs{.tree = request.tree}.temporary_folder());
  TrackedSources sources(request);
  std::map<const CompilerCall*, Strings> by_link;
  for (const CompilerCall& call : calls) {
    for (const CompilerCall::Object& object : call.objects) {
      if (object.sha256.empty() || recorded.has(object)) continue;
      const fs::path in_tree = fs::path(object.path).lexically_relative(tree);
      if (sys::is_inside(object.path, tree) ? !sources.has(in_tree) : sys::is_inside(object.path, temporary))
        add_unique(by_link[&call], std::string(base_name(object.path)));
    }
  }
  std::map<std::string, Strings> by_member;
  if (by_link.empty()) return by_member;
  for (const ShippedBinary& binary : binaries) {
    for (const CompilerCall* call : calls_behind({binary}, record, calls)) {
      if (by_link.contains(call)) append(by_member[binary.member], by_link.at(call));
    }
  }
  return by_member;
}

}  // namespace wheelsmith::compile
