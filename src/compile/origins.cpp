#include "compile/origins.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/code_hash.hpp"
#include "compile/compile.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::compile {
namespace {

/// Crosses binaries off a list as their originals are found.
class OriginSearch {
 public:
  using Filter = std::function<bool(const fs::path&)>;

  OriginSearch(ShippedBinaries binaries, bool wants_objects, fs::path scratch, fs::path cache_root)
      : wanted_(std::move(binaries)),
        wants_objects_(wants_objects),
        scratch_(std::move(scratch)),
        cache_root_(std::move(cache_root)) {}
  OriginSearch(const OriginSearch&) = delete;
  OriginSearch& operator=(const OriginSearch&) = delete;
  ~OriginSearch() {
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
  }

  const ShippedBinaries& wanted() const { return wanted_; }
  fs::path new_folder() { return scratch_ / std::to_string(folders_made_++); }
  void cross_off(const std::string& code_hash) {
    std::erase_if(wanted_, [&](const ShippedBinary& binary) { return binary.code_hash == code_hash; });
  }

  /// Looks at a file, or through a folder, and returns the archives that it came across.
  Paths look_in(const fs::path& path, const Filter& counts = [](const fs::path&) { return true; }) {
    Paths archives;
    const auto look_at = [&](const fs::path& file) {
      sys::throw_if_interrupted();
      if (!sys::is_file(file)) return;
      if (matches_any({"*.tar", "*.tar.*", "*.tgz", "*.zip", "*.whl", "*.deb"}, file.filename().native())) {
        if (counts(file)) archives.push_back(file);
      } else if (const Strings hashes = wanted_hashes_in(file); !hashes.empty() && counts(file)) {
        for (const std::string& hash : hashes) cross_off(hash);
      }
    };
    look_at(path);
    std::error_code is_no_folder;
    fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, is_no_folder);
    for (; entry != std::default_sentinel && !wanted_.empty(); ++entry) {
      // The cache holds the build's own tree, in which any binary would be found.
      if (entry->path() == cache_root_) entry.disable_recursion_pending();
      look_at(entry->path());
    }
    return archives;
  }

  /// A Debian package is an archive of archives, so `depth` says how many to open within each other.
  void look_in_archives(const Paths& archives, unsigned depth = 2) {
    for (const fs::path& archive : archives) {
      if (wanted_.empty() || depth == 0) return;
      const fs::path folder = new_folder();
      try {
        sys::extract(archive, folder, archive.native());
      } catch (const Error& error) {
        if (error.cause() != Cause::None) throw;
      }
      look_in_archives(look_in(folder), depth - 1);
      sys::remove_tree(folder);
    }
  }

 private:
  Strings wanted_hashes_in(const fs::path& path) const {
    Strings hashes;
    const auto add = [&](const std::optional<LinkedCode>& code) {
      if (code && find_by(wanted_, &ShippedBinary::code_size, code->size())) hashes.push_back(code->hash());
    };
    try {
      add(LinkedCode::of(sys::File::open(path)));
      if (wants_objects_)
        for_each_object(path, [&](const std::string& /*name*/, const ByteSource& object) {
          add(LinkedCode::of_object(object));
        });
    } catch (const Error&) {
      return {};  // The build cannot have read it either.
    }
    return hashes;
  }

  ShippedBinaries wanted_;
  bool wants_objects_;
  fs::path scratch_;
  fs::path cache_root_;
  unsigned folders_made_ = 0;
};

/// Returns the files and folders of the compilers' runtimes, the toolkit and the dependencies.
Paths places_of_tools(const toolchain::CellTools& tools) {
  const toolchain::Toolchain& toolchain = tools.toolchain;
  Paths places = toolchain.openmp;
  append(places, Paths{toolchain.compiler.gcc_folder, toolchain.gpu.libraries});
  append(places, toolchain.gpu.more_libraries);
  append(places, toolchain.gpu.clang_libraries);
  for (const toolchain::Tool& tool : tools.tools) {
    // /usr is shared, so there only what has the dependency's name counts.
    if (tool.path != "/usr" && tool.path != "/") {
      places.push_back(tool.path);
      continue;
    }
    for (const char* start : {"bin/", "lib*/lib", "lib/*-linux-*/lib"})
      append(places, sys::find_paths(tool.path, start + tool.name + "*"));
  }
  append(places, Paths{toolchain.gpu.root, toolchain.compiler.sysroot});
  for (const auto& [name, value] : tools.environment) {
    if (name.starts_with("WHEELSMITH_WITH_")) places.emplace_back(value);
  }
  // A compiler in an environment of its own has its runtime libraries there.
  if (toolchain.compiler.tool.origin != "system")
    places.push_back(toolchain.compiler.tool.path.parent_path().parent_path());
  std::erase(places, "/usr");
  return places;
}

