#include "publish/static_index.hpp"

#include <map>
#include <set>
#include <thread>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "publish/pages.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::string_view manifest_suffix = ".manifest.json";

/// With a final slash, unless it is the top.
std::string folder_for(const std::string& channel, const std::string& project = "") {
  return (channel.empty() ? "" : channel + "/") + (project.empty() ? "" : project + "/");
}

std::string folder_for(const Listed& file) {
  return folder_for(file.channel, pep::WheelName::parse(file.file_name).project());
}
std::string folder_for(const Upload& upload) { return folder_for(upload.channel, upload.name.project()); }

const Value* entry_for(const Value::List& files, const std::string& name) {
  return find_by(files, [](const Value& file) { return file["filename"].text(); }, name);
}

Value page_in(const std::optional<Storage::Stored>& stored, const std::string& address) {
  return read_page(stored.transform([](const Storage::Stored& it) { return it.content; }), address);
}

/// Repeats an attempt that lost a race with another publisher.
void until_it_holds(const std::string& what, const std::function<bool()>& attempt) {
  for (int tries = 1; !attempt(); ++tries) {
    if (tries == 50) fail("{} keeps changing; is something else writing to it?", what);
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * tries));
  }
}

}  // namespace

std::string StaticIndex::index_url(const std::string& channel) const {
  return storage_->address(folder_for(channel));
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
    const Value its = page(folder_for(channel, project));
    for (const Value& file : its["files"].items()) {
      const std::string name = file["filename"].text();
      if (name.contains('/')) file.refuse("a file's name has a slash");
      files.push_back({.file_name = name,
                       .sha256 = file["hashes"]["sha256"].text(),
                       .is_yanked = !file["yanked"].is_null(),
                       .channel = channel});
    }
  }
  return files;
}

std::string StaticIndex::manifest_of(const Listed& file) {
  return storage_->read(fmt("{}{}{}", folder_for(file), file.file_name, manifest_suffix))
      .value_or(Storage::Stored())
      .content;
}

bool StaticIndex::has(const Upload& upload) {
  const Value top = page("");
  if (const std::string name = upload.channel.empty() ? upload.name.project() : upload.channel;
      contains(names_in(top, upload.channel.empty() ? "_channels" : "projects"), name))
    fail("{} cannot have both a project and a channel called {}", this->name(), name);
  page(folder_for(upload.channel));
  const Value its = page(folder_for(upload));
  for (const Value& file : its["files"].items()) {
    const std::string other = file["filename"].text();
    const pep::WheelName its_name = pep::WheelName::parse(other);
    if (other != upload.file_name() && its_name.version == upload.name.version &&
        its_name.build == upload.name.build && its_name.tags() == upload.name.tags())
      fail<Rejected>("{} has {}, which installers cannot tell from {}", name(), other, upload.file_name());
  }
  const Value* entry = entry_for(its["files"].items(), upload.file_name());
  const std::string stored = storage_->sha256_of(folder_for(upload) + upload.file_name());
  for (const std::string& theirs : {stored, entry ? (*entry)["hashes"]["sha256"].text() : ""}) {
    if (!theirs.empty() && theirs != upload.sha256) refuse_other_bytes(upload, *this, theirs);
  }
  return !stored.empty();
}

void StaticIndex::overwrite(const std::string& key, const std::string& content) {
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    return (old && old->content == content) || storage_->replace(key, old ? old->revision : "", content);
  });
}

void StaticIndex::edit_page(const std::string& folder, const std::function<Value(Value)>& edit) {
  const std::string key = folder + "index.json";
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(key);
    const std::string text = to_json(edit(page_in(old, storage_->address(key))));
    return (old && old->content == text) || storage_->replace(key, old ? old->revision : "", text);
  });
  // The HTML is read first, so that it can only ever be replaced by that of a later record.
  until_it_holds(storage_->address(key), [&] {
    const auto old = storage_->read(folder + "index.html");
    const std::string html = html_of(page(folder));
    return (old && old->content == html) ||
           storage_->replace(folder + "index.html", old ? old->revision : "", html);
  });
}

