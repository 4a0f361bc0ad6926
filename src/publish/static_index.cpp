#include "publish/static_index.hpp"

#include <map>
#include <random>
#include <set>
#include <thread>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "publish/front_page.hpp"
#include "publish/offers.hpp"
#include "publish/pages.hpp"
#include "sys/download.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::string_view manifest_suffix = ".manifest.json";
constexpr std::string_view provenance_suffix = ".provenance";
/// The top page keeps the value of --public-url under this key.
constexpr std::string_view public_url_key = "_public_url";
/// And that of --files-to under this one, with the id by which the index claims releases.
constexpr std::string_view files_to_key = "_files_to";

/// With a final slash, unless it is the top.
std::string folder_for(const std::string& channel, const std::string& project = "") {
  return (channel.empty() ? "" : channel + "/") + (project.empty() ? "" : project + "/");
}

std::string folder_for(const Listed& file) {
  return folder_for(file.channel, pep::WheelName::parse_distribution(file.file_name).project());
}
std::string folder_for(const Upload& upload) { return folder_for(upload.channel, upload.name.project()); }

/// Installers cannot tell apart two files that agree in this.
std::string identity_of(pep::WheelName name) {
  pep::Version& version = name.version;
  while (version.release.size() > 1 && version.release.back() == 0) version.release.pop_back();
  return fmt("{} {} {}", name.version_and_label(), name.build, join(name.tags(), " "));
}

/// The key of a page that names the files which it no longer lists, until they are gone.
constexpr std::string_view removing_key = "_removing";

Value page_in(const std::optional<Storage::Stored>& stored, const std::string& address) {
  return read_page(stored.transform([](const Storage::Stored& it) { return it.content; }), address);
}

std::set<std::string> projects_of(const Strings& files) {
  std::set<std::string> projects;
  for (const std::string& file : files) projects.insert(pep::WheelName::parse_distribution(file).project());
  return projects;
}

bool is_elsewhere(const Value& file) { return matches_any({"https://*", "http://*"}, file["url"].text()); }

/// Repeats an attempt that lost a race with another publisher.
void until_it_holds(const std::string& what, const std::function<bool()>& attempt) {
  for (int tries = 1; !attempt(); ++tries) {
    if (tries == 50) fail("{} keeps changing; is something else writing to it?", what);
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * tries));
  }
}

}  // namespace

StaticIndex::StaticIndex(std::unique_ptr<Storage> storage, Progress& progress, std::string public_url,
                         const std::string& files_to)
    : storage_(std::move(storage)),
      progress_(&progress),
      public_url_(std::move(public_url)),
      knows_where_files_go_(!files_to.empty()) {
  if (!files_to.empty()) assets_.emplace(files_to, progress);
}

ReleaseAssets* StaticIndex::assets() {
  if (!std::exchange(knows_where_files_go_, true)) {
    if (const std::string address = page("")[files_to_key]["address"].text(); !address.empty())
      assets_.emplace(address, *progress_);
  }
  return assets_ ? &*assets_ : nullptr;
}

bool StaticIndex::is_asset(const Upload& upload) {
  return assets() && !listing_for(upload).local_files.contains(upload.file_name());
}

StaticIndex::Links StaticIndex::store_assets(const std::vector<Upload>& uploads) {
  std::vector<Upload> hosted = uploads;
  std::erase_if(hosted, [this](const Upload& upload) { return !is_asset(upload); });
  if (hosted.empty()) return {};
  std::string id;
  edit_page("", [&](Value top) {
    std::random_device random;
    id = top[files_to_key]["id"].text(fmt("{:08x}{:08x}", random(), random()));
    top.set(files_to_key, Value::table({{"address", assets()->client().address()}, {"id", id}}));
    return top;
  });
  return assets()->store(hosted, id);
}

void StaticIndex::remove_assets(const Strings& files) {
  if (!assets()) return;
  // Other channels may list the same asset, and other projects may share its release.
  std::set<std::string> listed;
  for (const std::string& project : projects()) {
    for (const Listed& file : list(project)) listed.insert(file.file_name);
  }
  assets()->remove(files, listed, page("")[files_to_key]["id"].text());
}

