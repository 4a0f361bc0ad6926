#include "compile/git.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::compile {
namespace {

using Reference = recipe::Source::Reference;

class Repository {
 public:
  Repository(const recipe::Source& source, const toolchain::Provisioner& provisioner)
      : source_(&source),
        fetcher_(provisioner.fetcher()),
        git_(provisioner.program("git").path),
        shown_(sys::url_for_display(source.repository)) {
    if (is_local()) fetcher_.offline = false;
  }

  Checkout check_out() const {
    const std::string id = source_->reference_kind == Reference::Commit ? source_->reference : look_up();
    const fs::path folder = fetcher_.obtain(
        "git/" + sys::fingerprint({source_->repository, source_->reference, id}),
        fmt("{} at {}", shown_, source_->reference), [&](const fs::path& into) { clone(id, into); });
    return {.folder = folder, .commit = run(folder, {"rev-parse", "HEAD"})};
  }

 private:
  bool is_local() const {
    return source_->repository.starts_with('/') || source_->repository.starts_with("file:");
  }

  std::string full_reference() const {
    return (source_->reference_kind == Reference::Tag ? "refs/tags/" : "refs/heads/") + source_->reference;
  }

  sys::Command command(const fs::path& folder, const Strings& arguments) const {
    sys::Command result = {.argv = {git_, "-c", "advice.detachedHead=false"}, .folder = folder};
    // git keeps a remote repository from naming local ones as submodules; a local one may.
    if (is_local()) append(result.argv, Strings{"-c", "protocol.file.allow=always"});
    append(result.argv, arguments);
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) result.environment.erase(name);
    result.environment["GIT_TERMINAL_PROMPT"] = "0";
    return result;
  }

  std::string run(const fs::path& folder, const Strings& arguments) const {
    try {
      return sys::run_to(fmt("get {} of {}", source_->reference, shown_), command(folder, arguments));
    } catch (const Error& error) {
      fail_because(error.cause(), "{}", replace_all(error.what(), source_->repository, shown_));
    }
  }

  std::string look_up() const {
    const fs::path memo =
        fetcher_.cache.place(fmt("git/{}.ref", sys::fingerprint({source_->repository, full_reference()})));
    if (fetcher_.offline) {
      if (!sys::is_file(memo)) throw store::NotCached(fmt("{} at {}", shown_, source_->reference));
      return sys::read_file(memo);
    }
    const std::string listing = run("/", {"ls-remote", source_->repository, full_reference()});
    for (const std::string_view line : lines(listing)) {
      const auto [id, name] = split_once(line, "\t");
      if (name != full_reference()) continue;
      sys::write_file(memo, id);
      return std::string(id);
    }
    fail("{} has no {} '{}'", shown_, source_->reference_kind == Reference::Tag ? "tag" : "branch",
         source_->reference);
  }

  void clone(const std::string& id, const fs::path& folder) const {
    sys::make_folder(folder);
    run(folder, {"init", "--quiet"});
    run(folder, {"remote", "add", "origin", source_->repository});
    if (source_->reference_kind == Reference::Tag) {
      run(folder, {"fetch", "--quiet", "--depth=1", "origin", fmt("{0}:{0}", full_reference())});
    } else {
      // Backends derive versions from the tags behind a commit, so history is needed, though not its files.
      run(folder, {"fetch", "--quiet", "--tags", "--filter=blob:none", "origin"});
      // A pull request's commit is on no branch.
      if (!sys::run(command(folder, {"cat-file", "-e", id + "^{commit}"})).ok())
        run(folder, {"fetch", "--quiet", "origin", id});
    }
    run(folder, {"checkout", "--quiet", id + "^{commit}", "--"});
    run(folder, {"submodule", "update", "--quiet", "--init", "--recursive"});
  }

  const recipe::Source* source_;
  store::Fetcher fetcher_;
  fs::path git_;
  std::string shown_;
};

}  // namespace

Checkout check_out(const recipe::Source& source, const toolchain::Provisioner& provisioner) {
  return Repository(source, provisioner).check_out();
}

}  // namespace wheelsmith::compile
