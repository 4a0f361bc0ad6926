#include "toolchain/download.hpp"

#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/download.hpp"
#include "sys/folder.hpp"
#include "toolchain/debian.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::toolchain {
namespace {

void download_sdist(const std::string& requirement, sys::File& into, const Provisioner& provisioner) {
  const fs::path folder = into.path().native() + ".pip";
  sys::reset_folder(folder);
  sys::Command pip =
      pip_command(find_any_python(provisioner),
                  {"download", "--no-deps", "--no-binary=:all:", "--ignore-requires-python", "--dest", folder,
                   requirement},
                  {"-c", std::string(shipped("src/toolchain/keep_sdist.py")), folder / "sdist"});
  append(pip.argv, provisioner.indexes().pip_options());
  pip.environment["TMPDIR"] = folder;
  const sys::Outcome outcome = sys::run(pip);
  const auto archive =
      sys::is_file(folder / "sdist") ? std::optional(sys::File::open(folder / "sdist")) : std::nullopt;
  sys::remove_tree(folder);
  if (!outcome.ok() || !archive)
    fail_because(outcome.cause(), "pip finds no source distribution of {}:\n{}", requirement,
                 last_lines(outcome.output, 4));
  into.clear();
  archive->stream([&](std::string_view block) { into.append(block); });
}

}  // namespace

fs::path fetch(const recipe::Download& download, const Provisioner& provisioner) {
  return provisioner.fetcher().fetch(download, [&](const std::string& address, sys::File& into) {
    switch (download.client) {
      case recipe::Download::Client::Http:
        sys::download(address, into, *provisioner.fetcher().progress);
        break;
      case recipe::Download::Client::Pip: download_sdist(address, into, provisioner); break;
      case recipe::Download::Client::Apt: download_from_debian(address, into); break;
    }
  });
}

}  // namespace wheelsmith::toolchain
