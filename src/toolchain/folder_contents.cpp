#include "toolchain/folder_contents.hpp"

#include "base/format.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {

void FolderContents::add_compiler(const Strings& names, const std::string& script) {
  // ccache would know a compiler only by the size and time of its driver. The folder's name covers the rest.
  // Compilers take more options from these variables, and ccache looks only at the command line.
  constexpr std::string_view hidden_options =
      "${NVCC_PREPEND_FLAGS-}|${NVCC_APPEND_FLAGS-}|${NVCC_CCBIN-}|${CUDAFE_FLAGS-}|${PTXAS_FLAGS-}|"
      "${HIPCC_COMPILE_FLAGS_APPEND-}|${HCC_AMDGPU_TARGET-}|${CCC_OVERRIDE_OPTIONS-}";
  const std::string start = fmt("{}export CCACHE_COMPILERCHECK=\"string:${{here##*/}} {} {}\"\n",
                                shipped("src/toolchain/cached_compile.sh"), compilers, hidden_options);
  for (const std::string& name : names) scripts["bin/" + name] = start + script;
}

void FolderContents::link_entries(const fs::path& folder, const fs::path& into) {
  for (const fs::path& entry : sys::list_folder(folder)) links[into / entry.filename()] = entry;
}

void FolderContents::open_up(const fs::path& path) {
  fs::path reached;
  for (const fs::path& step : path) {
    reached /= step;
    if (auto link = links.extract(reached); link && reached != path) link_entries(link.mapped(), reached);
  }
}

std::string FolderContents::fingerprint(Strings more) const {
  for (const auto& [name, text] : scripts) append(more, Strings{name, text});
  for (const auto& [name, text] : files) append(more, Strings{name, text});
  for (const auto& [name, target] : links) append(more, Strings{name, target});
  return sys::fingerprint(more);
}

void FolderContents::write(const fs::path& folder) const {
  const auto write_one = [&](const std::string& name, const std::string& text) {
    sys::write_file(folder / name, text);
    if (!text.starts_with("#!")) return;
    fs::permissions(folder / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  };
  for (const auto& [name, text] : files) write_one(name, text);
  for (const auto& [name, text] : scripts)
    write_one(name, fmt("#!/bin/sh\nhere={}\n{}", shell_quote(folder.native()), text));
  for (const auto& [name, target] : links) {
    sys::make_folder((folder / name).parent_path());
    fs::create_symlink(target, folder / name);
  }
}

std::string shell_line(const Strings& argv) { return join(mapped(argv, shell_quote), " "); }

}  // namespace wheelsmith::toolchain
