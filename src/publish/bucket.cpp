#include "base/error.hpp"
#include "base/text.hpp"
#include "base/xml.hpp"
#include "publish/s3_client.hpp"
#include "publish/storage.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::uint64_t part_size = 32 * mebibyte;

Strings headers_for(const std::string& key, const std::string& sha256) {
  const bool is_page = key.ends_with(".html") || key.ends_with(".json") || key.ends_with(".provenance");
  std::string type = is_page ? "application/json" : "application/octet-stream";
  if (key.ends_with(".html")) type = "text/html; charset=utf-8";
  return {"Content-Type: " + type, is_page ? "Cache-Control: no-cache" : "Cache-Control: max-age=31536000",
          "x-amz-meta-sha256: " + sha256};
}

class Bucket : public Storage {
 public:
  Bucket(const std::string& address, Progress& progress)
      : address_(sys::with_final_slash(address)), client_(address, progress), progress_(&progress) {}

  std::string address(const std::string& key) const override { return address_ + key; }
  std::string url(const std::string& key) const override { return client_.url(key); }

  std::optional<Stored> read(const std::string& key) override {
    sys::HttpResponse response = client_.send(client_.request("GET", key), {404});
    return response.ok()
               ? std::optional(Stored{.content = response.body, .revision = response.headers["etag"]})
               : std::nullopt;
  }

  void download(const std::string& key, sys::File& into) override {
    sys::HttpRequest get = client_.request("GET", key);
    get.into = &into;
    client_.send(get);
  }

  std::string sha256_of(const std::string& key) override {
    sys::HttpResponse response = client_.send(client_.request("HEAD", key), {404});
    if (!response.ok() || response.headers.contains("x-amz-meta-sha256"))
      return response.headers["x-amz-meta-sha256"];
    sys::File copy = sys::File::scratch(fs::temp_directory_path());
    download(key, copy);
    return sys::sha256_of(copy);
  }

  bool replace(const std::string& key, const std::string& revision, const std::string& content) override {
    const MemorySource body(content);
    const auto put_if = [&](const std::string& condition) {
      return put(key, body, sys::sha256_of(body), condition);
    };
    if (revision.empty()) return put_if("If-None-Match: *");
    // Some releases of Ceph match an ETag only without its quotes.
    const std::string bare = replace_all(revision, "\"", "");
    return put_if("If-Match: " + revision) || (bare != revision && put_if("If-Match: " + bare));
  }

  bool create(const std::string& key, const ByteSource& content, const std::string& sha256) override {
    if (content.size() <= part_size) return put(key, content, sha256, "If-None-Match: *");
    const MemorySource nothing("");
    sys::HttpRequest start = client_.request("POST", key, "?uploads=", &nothing);
    append(start.headers, headers_for(key, sha256));
    const Element answer = parse_xml(client_.send(start).body, address(key));
    const Element* id = find_by(answer.children, &Element::name, "UploadId");
    if (!id) fail("{}: the server did not start a multipart upload", address(key));
    const std::string upload = "uploadId=" + sys::percent_encoded(id->text);
    const auto abandon = [&] {
      try {
        client_.send(client_.request("DELETE", key, "?" + upload), {404});
      } catch (const Error& error) {
        progress_->say(fmt("the parts of {} are left behind: {}", address(key), error.what()));
      }
    };
    try {
      const bool created = complete(key, upload, send_parts(key, upload, content, sha256));
      if (!created) abandon();
      return created;
    } catch (const Error&) {
      abandon();
      throw;
    }
  }

  void remove(const std::string& key) override { client_.send(client_.request("DELETE", key), {404}); }

  /// A bucket has no locks, so writers are kept apart only if the server honours their conditions.
  std::optional<sys::FileLock> exclude_writers() override {
    if (std::exchange(was_probed_, true)) return std::nullopt;
    const MemorySource body("wheelsmith writes this file to learn whether the server honours conditions.\n");
    const auto put_if = [&](const char* condition) {
      return put(".probe", body, sys::sha256_of(body), condition);
    };
    const bool is_new = put_if("If-None-Match: *");
    if ((is_new && put_if("If-None-Match: *")) || put_if("If-Match: \"0\""))
      fail(
          "{} ignores conditional writes, so one publisher could overwrite another's files and pages. "
          "Upgrade "
          "the server, or publish into a folder and copy that",
          address_);
    return std::nullopt;
  }

  bool forbids_missing_files() override {
    const auto status_of = [&](const char* key) {
      return sys::exchange({.method = "HEAD", .url = url(key), .authorities = client_.authorities()},
                           *progress_)
          .status;
    };
    return status_of("index.html") == 200 && status_of("no-such-project/index.html") == 403;
  }

  /// A bucket has no locks, so only age can tell.
  bool is_abandoned(const std::string& key) override {
    constexpr std::int64_t hour = 3600;
    sys::HttpResponse response = client_.send(client_.request("HEAD", key), {404});
    return response.ok() &&
           sys::http_time(response.headers["date"]) - sys::http_time(response.headers["last-modified"]) >
               hour;
  }

 private:
  bool put(const std::string& key, const ByteSource& content, const std::string& sha256,
           const std::string& condition) {
    sys::HttpRequest put = client_.request("PUT", key, "", &content, sha256);
    append(put.headers, headers_for(key, sha256));
    put.headers.push_back(condition);
    return client_.send(put, {409, 412}).ok();
  }

  Element send_parts(const std::string& key, const std::string& upload, const ByteSource& content,
                     const std::string& sha256) {
    Element parts = {.name = "CompleteMultipartUpload"};
    sys::Hasher whole;
    for (std::uint64_t offset = 0; offset < content.size(); offset += part_size) {
      const std::string number = std::to_string(parts.children.size() + 1);
      const MemorySource part(content.bytes(offset, std::min(part_size, content.size() - offset)));
      part.stream([&](std::string_view block) { whole.add(block); });
      const std::string etag =
          client_.send(client_.request("PUT", key, fmt("?partNumber={}&{}", number, upload), &part))
              .headers["etag"];
      parts.children.push_back(
          {.name = "Part",
           .children = {{.name = "PartNumber", .text = number}, {.name = "ETag", .text = etag}}});
      progress_->advance(fmt("all of {}", base_name(key)), offset + part.size(), content.size());
    }
    if (hex(whole.finish()) != sha256) fail("{} changed after it was audited", base_name(key));
    return parts;
  }

  bool complete(const std::string& key, const std::string& upload, const Element& parts) {
    const MemorySource body(to_xml(parts));
    sys::HttpRequest finish = client_.request("POST", key, "?" + upload, &body);
    finish.headers.emplace_back("If-None-Match: *");
    // S3 answers 200 at once, and tells of a failure in the body.
    const auto has_failed = [](const sys::HttpResponse& answer) {
      return answer.ok() && answer.body.contains("<Error");
    };
    finish.is_transient = [&, usual = finish.is_transient](const sys::HttpResponse& answer) {
      return has_failed(answer) || usual(answer);
    };
    // 404 means that an attempt whose answer was lost has completed it.
    const sys::HttpResponse response = client_.send(finish, {404, 409, 412});
    if (has_failed(response)) fail("{}: {}", address(key), response.describe());
    return response.ok();
  }

  std::string address_;
  S3Client client_;
  Progress* progress_;
  bool was_probed_ = false;
};

}  // namespace

std::unique_ptr<Storage> open_bucket(const std::string& address, Progress& progress) {
  return std::make_unique<Bucket>(address, progress);
}

}  // namespace wheelsmith::publish