std::string StaticIndex::index_url(const std::string& channel) const {
  return storage_->address(folder_for(channel));
}

std::string StaticIndex::public_url() {
  return public_url_.empty() ? page("")[public_url_key].text() : sys::with_final_slash(public_url_);
}

Strings StaticIndex::notes_on(const std::vector<Upload>& uploads) {
  Strings notes;
  bool has_provenance = false;
  for (const Upload& upload : uploads) {
    for (const Attestation& attestation : upload.attestations) {
      has_provenance = true;
      if (!attestation.has_known_publisher())
        add_unique(
            notes,
            fmt("{} was not signed by a kind of Trusted Publisher, so verifiers may refuse the provenance",
                attestation.file));
    }
  }
  if (assets() && !assets()->client().has_token())
    notes.push_back(
        fmt("there is no token for {}; set GH_TOKEN or GITHUB_TOKEN", assets()->client().address()));
  if (assets() && public_url().empty())
    notes.emplace_back(
        "the front page's commands need the address at which users reach the index; give it with "
        "--public-url");
  if (has_provenance && public_url().empty())
    notes.push_back(
        fmt("links to provenance must be absolute, and start with {}; if users reach the index at another "
            "address, give it with --public-url",
            storage_->url("")));
  return notes;
}

Value StaticIndex::page(const std::string& folder) {
  // In this order, since a publisher writes the JSON first.
  const bool has_html = !storage_->sha256_of(folder + "index.html").empty();
  const auto stored = storage_->read(folder + "index.json");
  if (has_html && !stored)
    fail("{} was not written by wheelsmith, which will not overwrite it",
         storage_->address(folder + "index.html"));
  return page_in(stored, storage_->address(folder + "index.json"));
}

Strings StaticIndex::channels() {
  Strings all = names_in(page(""), "_channels");
  all.emplace_back();
  return all;
}

bool StaticIndex::exists() {
  if (!page("")["files"].is_null()) fail("{} is a project's page, and not an index", name());
  return storage_->read("index.json").has_value();
}

Strings StaticIndex::projects() {
  Strings all;
  for (const std::string& channel : channels()) {
    for (const std::string& project : names_in(page(folder_for(channel)), "projects"))
      add_unique(all, project);
  }
  return all;
}

std::vector<Listed> StaticIndex::list(const std::string& project) {
  std::vector<Listed> files;
  for (const std::string& channel : channels()) {
    for (const Value& file : distributions_in(page(folder_for(channel, project)))) {
      const std::string name = file["filename"].text();
      if (name.contains('/')) file.refuse("a file's name has a slash");
      files.push_back({.file_name = name,
                       .sha256 = file["hashes"]["sha256"].text(),
                       .is_yanked = !file["yanked"].is_null(),
                       .channel = channel,
                       .url = is_elsewhere(file) ? file["url"].text() : "",
                       .requires_python = file["requires-python"].text(),
                       .gpu_code = file[gpu_code_key]});
    }
  }
  return files;
}

std::string StaticIndex::manifest_of(const Listed& file) {
  return storage_->read(fmt("{}{}{}", folder_for(file), file.file_name, manifest_suffix))
      .value_or(Storage::Stored())
      .content;
}

StaticIndex::Listing& StaticIndex::listing_for(const Upload& upload) {
  if (const auto known = listings_.find(folder_for(upload)); known != listings_.end()) return known->second;
  if (listings_.empty()) top_projects_ = names_in(page(""), "projects");
  if (const std::string name = upload.channel.empty() ? upload.name.project() : upload.channel;
      contains(upload.channel.empty() ? channels() : top_projects_, name))
    fail("{} cannot have both a project and a channel called {}", this->name(), name);
  page(folder_for(upload.channel));
  Listing listing;
  for (const Value& file : distributions_in(page(folder_for(upload)))) {
    const std::string name = file["filename"].text();
    listing.hashes[name] = file["hashes"]["sha256"].text();
    const pep::WheelName parsed = pep::WheelName::parse_distribution(name);
    listing.names[identity_of(parsed)] = name;
    if (!is_elsewhere(file)) listing.local_files.insert(name);
    if (parsed.is_variant()) listing.variants.push_back(file);
  }
  return listings_[folder_for(upload)] = std::move(listing);
}

