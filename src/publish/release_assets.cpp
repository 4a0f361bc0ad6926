#include "publish/release_assets.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/download.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

/// GitHub's limit is 1,000. The rest is left for the claims of other indexes.
constexpr size_t most_assets = 990;
constexpr std::string_view made_by_us = "<!-- wheelsmith made this release -->";
constexpr std::string_view claim_prefix = "wheelsmith-index-";

std::string claim_of(const std::string& index_id) { return fmt("{}{}.txt", claim_prefix, index_id); }

/// Returns the tags that a project may have given this version itself.
Strings project_tags(const pep::WheelName& name) {
  const std::string version = name.version.without_local().text();
  return {"v" + version, version};
}

/// Shared libraries go with the project that they were split from.
std::string own_tag(const pep::WheelName& name) {
  const std::string project =
      name.is_of_shared_libraries() ? pep::WheelName::project_split_into(name.project()) : name.project();
  return fmt("{}-{}", project, name.version.without_local().text());
}

/// pip and uv take a file's name from its address.
bool keeps_its_name(const std::string& url, const pep::WheelName& name) {
  const auto there = pep::WheelName::try_parse_distribution(sys::percent_decoded(base_name(url)));
  return there && there->project() == name.project() &&
         there->version_and_label() == name.version_and_label() && there->build == name.build &&
         there->tags() == name.tags();
}

}  // namespace

ReleaseAssets::Asset ReleaseAssets::Asset::of(const Value& json) {
  const std::string digest = json["digest"].text();
  // GitHub may rename an asset, but keeps its label.
  const std::string label = json["label"].text();
  const bool is_own_label = pep::is_distribution_file(label) || label.ends_with(".metadata");
  return {.id = json.at("id").integer(),
          .name = is_own_label ? label : json.at("name").text(),
          .url = json.at("browser_download_url").text(),
          .sha256 = digest.starts_with("sha256:") ? lower(split_once(digest, ":").second) : "",
          .is_complete = json.at("state").text() == "uploaded"};
}

ReleaseAssets::Release ReleaseAssets::Release::of(const Value& json) {
  return {.id = json.at("id").integer(),
          .tag = json.at("tag_name").text(),
          .upload_url = std::string(split_once(json.at("upload_url").text(), "{").first),
          .is_draft = json["draft"].flag(),
          .is_immutable = json["immutable"].flag() && !json["draft"].flag(),
          .is_ours = json["body"].text().contains(made_by_us)};
}

std::list<ReleaseAssets::Release>& ReleaseAssets::releases() {
  if (!releases_) releases_ = mapped(client_.list("releases"), Release::of) | std::ranges::to<std::list>();
  return *releases_;
}

std::vector<ReleaseAssets::Asset>& ReleaseAssets::assets_of(Release& release) {
  // Another publisher may have deleted its draft since the releases were listed.
  if (!release.assets)
    release.assets = mapped(client_.list(fmt("releases/{}/assets", release.id), {404}), Asset::of);
  return *release.assets;
}

std::vector<ReleaseAssets::Release*> ReleaseAssets::releases_for(const pep::WheelName& name) {
  const Strings tags = project_tags(name);
  const std::string own = own_tag(name);
  std::vector<Release*> found;
  for (Release& release : releases()) {
    const bool has_tag =
        contains(tags, release.tag) || release.tag == own || release.tag.starts_with(own + "-part");
    // Nobody can download from a draft, and one that a person is writing is not ours to publish.
    if (has_tag && (release.is_ours || !release.is_draft)) found.push_back(&release);
  }
  std::ranges::sort(found, {},
                    [](const Release* release) { return std::pair(release->is_draft, release->id); });
  return found;
}

ReleaseAssets::Release* ReleaseAssets::holder_of(const Upload& upload) {
  for (Release* release : releases_for(upload.name)) {
    const Asset* asset = find_by(assets_of(*release), &Asset::name, upload.file_name());
    if (asset && asset->is_complete) return release;
  }
  return nullptr;
}

std::string ReleaseAssets::sha256_of(const Asset& asset) const {
  if (!asset.sha256.empty()) return asset.sha256;
  // This address also serves the assets of a draft. It may redirect to a host that must not get the token.
  sys::File copy = sys::File::scratch(fs::temp_directory_path());
  sys::HttpResponse response = client_.send({.url = client_.url(fmt("releases/assets/{}", asset.id)),
                                             .headers = {"Accept: application/octet-stream"},
                                             .into = &copy},
                                            {302});
  if (!response.ok())
    sys::download(sys::resolve_url(client_.url(""), response.headers["location"]), copy, *progress_);
  return sys::sha256_of(copy);
}

