#pragma once

#include <list>
#include <set>

#include "publish/destination.hpp"
#include "publish/github_client.hpp"

// A new release stays a draft until all its files are there. A person's draft is never used. A release that
// wheelsmith made is deleted once it is empty, and its tag stays. Installers take a file's name from its
// address, so an asset that GitHub renames must still name the same wheel.
namespace wheelsmith::publish {

/// The files of a static index, kept as assets of a repository's releases. An asset is never replaced.
///
/// Several indexes may link to one asset, as after a promotion. So each index puts a claim, an asset with its
/// id, into every release that it links to, and removes nothing from a release that another has claimed.
class ReleaseAssets {
 public:
  static constexpr std::uint64_t largest_file = (2048 * mebibyte) - 1;

  struct Link {
    std::string url;
    bool has_metadata = false;  ///< Whether it is at the address that PEP 658 gives it.
  };

  ReleaseAssets(const std::string& address, Progress& progress)
      : client_(address, progress), progress_(&progress) {}

  const GithubClient& client() const { return client_; }
  /// Returns nothing if there is no such asset.
  std::string sha256_of(const Upload& upload);
  /// Uploads what is missing, and returns each file's link by its name. A call that is cut short can be
  /// repeated.
  std::map<std::string, Link> store(const std::vector<Upload>& uploads, const std::string& index_id);
  /// Removes the assets of these files, but for those that the index still lists.
  void remove(const Strings& files, const std::set<std::string>& listed, const std::string& index_id);

 private:
  struct Asset {
    std::int64_t id = 0;
    std::string name;  ///< The one that it was sent under.
    std::string url;
    std::string sha256;  ///< GitHub has none for old assets.
    bool is_complete = false;

    static Asset of(const Value& json);
  };
  struct Release {
    std::int64_t id = 0;
    std::string tag;
    std::string upload_url;
    bool is_draft = false;
    bool is_immutable = false;
    bool is_ours = false;
    std::optional<std::vector<Asset>> assets;

    static Release of(const Value& json);
  };

  std::list<Release>& releases();
  std::vector<Asset>& assets_of(Release& release);
  /// Returns the releases that may hold files of that version.
  std::vector<Release*> releases_for(const pep::WheelName& name);
  /// Returns the release that has the whole file, or null.
  Release* holder_of(const Upload& upload);
  std::string sha256_of(const Asset& asset) const;
  /// These three return false, or null, if another publisher or a lost answer has changed the releases.
  Release* release_with_room(const pep::WheelName& name);
  bool put(Release& release, const std::string& name, const ByteSource& content, const std::string& sha256);
  bool place(const Upload& upload, const std::string& index_id);
  bool publish_draft(const Release& draft, const pep::WheelName& name);
  void until_it_is_done(const std::string& what, const std::function<bool()>& attempt);
  void remove(const Asset& asset);
  /// Removes the assets with those names, and returns whether the release is then empty.
  bool remove_from(Release& release, const std::set<std::string>& names, const std::set<std::string>& listed,
                   const std::string& index_id);

  GithubClient client_;
  Progress* progress_;
  std::optional<std::list<Release>> releases_;
  std::string last_refusal_;
};

}  // namespace wheelsmith::publish