StaticIndex::Presence StaticIndex::presence_of(const Upload& upload) {
  Listing& listing = listing_for(upload);
  if (upload.variant) {
    // It stays in the listing, so that the wheels of one command are held to each other too.
    Value::List variants = listing.variants;
    variants.push_back(file_entry(upload, 0));
    variants_of(variants);
    listing.variants = std::move(variants);
  }
  if (const auto twin = listing.names.find(identity_of(upload.name));
      twin != listing.names.end() && twin->second != upload.file_name())
    fail<Rejected>("{} has {}, which installers cannot tell from {}", name(), twin->second,
                   upload.file_name());
  const auto listed = listing.hashes.find(upload.file_name());
  if (listed != listing.hashes.end() && listed->second != upload.sha256)
    refuse_other_bytes(upload, *this, listed->second);
  const std::string key = folder_for(upload) + upload.file_name();
  const std::string stored = is_asset(upload) ? assets()->sha256_of(upload) : storage_->sha256_of(key);
  if (stored.empty() || stored == upload.sha256) return stored.empty() ? Presence::Absent : Presence::Stored;
  if (listed == listing.hashes.end() && is_asset(upload))
    fail<Rejected>(
        "a release of {} has other bytes under the name {}, though this index does not list it. If an "
        "unfinished publish left that asset or its draft, delete it on GitHub; otherwise use another version "
        "or build tag",
        assets()->client().address(), upload.file_name());
  if (listed != listing.hashes.end() || !storage_->is_abandoned(key))
    refuse_other_bytes(upload, *this, stored);
  return Presence::Abandoned;
}

bool StaticIndex::has(const Upload& upload) { return presence_of(upload) == Presence::Stored; }

bool StaticIndex::replace_if_changed(const std::string& key, const std::optional<Storage::Stored>& old,
                                     const std::string& content) {
  return (old && old->content == content) || storage_->replace(key, old ? old->revision : "", content);
}

void StaticIndex::overwrite(const std::string& key, const std::string& content) {
  until_it_holds(storage_->address(key),
                 [&] { return replace_if_changed(key, storage_->read(key), content); });
}

/// Before a page links to a list of variants, the list must be there.
void StaticIndex::announce_variants(const std::string& folder, const Value& page) {
  for (const auto& [name, list] : variants_of(distributions_in(page))) {
    if (!storage_->read(folder + name)) storage_->replace(folder + name, "", to_json(list.json()));
  }
}

/// Like the HTML, a list is read before the page that it is made from, so only a later one can replace it.
void StaticIndex::settle_variants(const std::string& folder, const Value& edited_page) {
  for (const auto& [name, wanted] : variants_of(distributions_in(edited_page))) {
    const std::string key = folder + name;
    until_it_holds(storage_->address(key), [&, &file = name] {
      const auto old = storage_->read(key);
      const auto lists = variants_of(distributions_in(page(folder)));
      return !lists.contains(file) || replace_if_changed(key, old, to_json(lists.at(file).json()));
    });
  }
}

void StaticIndex::edit_page(const std::string& folder, const std::function<Value(Value)>& edit) {
  storage_->remove_leftovers(folder);
  const std::string key = folder + "index.json";
  Value edited;
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    edited = edit(page_in(old, storage_->address(key)));
    announce_variants(folder, edited);
    return replace_if_changed(key, old, to_json(edited));
  });
  settle_variants(folder, edited);
  // The HTML is read first, so that it can only ever be replaced by that of a later record.
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(folder + "index.html");
    const Value record = page(folder);
    return replace_if_changed(
        folder + "index.html", old,
        record[offers_key].fields().empty() ? html_of(record) : front_page(record, front_url(record)));
  });
}

std::string StaticIndex::front_url(const Value& top) const {
  // The folder of an index with release assets is a checkout, whose path means nothing to users.
  const bool is_checkout = !top[files_to_key].is_null() && storage_->url("").starts_with("file:");
  return top[public_url_key].text(is_checkout ? "ADDRESS-OF-THIS-PAGE/" : storage_->url(""));
}

