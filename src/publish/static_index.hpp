#pragma once

#include <functional>
#include <map>

#include "base/value.hpp"
#include "publish/destination.hpp"
#include "publish/release_assets.hpp"
#include "publish/storage.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::publish {

/// An index of plain files: [CHANNEL/]PROJECT/ holds the wheels and their pages. Files go first and pages
/// last. A page is replaced only if nobody else has changed it, so publishers lose nothing even without a
/// lock.
class StaticIndex : public Destination {
 public:
  /// `public_url` is where users reach it, and `files_to` a repository that keeps its files as release
  /// assets. The index remembers both, so they may be left empty.
  StaticIndex(std::unique_ptr<Storage> storage, Progress& progress, std::string public_url = "",
              const std::string& files_to = "");

  std::string name() const override { return storage_->address(""); }
  std::uint64_t largest_file() override { return assets() ? ReleaseAssets::largest_file : UINT64_MAX; }
  std::vector<Listed> list(const std::string& project) override;
  std::string manifest_of(const Listed& file) override;
  sys::File download(const Listed& file, const fs::path& folder) override;
  bool has(const Upload& upload) override;
  std::vector<Delivery> deliver(const std::vector<Upload>& uploads) override;
  Strings notes_on(const std::vector<Upload>& uploads) override;
  std::string index_url(const std::string& channel) const override;

  /// Whether anything was ever published here. Throws Error if this is a page inside an index.
  bool exists();
  /// In all channels.
  Strings projects();
  /// Copies a wheel, with its manifest and attestations, into a folder. Throws Error unless it has the listed
  /// hash.
  fs::path fetch(const Listed& file, const fs::path& folder);
  /// Changes a listed wheel's manifest, and what the front page says of it. `edit` may be called several
  /// times.
  void update_manifest(const Listed& file, const std::function<void(store::Manifest&)>& edit);
  /// Returns an address from which installers can read a channel. Throws Error for a bucket without a public
  /// one.
  std::string url_for_installers(const std::string& channel);
  /// Without a reason, it takes the mark away.
  void yank(const std::vector<Listed>& files, const std::optional<std::string>& reason);
  void remove(const std::vector<Listed>& files);
  /// Completes a removal of the project's files that was cut short.
  void finish_removals(const std::string& project);

 private:
  /// A project's page, arranged for look-ups.
  struct Listing {
    std::map<std::string, std::string> hashes;  ///< By file name.
    std::map<std::string, std::string> names;   ///< By what installers go by.
    std::set<std::string> local_files;          ///< Those that are beside the page.
    Value::List variants;                       ///< The entries of the wheel variants.
  };
  enum class Presence : std::uint8_t { Absent, Stored, Abandoned };

  using Links = std::map<std::string, ReleaseAssets::Link>;

  /// Returns null for an index that keeps its own files.
  ReleaseAssets* assets();
  /// A file that was listed before the index moved to release assets stays where it is.
  bool is_asset(const Upload& upload);
  Links store_assets(const std::vector<Upload>& uploads);
  void remove_assets(const Strings& files);
  Listing& listing_for(const Upload& upload);
  Presence presence_of(const Upload& upload);
  /// The uploads are those of that folder.
  void add_to_pages(const std::vector<Upload>& uploads, const std::string& folder, const Links& links);
  /// Returns the entries of a project's page, with those of the uploads added or renewed.
  Value::List entries_with(const std::vector<Upload>& uploads, const Value& page,
                           const std::string& folder_url, const Links& links) const;
  Delivery store_files_of(const Upload& upload);
  void add_to_top_page(const std::vector<Upload>& uploads);
  void finish_removal(const std::string& folder);
  Value page(const std::string& folder);
  Strings channels();
  void edit_page(const std::string& folder, const std::function<Value(Value)>& edit);
  /// Returns the address in the front page's commands.
  std::string front_url(const Value& top) const;
  void renew_offers(const std::string& project);
  void announce_variants(const std::string& folder, const Value& page);
  void settle_variants(const std::string& folder, const Value& edited_page);
  void edit_files(const std::vector<Listed>& files, const std::function<std::optional<Value>(Value)>& edit);
  /// False if another publisher has changed the file since `old` was read.
  bool replace_if_changed(const std::string& key, const std::optional<Storage::Stored>& old,
                          const std::string& content);
  void overwrite(const std::string& key, const std::string& content);
  void store(const Upload& upload);
  void store_manifest(const Upload& upload, const std::string& key);
  void store_provenance(const Upload& upload);
  /// Empty if it has never been given.
  std::string public_url();

  std::unique_ptr<Storage> storage_;
  Progress* progress_;
  std::string public_url_;
  std::optional<ReleaseAssets> assets_;
  bool knows_where_files_go_ = false;
  std::map<std::string, Listing> listings_;
  Strings top_projects_;  ///< Those outside any channel, as they were when the first listing was read.
};

}  // namespace wheelsmith::publish
