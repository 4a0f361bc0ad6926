#include "publish/storage.hpp"

#include "base/error.hpp"
#include "base/meter.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr fs::perms read_by_all = fs::perms::group_read | fs::perms::others_read;

// Whoever can read a folder of an index can read what is published into it, whatever the publisher's umask
// is.

void make_readable_folder(const fs::path& folder, const fs::path& root) {
  if (sys::is_folder(folder)) return;
  if (folder != root) make_readable_folder(folder.parent_path(), root);
  sys::make_folder(folder);
  const fs::perms open_to_all = read_by_all | fs::perms::group_exec | fs::perms::others_exec;
  std::error_code has_no_modes;  // As on some network file systems.
  if (folder != root)
    fs::permissions(folder, fs::status(folder.parent_path()).permissions() & open_to_all,
                    fs::perm_options::add, has_no_modes);
}

sys::File readable_scratch(const fs::path& folder, const fs::path& root) {
  make_readable_folder(folder, root);
  sys::File file = sys::File::scratch(folder);
  file.add_permissions(fs::status(folder).permissions() & read_by_all);
  return file;
}

class Folder : public Storage {
 public:
  Folder(fs::path root, Progress& progress) : root_(std::move(root)), progress_(&progress) {}

  std::string address(const std::string& key) const override {
    return "file://" + sys::percent_encoded((root_ / key).native(), "/");
  }

  std::optional<Stored> read(const std::string& key) override {
    if (!fs::exists(root_ / key)) return std::nullopt;
    const std::string content = sys::read_file(root_ / key);
    return Stored{.content = content, .revision = sys::fingerprint({content})};
  }

  void download(const std::string& key, sys::File& into) override {
    sys::File::open(root_ / key).stream([&](std::string_view block) { into.append(block); });
  }

  std::string sha256_of(const std::string& key) override {
    return fs::exists(root_ / key) ? sys::sha256_of_file(root_ / key) : "";
  }

  bool replace(const std::string& key, const std::string& revision, const std::string& content) override {
    sys::File file = readable_scratch((root_ / key).parent_path(), root_);
    file.append(content);
    return commit(file, key, [&] { return read(key).value_or(Stored()).revision == revision; });
  }

  bool create(const std::string& key, const ByteSource& content, const std::string& sha256) override {
    sys::File file = readable_scratch((root_ / key).parent_path(), root_);
    Meter meter(*progress_, std::string(base_name(key)), content.size());
    sys::Hasher hasher;
    content.stream([&](std::string_view block) {
      file.append(block);
      hasher.add(block);
      meter.add(block.size());
    });
    if (hex(hasher.finish()) != sha256) fail("{} changed after it was audited", base_name(key));
    return commit(file, key, [&] { return !fs::exists(root_ / key); });
  }

  void remove(const std::string& key) override { sys::remove_tree(root_ / key); }

  std::optional<sys::FileLock> exclude_writers() override { return sys::FileLock(root_ / ".lock"); }
  bool is_abandoned(const std::string& /*key*/) override { return true; }

  void remove_leftovers(const std::string& folder) override {
    for (const fs::path& file : sys::list_folder(root_ / folder, ".wheelsmith-*.part"))
      sys::remove_tree(file);
  }

 private:
  bool commit(const sys::File& file, const std::string& key, const std::function<bool()>& may) const {
    file.flush();  // After a power cut, a page must not list what never reached the disk.
    if (!may()) return false;
    file.publish(root_ / key);
    return true;
  }

  fs::path root_;
  Progress* progress_;
};

}  // namespace

std::unique_ptr<Storage> open_storage(const std::string& address, Progress& progress) {
  if (address.starts_with("s3://")) return open_bucket(address, progress);
  const bool is_url = address.starts_with("file:///");
  if (!is_url && address.contains("://"))
    fail("{}: a static index is a folder or s3://BUCKET/PREFIX", sys::url_for_display(address));
  const fs::path root = sys::normal(sys::path_in_file_url(address));
  if (fs::exists(root) && !sys::is_folder(root)) fail("{} is not a folder", root);
  if (!address.contains('/') && !fs::exists(root)) fail("there is no folder {}", address);
  return std::make_unique<Folder>(fs::weakly_canonical(root), progress);
}

}  // namespace wheelsmith::publish