void StaticIndex::renew_offers(const std::string& project) {
  const auto read_manifest = [this](const Listed& file) {
    try {
      return store::Manifest::parse(manifest_of(file), file.file_name);
    } catch (const Error&) {
      return store::Manifest();  // The wheel has none, or one that only the gate need object to.
    }
  };
  // The project's pages are read after the top page, so a later publisher's offers are never overwritten.
  edit_page("", [&](Value top) {
    Value all = Value::table(top[offers_key].fields());
    const std::vector<Offer> offers = offers_among(list(project), read_manifest);
    if (offers.empty()) {
      all.erase(project);
    } else {
      all.set(project, offers_json(offers));
    }
    top.set(offers_key, all);
    return top;
  });
}

void StaticIndex::store(const Upload& upload) {
  const std::string key = folder_for(upload) + upload.file_name();
  progress_->say("sending " + upload.file_name());
  // If another publisher was quicker, it must have sent the same.
  until_it_holds(storage_->address(key),
                 [&] { return storage_->create(key, *upload.file, upload.sha256) || has(upload); });
}

/// A test on another machine may have recorded a run since the gate read the manifest.
void StaticIndex::store_manifest(const Upload& upload, const std::string& key) {
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    if (!old || old->content == upload.manifest) return replace_if_changed(key, old, upload.manifest);
    store::Manifest manifest = store::Manifest::parse(upload.manifest, upload.file_name());
    store::merge(manifest.test_runs, store::Manifest::parse(old->content, storage_->address(key)).test_runs);
    return replace_if_changed(key, old, manifest.published().text());
  });
}

void StaticIndex::store_provenance(const Upload& upload) {
  const std::string key = fmt("{}{}{}", folder_for(upload), upload.file_name(), provenance_suffix);
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    const Value provenance = old ? parse_json(old->content, storage_->address(key)) : Value();
    return replace_if_changed(key, old, to_json(with_attestations(provenance, upload.attestations)));
  });
}

Value::List StaticIndex::entries_with(const std::vector<Upload>& uploads, const Value& page,
                                      const std::string& folder_url, const Links& links) const {
  Value::List files = distributions_in(page);
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < files.size(); ++i) positions[files[i]["filename"].text()] = i;
  for (const Upload& upload : uploads) {
    const auto [position, is_new] = positions.emplace(upload.file_name(), files.size());
    if (is_new) files.push_back(file_entry(upload, seconds_now()));
    Value& entry = files[position->second];
    if (const std::string listed = entry["hashes"]["sha256"].text(); listed != upload.sha256)
      refuse_other_bytes(upload, *this, listed);
    const auto link = links.find(upload.file_name());
    if (link != links.end() && (is_new || is_elsewhere(entry))) {
      entry.set("url", link->second.url);
      if (!link->second.has_metadata) entry.erase("core-metadata");
    }
    if (!upload.attestations.empty())
      entry.set("provenance",
                fmt("{}{}{}", folder_url, sys::percent_encoded(upload.file_name()), provenance_suffix));
  }
  return files;
}

void StaticIndex::add_to_pages(const std::vector<Upload>& uploads, const std::string& folder,
                               const Links& links) {
  const Upload& any = uploads.front();
  const auto is_attested = [](const Upload& upload) { return !upload.attestations.empty(); };
  const std::string top = std::ranges::any_of(uploads, is_attested) ? public_url() : "";
  const std::string folder_url = top.empty() ? storage_->url(folder) : top + folder;
  edit_page(folder, [&](const Value& page) {
    return with_files(page, any.name.project(), entries_with(uploads, page, folder_url, links));
  });
  edit_page(folder_for(any.channel),
            [&](const Value& page) { return with_names(page, "projects", {any.name.project()}); });
}

void StaticIndex::add_to_top_page(const std::vector<Upload>& uploads) {
  Strings channels = mapped(uploads, &Upload::channel);
  std::erase(channels, "");
  if (channels.empty() && public_url_.empty()) return;
  const std::string top = public_url();
  edit_page("", [&](Value page) {
    if (!channels.empty()) page = with_names(page, "_channels", channels);
    if (!public_url_.empty()) page.set(public_url_key, top);
    return page;
  });
}