std::string ReleaseAssets::sha256_of(const Upload& upload) {
  Release* release = holder_of(upload);
  if (!release) return "";
  Asset& asset = *find_by(assets_of(*release), &Asset::name, upload.file_name());
  return asset.sha256 = sha256_of(asset);
}

ReleaseAssets::Release* ReleaseAssets::release_with_room(const pep::WheelName& name) {
  for (Release* release : releases_for(name)) {
    if (!release->is_immutable && assets_of(*release).size() < most_assets) return release;
  }
  const auto is_free = [this](const std::string& tag) { return !find_by(releases(), &Release::tag, tag); };
  std::string tag = own_tag(name);
  for (int part = 2; !is_free(tag); ++part) tag = fmt("{}-part{}", own_tag(name), part);
  // A tag such as v1.0 is the project's to make, since only it knows the commit.
  const Strings tags = project_tags(name);
  const auto existing = std::ranges::find_if(tags, [&](const std::string& each) {
    return is_free(each) &&
           client_.send({.url = client_.url("git/ref/tags/" + sys::percent_encoded(each))}, {404}).ok();
  });
  if (existing != tags.end()) tag = *existing;
  // An immutable release takes no asset once it is published, so it starts as a draft.
  const sys::HttpResponse response =
      client_.send_json("POST", "releases",
                        Value::table({{"tag_name", tag},
                                      {"name", tag},
                                      {"body", made_by_us},
                                      {"draft", true},
                                      {"prerelease", name.version.is_prerelease()}}),
                        {422});
  last_refusal_ = response.describe();
  return response.ok() ? &releases().emplace_back(Release::of(client_.json_of(response))) : nullptr;
}

void ReleaseAssets::remove(const Asset& asset) {
  client_.send({.method = "DELETE", .url = client_.url(fmt("releases/assets/{}", asset.id))}, {404});
}

bool ReleaseAssets::put(Release& release, const std::string& name, const ByteSource& content,
                        const std::string& sha256) {
  std::vector<Asset>& assets = assets_of(release);
  if (Asset* asset = find_by(assets, &Asset::name, name); asset && asset->is_complete) {
    asset->sha256 = sha256_of(*asset);
    if (asset->sha256 == sha256) return true;
    fail<Rejected>("{} has other bytes under the name {}, in its release {}", client_.address(), name,
                   release.tag);
  } else if (asset) {
    remove(*asset);  // A failed upload leaves this behind, and it keeps the name taken.
    std::erase_if(assets, [&](const Asset& it) { return it.name == name; });
  }
  if (sys::sha256_of(content) != sha256) fail("{} changed after it was audited", name);
  if (pep::is_distribution_file(name)) progress_->say("sending " + name);
  const sys::HttpResponse response =
      client_.send({.method = "POST",
                    .url = fmt("{0}?name={1}&label={1}", release.upload_url, sys::percent_encoded(name)),
                    .headers = {"Content-Type: application/octet-stream"},
                    .body = &content,
                    .label = name},
                   {404, 422});
  last_refusal_ = response.describe();
  if (!response.ok()) return false;
  Asset asset = Asset::of(client_.json_of(response));
  if (!asset.sha256.empty() && asset.sha256 != sha256) {
    last_refusal_ = "it arrived damaged";
    remove(asset);
    return false;
  }
  asset.sha256 = sha256;
  return assets.emplace_back(std::move(asset)).is_complete;
}

bool ReleaseAssets::place(const Upload& upload, const std::string& index_id) {
  Release* release = holder_of(upload);
  if (!release) release = release_with_room(upload.name);
  if (!release) return false;
  const MemorySource claim(
      "A package index links to files of this release. Other indexes leave them in place.\n");
  const MemorySource metadata(upload.metadata);
  const auto add = [&](const std::string& name, const ByteSource& content) {
    return release->is_immutable || put(*release, name, content, sys::sha256_of(content));
  };
  return add(claim_of(index_id), claim) && put(*release, upload.file_name(), *upload.file, upload.sha256) &&
         (upload.name.is_sdist() || add(upload.file_name() + ".metadata", metadata));
}