/// A folder that holds the sources, as {{recipe_dir}} often does, vouches for nothing that is left in it.
bool holds_a_source(const fs::path& folder, const recipe::Cell& cell) {
  return std::ranges::any_of(cell.sources, [&](const recipe::Source& source) {
    return sys::is_folder(source.path) && sys::is_inside(source.path, folder);
  });
}

/// Outside git, only an object file can be told from the sources.
bool is_left_over(const fs::path& file, const fs::path& tree, const Request& request) {
  for (size_t i = 0; i < request.cell.sources.size(); ++i) {
    const recipe::Source& source = request.cell.sources[i];
    const Snapshots::Folder* snapshot = request.sources.snapshot_of(i);
    const fs::path within = file.lexically_relative(tree / source.into);
    if (!snapshot || *within.begin() == ".." || !fs::exists(source.path / within)) continue;
    if (snapshot->head.commit.empty() ? file.extension() == ".o" : is_untracked(source.path / within))
      return true;
  }
  return false;
}

/// Returns the code hashes of those that are no copy of a source or a declared input.
std::set<std::string> not_declared(ShippedBinaries wanted, bool are_objects, const Request& request,
                                   const fs::path& python_environment, const store::Cache& cache) {
  if (wanted.empty()) return {};
  const fs::path scratch = request.tree.parent_path() / "origins";
  sys::remove_tree(scratch);
  OriginSearch search(std::move(wanted), are_objects, scratch, cache.root());
  // The build has written into its own tree, so the sources are laid out once more.
  const fs::path sources = search.new_folder();
  sys::File log = sys::File::open_to_append(scratch / "patches.log");
  request.sources.lay_out(sources, log);
  Paths archives =
      search.look_in(sources, [&](const fs::path& file) { return !is_left_over(file, sources, request); });
  for (const fs::path& path : request.named_files) {
    if (!holds_a_source(path, request.cell)) append(archives, search.look_in(path));
  }
  search.look_in(python_environment);
  for (const fs::path& place : places_of_tools(request.tools)) search.look_in(place);
  search.look_in_archives(archives);
  const Strings hashes = mapped(search.wanted(), &ShippedBinary::code_hash);
  return {hashes.begin(), hashes.end()};
}

/// Knows the outputs of the recorded calls again, even if the build has renamed, archived or edited them.
class RecordedOutputs {
 public:
  explicit RecordedOutputs(const CompilerCalls& calls) {
    for (const CompilerCall& call : calls) {
      // A compiler that is not recorded finds the assembler on PATH, which is.
      if (call.is_of_an_assembler() && (call.sources.empty() || !paths_.contains(call.sources.front())))
        continue;
      for (const CompilerCall::Output& output : call.outputs) {
        paths_.insert(output.path);
        names_.insert(base_name(output.path));
        hashes_.insert(output.code_hash);
      }
    }
  }

  bool has(const ShippedBinary& binary) const { return hashes_.contains(binary.code_hash); }
  bool has(const CompilerCall::Object& object) const {
    return hashes_.contains(object.code_hash) || paths_.contains(object.path) ||
           names_.contains(object.member);
  }

 private:
  std::set<std::string_view> paths_;
  std::set<std::string_view> names_;
  std::set<std::string_view> hashes_;
};

/// Returns the compiled objects that the calls behind these binaries read, and that no call made.
ShippedBinaries unrecorded_objects(const ShippedBinaries& binaries, const CompilerRecord& record,
                                   const CompilerCalls& calls, const RecordedOutputs& recorded) {
  ShippedBinaries objects;
  for (const CompilerCall* call : calls_behind(binaries, record, calls)) {
    for (const CompilerCall::Object& object : call->objects) {
      if (!object.code_hash.empty() && !recorded.has(object))
        objects.emplace_back(std::string(base_name(object.path)), object.code_size, object.code_hash);
    }
  }
  return objects;
}

}  // namespace

UnknownOrigins UnknownOrigins::in(const ShippedBinaries& binaries, const CompilerRecord& record,
                                  const CompilerCalls& calls, const Request& request,
                                  const fs::path& python_environment, const store::Cache& cache) {
  const RecordedOutputs recorded(calls);
  ShippedBinaries not_linked = binaries;
  std::erase_if(not_linked, [&](const ShippedBinary& binary) { return recorded.has(binary); });
  const auto unknown_binaries = not_declared(not_linked, false, request, python_environment, cache);
  const auto unknown_objects = not_declared(unrecorded_objects(binaries, record, calls, recorded), true,
                                            request, python_environment, cache);
  UnknownOrigins unknown;
  for (const ShippedBinary& binary : binaries) {
    if (unknown_binaries.contains(binary.code_hash)) unknown.binaries.push_back(binary.member);
    if (unknown_objects.empty()) continue;
    for (const ShippedBinary& object : unrecorded_objects({binary}, record, calls, recorded)) {
      if (unknown_objects.contains(object.code_hash))
        add_unique(unknown.objects[binary.member], object.member);
    }
  }
  return unknown;
}

}  // namespace wheelsmith::compile
