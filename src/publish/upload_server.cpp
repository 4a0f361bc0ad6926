#include "publish/upload_server.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"
#include "sys/interrupt.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

/// Where Warehouse, pypiserver and devpi keep their simple indexes. PyPI's is not on its upload host.
Strings likely_indexes(const std::string& upload_url) {
  const std::string folder = sys::with_final_slash(upload_url);
  if (!folder.ends_with("/legacy/")) return {folder + "simple/", folder + "+simple/"};
  const std::string beside = sys::resolve_url(folder, "../simple/");
  const auto [scheme, rest] = split_once(beside, "://");
  if (!lower(rest).starts_with("upload.")) return {beside};
  return {fmt("{}://{}", scheme, split_once(rest, ".").second), beside};
}

}  // namespace

UploadServer::UploadServer(Repository repository, Progress& progress)
    : repository_(std::move(repository)), progress_(&progress), reader_(repository_.request, progress) {
  if (repository_.request.password.empty() && TrustedPublisher::is_possible())
    trusted_.emplace(repository_.request, progress);
  // Now, so that a dry run says so too.
  if (const sys::Url url = sys::Url::parse(repository_.request.url);
      (trusted_ || !repository_.request.password.empty()) && !url.is_secure && !url.is_loopback())
    fail("credentials do not go to {} unencrypted; use https", UploadServer::name());
}

std::string UploadServer::name() const { return sys::url_for_display(repository_.request.url); }

std::vector<Listed> UploadServer::list(const std::string& project) {
  if (listings_.contains(project)) return listings_.at(project);
  const bool is_named = !repository_.check_url.empty();
  Strings failures;
  const Strings indexes = is_named ? Strings{repository_.check_url} : likely_indexes(repository_.request.url);
  for (const std::string& index : indexes) {
    try {
      const auto files = reader_.list(index, project);
      if (files) has_index_ = true;
      if (!files) failures.push_back(sys::url_for_display(index) + " does not look like a simple index");
      if (files && !files->empty()) return listings_[project] = *files;
    } catch (const Error& error) {
      if (is_named) fail("--check-url: {}", error.what());
      failures.emplace_back(error.what());
    }
  }
  if (failures.size() == indexes.size())
    add_unique(notes_,
               fmt("could not look up which files of {} the server has already ({}), so the gate judged "
                   "only the files given; name its simple index with --check-url",
                   project, failures.front()));
  return listings_[project];
}

Strings UploadServer::notes_on(const std::vector<Upload>& uploads) {
  Strings notes = notes_;
  for (const Upload& upload : uploads) {
    if (!upload.attestations.empty() &&
        find_by(listings_[upload.name.project()], &Listed::file_name, upload.file_name()))
      notes.push_back(fmt("the server has {} already, and attestations can be sent only with the file",
                          upload.file_name()));
  }
  if (repository_.has_rules_of_pypi && !trusted_ && !repository_.request.password.empty() &&
      std::ranges::any_of(uploads, [](const Upload& upload) { return !upload.attestations.empty(); }))
    notes.emplace_back(
        "PyPI takes attestations only with a token from trusted publishing, and refuses the upload "
        "otherwise");
  return notes;
}

bool UploadServer::has(const Upload& upload) {
  if (!listings_.contains(upload.name.project())) list(upload.name.project());
  const Listed* listed = find_by(listings_.at(upload.name.project()), &Listed::file_name, upload.file_name());
  if (!listed) return false;
  std::string theirs = listed->sha256;
  if (std::string url = listed->url;
      theirs.empty() &&
      have_one_origin(url, repository_.check_url.empty() ? repository_.request.url : repository_.check_url)) {
    sys::File copy = sys::File::scratch(fs::temp_directory_path());
    if (reader_.get(url, &copy).ok()) theirs = sys::sha256_of(copy);
  }
  if (theirs.empty())
    fail<Rejected>("{} has a file called {}, and does not tell its hash", name(), upload.file_name());
  if (theirs != upload.sha256) refuse_other_bytes(upload, *this, theirs);
  return true;
}

sys::HttpResponse UploadServer::post(const Upload& upload, const UploadForm& form) {
  sys::HttpRequest request = repository_.request;
  request.method = "POST";
  request.headers = {"Content-Type: " + form.content_type};
  request.body = &form.body;
  request.label = upload.file_name();
  if (trusted_) {
    request.user = "__token__";
    request.password = trusted_->token();
  }
  return sys::exchange(request, *progress_);
}

Delivery UploadServer::send(const Upload& upload) {
  if (has(upload)) return Delivery::AlreadyThere;
  if (sys::sha256_of(*upload.file) != upload.sha256)
    fail("{} changed after it was audited", upload.file->path());
  progress_->say("sending " + upload.file_name());
  const UploadForm form(upload);
  sys::HttpResponse response = post(upload, form);
  const auto is_refused_entry = [&] { return response.status == 401 || response.status == 403; };
  if (is_refused_entry() && trusted_) {
    trusted_->forget_token();  // It may have run out while the wheel was on its way.
    response = post(upload, form);
  }
  if (response.ok()) return Delivery::Sent;
  if (response.status / 100 == 3)
    fail("{} redirects to {}, and uploads follow no redirect; name that address if you trust it", name(),
         sys::url_for_display(response.headers["location"]));
  // An attempt whose answer was lost may have got through, and so may another publisher.
  listings_.erase(upload.name.project());
  if (has(upload)) return Delivery::AlreadyThere;
  if (is_refused_entry()) {
    fail("{} did not let {} in ({}); {}", name(), upload.file_name(), response.describe(),
         trusted_ || !repository_.request.password.empty()
             ? "check the credentials"
             : "give credentials in .pypirc, or in TWINE_USERNAME and TWINE_PASSWORD");
  }
  if (response.status >= 500 || response.status == 429)
    fail("{} failed on {}: {}. The same command will finish the job", name(), upload.file_name(),
         response.describe());
  const bool may_be_there = response.status == 409 || lower(response.describe()).contains("already exist");
  fail<Rejected>("{} refused {}: {}{}", name(), upload.file_name(), response.describe(),
                 may_be_there ? "\nWith --check-url, the hashes can be compared" : "");
}

/// A proxy or a login page may answer 200 and keep nothing. An index may take some seconds to show a file.
void UploadServer::await_listing(const std::vector<Upload>& uploads) {
  constexpr std::chrono::seconds longest_pause(16);
  for (std::chrono::milliseconds pause(500);; pause *= 2) {
    listings_.clear();
    const auto missing = std::ranges::find_if(uploads, [this](const Upload& upload) {
      const std::vector<Listed> files = list(upload.name.project());
      const Listed* listed = find_by(files, &Listed::file_name, upload.file_name());
      if (listed && !listed->sha256.empty() && listed->sha256 != upload.sha256)
        refuse_other_bytes(upload, *this, listed->sha256);
      return !listed;
    });
    if (missing == uploads.end()) return;
    if (pause > longest_pause)
      fail(
          "{} accepted {}, but its index does not list it. The same command asks again, and sends what is "
          "missing",
          name(), missing->file_name());
    sys::wait(pause);
  }
}

std::vector<Delivery> UploadServer::deliver(const std::vector<Upload>& uploads) {
  std::vector<Delivery> deliveries = mapped(uploads, [this](const Upload& upload) { return send(upload); });
  if (has_index_ && contains(deliveries, Delivery::Sent)) await_listing(uploads);
  return deliveries;
}

}  // namespace wheelsmith::publish