void StaticIndex::store(const Upload& upload) {
  const std::string key = folder_for(upload) + upload.file_name();
  progress_->say("sending " + upload.file_name());
  // If another publisher was quicker, it must have sent the same.
  until_it_holds(storage_->address(key),
                 [&] { return storage_->create(key, *upload.file, upload.sha256) || has(upload); });
}

std::vector<Delivery> StaticIndex::deliver(const std::vector<Upload>& uploads) {
  std::vector<Delivery> deliveries;
  Strings folders;
  for (const Upload& upload : uploads) {
    deliveries.push_back(has(upload) ? Delivery::AlreadyThere : Delivery::Sent);
    if (deliveries.back() == Delivery::Sent) store(upload);
    const std::string key = folder_for(upload) + upload.file_name();
    overwrite(key + ".metadata", upload.metadata);
    // The manifest that a wheel went out with is its record.
    const std::string manifest = key + std::string(manifest_suffix);
    if (!upload.manifest.empty() && (deliveries.back() == Delivery::Sent || !storage_->read(manifest)))
      overwrite(manifest, upload.manifest);
    add_unique(folders, folder_for(upload));
  }
  for (const std::string& folder : folders) {
    const Upload& any = *find_by(uploads, [](const Upload& upload) { return folder_for(upload); }, folder);
    edit_page(folder, [&](const Value& page) {
      Value::List files = page["files"].items();
      for (const Upload& upload : uploads) {
        if (folder_for(upload) == folder && !entry_for(files, upload.file_name()))
          files.push_back(file_entry(upload, seconds_now()));
      }
      return with_files(page, any.name.project(), files);
    });
    edit_page(folder_for(any.channel),
              [&](const Value& page) { return with_name(page, "projects", any.name.project()); });
    if (!any.channel.empty())
      edit_page("", [&](const Value& page) { return with_name(page, "_channels", any.channel); });
  }
  return deliveries;
}

fs::path StaticIndex::fetch(const Listed& file, const fs::path& folder) {
  const std::string key = folder_for(file) + file.file_name;
  sys::File copy = sys::File::scratch(folder);
  storage_->download(key, copy);
  if (sys::sha256_of(copy) != file.sha256)
    fail("{} is damaged: it does not have the hash that the index lists", storage_->address(key));
  copy.publish(folder / file.file_name);
  if (const auto manifest = storage_->read(key + std::string(manifest_suffix)))
    sys::write_file(folder / (file.file_name + std::string(manifest_suffix)), manifest->content);
  return folder / file.file_name;
}

void StaticIndex::edit_files(const std::vector<Listed>& files,
                             const std::function<std::optional<Value>(Value)>& edit) {
  std::map<std::string, std::set<std::string>> names_by_folder;
  for (const Listed& file : files) names_by_folder[folder_for(file)].insert(file.file_name);
  for (const auto& [folder, listed] : names_by_folder) {
    edit_page(folder, [&, &names = listed](const Value& page) {
      Value::List kept;
      for (const Value& entry : page["files"].items()) {
        if (const auto edited = names.contains(entry["filename"].text()) ? edit(entry) : std::optional(entry))
          kept.push_back(*edited);
      }
      return with_files(page, page["name"].text(), kept);
    });
  }
}

void StaticIndex::yank(const std::vector<Listed>& files, const std::optional<std::string>& reason) {
  edit_files(files, [&](Value entry) {
    entry.erase("yanked");
    if (reason) entry.set("yanked", reason->empty() ? Value(true) : Value(*reason));
    return std::optional(entry);
  });
}

void StaticIndex::remove(const std::vector<Listed>& files) {
  edit_files(files, [](const Value& /*entry*/) { return std::optional<Value>(); });
  for (const Listed& file : files) {
    for (const std::string_view suffix : {std::string_view(), std::string_view(".metadata"), manifest_suffix})
      storage_->remove(fmt("{}{}{}", folder_for(file), file.file_name, suffix));
  }
}

}  // namespace wheelsmith::publish