bool ReleaseAssets::publish_draft(const Release& draft, const pep::WheelName& name) {
  const std::string path = fmt("releases/{}", draft.id);
  // Only the project's own tag may become the repository's latest release.
  const char* latest = contains(project_tags(name), draft.tag) ? "legacy" : "false";
  const sys::HttpResponse response = client_.send_json(
      "PATCH", path, Value::table({{"tag_name", draft.tag}, {"draft", false}, {"make_latest", latest}}),
      {404, 422});
  last_refusal_ = response.describe();
  if (response.ok()) return true;
  // Another publisher has published a draft with this tag. No index links to ours yet.
  if (response.body.contains("already_exists"))
    client_.send({.method = "DELETE", .url = client_.url(path)}, {404});
  return false;
}

void ReleaseAssets::until_it_is_done(const std::string& what, const std::function<bool()>& attempt) {
  constexpr int most_tries = 4;
  for (int tries = 1; !attempt(); ++tries) {
    if (tries == most_tries) fail("{} does not take {}: {}", client_.address(), what, last_refusal_);
    releases_.reset();
  }
}

std::map<std::string, ReleaseAssets::Link> ReleaseAssets::store(const std::vector<Upload>& uploads,
                                                                const std::string& index_id) {
  std::map<std::string, Link> links;
  releases_.reset();
  until_it_is_done("the release", [&] {
    for (const Upload& upload : uploads)
      until_it_is_done(upload.file_name(), [&] { return place(upload, index_id); });
    for (const Upload& upload : uploads) {
      Release* release = holder_of(upload);
      if (release && release->is_draft) {
        if (!publish_draft(*release, upload.name)) return false;
        releases_.reset();  // The addresses of its assets have changed.
        release = holder_of(upload);
      }
      if (!release || release->is_draft) return false;
      const std::string url = find_by(assets_of(*release), &Asset::name, upload.file_name())->url;
      if (!keeps_its_name(url, upload.name))
        fail<Rejected>("{} has renamed {} to {}, which installers would not take for it", client_.address(),
                       upload.file_name(), sys::percent_decoded(base_name(url)));
      const Asset* metadata = find_by(assets_of(*release), &Asset::url, url + ".metadata");
      links[upload.file_name()] = {.url = url, .has_metadata = metadata && metadata->is_complete};
    }
    return true;
  });
  return links;
}

bool ReleaseAssets::remove_from(Release& release, const std::set<std::string>& names,
                                const std::set<std::string>& listed, const std::string& index_id) {
  std::vector<Asset>& assets = assets_of(release);
  const auto is_own_claim = [&](const Asset& it) { return it.name == claim_of(index_id); };
  const auto is_claim = [](const Asset& it) { return it.name.starts_with(claim_prefix); };
  const auto is_going = [&](const Asset& it) { return names.contains(it.name); };
  const bool is_shared =
      std::ranges::count_if(assets, is_claim) > std::ranges::count_if(assets, is_own_claim);
  if ((is_shared || release.is_immutable) && std::ranges::any_of(assets, is_going))
    progress_->say(fmt("note: the files stay in the release {} of {}, since {}", release.tag,
                       client_.address(), is_shared ? "another index links to it" : "it is immutable"));
  if (release.is_immutable) return false;
  // The claim goes last, so that a repeated command finds the release as it was.
  const bool is_in_use =
      std::ranges::any_of(assets, [&](const Asset& it) { return listed.contains(it.name); });
  std::ranges::stable_partition(assets, std::not_fn(is_own_claim));
  size_t left = assets.size();
  for (const Asset& asset : assets) {
    if (is_own_claim(asset) ? is_in_use : is_shared || !is_going(asset)) continue;
    remove(asset);
    --left;
  }
  return left == 0;
}

void ReleaseAssets::remove(const Strings& files, const std::set<std::string>& listed,
                           const std::string& index_id) {
  releases_.reset();
  std::map<std::int64_t, Release*> concerned;
  std::set<std::string> names;
  std::set<std::string> of_project;
  for (const std::string& file : files) {
    if (listed.contains(file) || !pep::is_distribution_file(file)) continue;
    names.insert({file, file + ".metadata"});
    const pep::WheelName name = pep::WheelName::parse_distribution(file);
    for (const std::string& tag : project_tags(name)) of_project.insert(tag);
    for (Release* release : releases_for(name)) concerned[release->id] = release;
  }
  for (const auto& [id, release] : concerned) {
    const bool is_empty = remove_from(*release, names, listed, index_id);
    // Its tag stays, and so does a release that a person may have written notes for.
    if (is_empty && release->is_ours && !of_project.contains(release->tag))
      client_.send({.method = "DELETE", .url = client_.url(fmt("releases/{}", id))}, {404});
  }
  releases_.reset();
}

}  // namespace wheelsmith::publish
