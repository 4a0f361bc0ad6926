#include "toolchain/other_toolkits.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::toolchain {

OtherToolkits::OtherToolkits(gpu::Family own, const Provisioner& provisioner)
    : provisioner_(&provisioner), own_(own) {
  for (const gpu::Family family : {gpu::Family::Cuda, gpu::Family::Rocm}) {
    if (family == own) continue;
    settings_.push_back(&provisioner.settings(gpu::name_of(family)));
    append(programs_, (*settings_.back())["hidden"]["programs"].texts());
  }
}

void OtherToolkits::add_decoys(FolderContents& contents) const {
  // CMake's FindCUDA needs some answer on standard output.
  for (const std::string& name : programs_) {
    contents.scripts["decoy/bin/" + name] =
        fmt("echo 'release 0.0'\necho {} >&2\nexit 127\n",
            shell_quote(fmt("{}: not found, since this is a {} cell", name, gpu::name_of(own_))));
  }
}

sys::Environment OtherToolkits::variables(const fs::path& folder) const {
  sys::Environment variables;
  for (const Value* settings : settings_) {
    const Value& hidden = (*settings)["hidden"];
    const fs::path usual = (*settings)["folder"].text();
    const auto is_on_path = [](const std::string& name) { return sys::find_program(name).has_value(); };
    if (sys::list_folder(usual.parent_path(), usual.filename().native() + "*").empty() &&
        std::ranges::none_of(hidden["programs"].texts(), is_on_path))
      continue;
    for (const auto& [name, pattern] : hidden["variables"].fields())
      variables[name] = filled_in(pattern.text(), {{"decoy", folder / "decoy"}});
  }
  return variables;
}

bool OtherToolkits::has_one(const fs::path& folder) const {
  return std::ranges::any_of(programs_, [&](const std::string& name) { return sys::is_file(folder / name); });
}

Paths OtherToolkits::folders() const {
  Paths folders = {"/usr/local/bin", "/usr/bin", "/bin"};
  for (const Value* settings : settings_) folders.push_back(fs::path((*settings)["folder"].text()) / "bin");
  std::erase_if(folders, [&](const fs::path& folder) { return !has_one(folder); });
  return folders;
}

std::string OtherToolkits::path_without_them() const {
  const store::Cache& cache = provisioner_->fetcher().cache;
  Paths folders = sys::split_paths(sys::variable("PATH"));
  for (fs::path& folder : folders) {
    if (!has_one(folder)) continue;
    FolderContents rest;
    rest.link_entries(sys::normal(folder), "programs");
    for (const std::string& name : programs_) rest.links.erase("programs/" + name);
    folder = cache.ensure("toolchains/path-" + rest.fingerprint({}, cache.root()), [&](const fs::path& into) {
      sys::make_folder(into);
      rest.write(into);
    }) / "programs";
  }
  return sys::join_paths(folders);
}

}  // namespace wheelsmith::toolchain