Delivery StaticIndex::store_files_of(const Upload& upload) {
  const std::string key = folder_for(upload) + upload.file_name();
  const std::string manifest = key + std::string(manifest_suffix);
  const Presence presence = presence_of(upload);
  if (presence == Presence::Abandoned) {
    for (const std::string& leftover : {manifest, key + std::string(provenance_suffix), key})
      storage_->remove(leftover);
  }
  if (presence != Presence::Stored && !is_asset(upload)) store(upload);
  if (!upload.name.is_sdist() && !is_asset(upload)) overwrite(key + ".metadata", upload.metadata);
  if (!upload.attestations.empty()) store_provenance(upload);
  if (!upload.manifest.empty()) store_manifest(upload, manifest);
  return presence == Presence::Stored ? Delivery::AlreadyThere : Delivery::Sent;
}

std::vector<Delivery> StaticIndex::deliver(const std::vector<Upload>& uploads) {
  if (assets()) assets()->client().require_token();
  const auto lock = storage_->exclude_writers();
  listings_.clear();
  // In the order of the uploads, so that a project is listed after those that it requires.
  std::vector<std::pair<std::string, std::vector<Upload>>> folders;
  std::map<std::string, size_t> places;
  for (const Upload& upload : uploads) {
    const auto [place, is_new] = places.try_emplace(folder_for(upload), folders.size());
    if (is_new) folders.push_back({place->first, {}});
    folders[place->second].second.push_back(upload);
  }
  for (const auto& [folder, its_uploads] : folders) finish_removal(folder);
  auto deliveries = mapped(uploads, [this](const Upload& upload) { return store_files_of(upload); });
  const Links links = store_assets(uploads);
  // Without a lock, another publisher may have taken a file that was sent long ago for an abandoned one.
  for (size_t i = 0; !lock && i < uploads.size(); ++i) {
    if (!has(uploads[i]))
      fail("{} has vanished from {}; run the same command again", uploads[i].file_name(), name());
  }
  // A channel is named first, so that `list` finds whatever a killed publisher has added to it.
  add_to_top_page(uploads);
  for (const auto& [folder, its_uploads] : folders) add_to_pages(its_uploads, folder, links);
  for (const std::string& project : projects_of(mapped(uploads, &Upload::file_name))) renew_offers(project);
  listings_.clear();
  if (storage_->forbids_missing_files())
    progress_->say(
        fmt("warning: {} answers 403 for a missing page, and uv then stops looking for that package on "
            "other indexes. Allow s3:ListBucket to all readers, so that it answers 404",
            name()));
  return deliveries;
}

sys::File StaticIndex::download(const Listed& file, const fs::path& folder) {
  const std::string key = folder_for(file) + file.file_name;
  sys::File copy = sys::File::scratch(folder);
  if (file.url.empty()) {
    storage_->download(key, copy);
  } else {
    sys::download(file.url, copy, *progress_);
  }
  if (sys::sha256_of(copy) != file.sha256)
    fail("{} is damaged: it does not have the hash that the index lists",
         file.url.empty() ? storage_->address(key) : file.url);
  return copy;
}

fs::path StaticIndex::fetch(const Listed& file, const fs::path& folder) {
  const std::string key = folder_for(file) + file.file_name;
  download(file, folder).publish(folder / file.file_name);
  if (const auto manifest = storage_->read(key + std::string(manifest_suffix)))
    sys::write_file(folder / (file.file_name + std::string(manifest_suffix)), manifest->content);
  const std::string provenance_key = key + std::string(provenance_suffix);
  if (const auto provenance = storage_->read(provenance_key)) {
    size_t number = 0;
    for (const Value& attestation :
         attestations_in(parse_json(provenance->content, storage_->address(provenance_key))))
      sys::write_file(folder / fmt("{}.{}.attestation", file.file_name, ++number), to_json(attestation));
  }
  return folder / file.file_name;
}

void StaticIndex::update_manifest(const Listed& file, const std::function<void(store::Manifest&)>& edit) {
  const auto lock = storage_->exclude_writers();
  const std::string key = fmt("{}{}{}", folder_for(file), file.file_name, manifest_suffix);
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    store::Manifest manifest =
        old ? store::Manifest::parse(old->content, storage_->address(key)) : store::Manifest();
    edit(manifest);
    manifest.wheel = {.file = file.file_name, .sha256 = file.sha256};
    return replace_if_changed(key, old, manifest.published().text());
  });
  renew_offers(pep::WheelName::parse(file.file_name).project());
}

std::string StaticIndex::url_for_installers(const std::string& channel) {
  // A folder's public copy may not have been brought up to date yet.
  if (name().starts_with("file:")) return index_url(channel);
  if (public_url().empty())
    fail("installers cannot read {}; publish to it once with --public-url, the address that serves it",
         name());
  return public_url() + folder_for(channel);
}

void StaticIndex::edit_files(const std::vector<Listed>& files,
                             const std::function<std::optional<Value>(Value)>& edit) {
  std::map<std::string, std::set<std::string>> names_by_folder;
  for (const Listed& file : files) names_by_folder[folder_for(file)].insert(file.file_name);
  for (const auto& [folder, listed] : names_by_folder) {
    edit_page(folder, [&, &names = listed](const Value& page) {
      Value::List kept;
      Strings removing = page[removing_key].texts();
      for (const Value& entry : distributions_in(page)) {
        const std::string name = entry["filename"].text();
        const auto edited = names.contains(name) ? edit(entry) : std::optional(entry);
        edited ? kept.push_back(*edited) : removing.push_back(name);
      }
      for (const auto& [name, list] : variants_of(distributions_in(page))) {
        if (!variants_of(kept).contains(name)) removing.push_back(name);
      }
      Value result = with_files(page, page["name"].text(), kept);
      if (!removing.empty()) result.set(removing_key, removing);
      return result;
    });
  }
}

void StaticIndex::yank(const std::vector<Listed>& files, const std::optional<std::string>& reason) {
  const auto lock = storage_->exclude_writers();
  edit_files(files, [&](Value entry) {
    entry.erase("yanked");
    if (reason) entry.set("yanked", reason->empty() ? Value(true) : Value(*reason));
    return std::optional(entry);
  });
  for (const std::string& project : projects_of(mapped(files, &Listed::file_name))) renew_offers(project);
}

void StaticIndex::finish_removal(const std::string& folder) {
  const Value record = page(folder);
  const Strings removing = record[removing_key].texts();
  if (removing.empty()) return;
  // The HTML may still link to them.
  edit_page(folder, [](Value page) { return page; });
  renew_offers(record["name"].text());
  std::set<std::string> listed;
  for (const Value& file : record["files"].items()) listed.insert(file["filename"].text());
  for (const std::string& name : removing) {
    if (name.contains('/') || (!pep::is_distribution_file(name) && !pep::is_variants_file(name)))
      record[removing_key].refuse("this is not the name of a wheel or a source distribution");
    for (const std::string_view suffix :
         {std::string_view(), std::string_view(".metadata"), manifest_suffix, provenance_suffix}) {
      if (!listed.contains(name)) storage_->remove(fmt("{}{}{}", folder, name, suffix));
    }
  }
  remove_assets(removing);
  const std::set<std::string> removed(removing.begin(), removing.end());
  edit_page(folder, [&](Value page) {
    Strings left = page[removing_key].texts();
    std::erase_if(left, [&](const std::string& name) { return removed.contains(name); });
    left.empty() ? page.erase(removing_key) : page.set(removing_key, left);
    return page;
  });
}

void StaticIndex::finish_removals(const std::string& project) {
  for (const std::string& channel : channels()) {
    if (page(folder_for(channel, project))[removing_key].is_null()) continue;
    const auto lock = storage_->exclude_writers();
    finish_removal(folder_for(channel, project));
  }
}

void StaticIndex::remove(const std::vector<Listed>& files) {
  if (files.empty()) return;
  if (assets()) assets()->client().require_token();
  const auto lock = storage_->exclude_writers();
  edit_files(files, [](const Value& /*entry*/) { return std::optional<Value>(); });
  std::set<std::string> folders;
  for (const Listed& file : files) folders.insert(folder_for(file));
  for (const std::string& folder : folders) finish_removal(folder);
}

}  // namespace wheelsmith::publish
