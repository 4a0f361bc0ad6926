#include "base/error.hpp"
#include "base/ini.hpp"
#include "base/text.hpp"
#include "base/xml.hpp"
#include "publish/storage.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/http_request.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::uint64_t part_size = 32 * mebibyte;

std::string first_set(std::initializer_list<const char*> variables, const std::string& otherwise = "") {
  for (const char* name : variables) {
    if (const std::string value = sys::variable(name); !value.empty()) return value;
  }
  return otherwise;
}

/// A request with the user's keys, from AWS's variables or its credentials file.
sys::HttpRequest signed_request() {
  Value profile;
  const fs::path file =
      first_set({"AWS_SHARED_CREDENTIALS_FILE"}, sys::variable("HOME") + "/.aws/credentials");
  if (sys::variable("AWS_ACCESS_KEY_ID").empty() && sys::is_file(file))
    profile = parse_ini(sys::read_file(file), file)[first_set({"AWS_PROFILE"}, "default")];
  sys::HttpRequest request = {
      .user = first_set({"AWS_ACCESS_KEY_ID"}, profile["aws_access_key_id"].text()),
      .password = first_set({"AWS_SECRET_ACCESS_KEY"}, profile["aws_secret_access_key"].text()),
      .s3_region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"].text("us-east-1")),
      .authorities = sys::variable("AWS_CA_BUNDLE")};
  if (request.user.empty() || request.password.empty())
    fail("there are no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or write them into {}",
         file);
  if (const std::string token = first_set({"AWS_SESSION_TOKEN"}, profile["aws_session_token"].text());
      !token.empty()) {
    request.headers = {"x-amz-security-token: " + token};
    request.secrets = {token};
  }
  return request;
}

Strings headers_for(const std::string& key, const std::string& sha256) {
  const bool is_page = key.ends_with(".html") || key.ends_with(".json");
  std::string type = is_page ? "application/json" : "application/octet-stream";
  if (key.ends_with(".html")) type = "text/html; charset=utf-8";
  return {"Content-Type: " + type, is_page ? "Cache-Control: no-cache" : "Cache-Control: max-age=31536000",
          "x-amz-meta-sha256: " + sha256};
}

class Bucket : public Storage {
 public:
  Bucket(const std::string& address, Progress& progress)
      : address_(address.ends_with('/') ? address : address + "/"),
        base_(signed_request()),
        progress_(&progress) {
    const auto [bucket, prefix] = split_once(split_once(address_, "://").second, "/");
    if (bucket.empty() || sys::percent_encoded(bucket) != bucket)
      fail("{}: write it as s3://BUCKET/PREFIX", address);
    std::string endpoint = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"},
                                     fmt("https://s3.{}.amazonaws.com", base_.s3_region));
    if (endpoint.ends_with('/')) endpoint.pop_back();
    base_.url = fmt("{}/{}/{}", endpoint, bucket, sys::percent_encoded(prefix, "/"));
  }

  std::string address(const std::string& key) const override { return address_ + key; }

  std::optional<Stored> read(const std::string& key) override {
    sys::HttpResponse response = send(request("GET", key), {404});
    if (response.body.contains("NoSuchBucket") && !response.ok())
      fail("{}: there is no such bucket", address_);
    return response.ok()
               ? std::optional(Stored{.content = response.body, .revision = response.headers["etag"]})
               : std::nullopt;
  }

  void download(const std::string& key, sys::File& into) override {
    sys::HttpRequest get = request("GET", key);
    get.into = &into;
    send(get);
  }

  std::string sha256_of(const std::string& key) override {
    sys::HttpResponse response = send(request("HEAD", key), {404});
    if (!response.ok() || response.headers.contains("x-amz-meta-sha256"))
      return response.headers["x-amz-meta-sha256"];
    sys::File copy = sys::File::scratch(fs::temp_directory_path());
    download(key, copy);
    return sys::sha256_of(copy);
  }

  bool replace(const std::string& key, const std::string& revision, const std::string& content) override {
    const MemorySource body(content);
    return put(key, body, sys::sha256_of(body),
               revision.empty() ? "If-None-Match: *" : "If-Match: " + revision);
  }

  bool create(const std::string& key, const ByteSource& content, const std::string& sha256) override {
    if (content.size() <= part_size) return put(key, content, sha256, "If-None-Match: *");
    const MemorySource nothing("");
    sys::HttpRequest start = request("POST", key, "?uploads=", &nothing);
    append(start.headers, headers_for(key, sha256));
    const Element answer = parse_xml(send(start).body, address(key));
    const Element* id = find_by(answer.children, &Element::name, "UploadId");
    if (!id) fail("{}: the server did not start a multipart upload", address(key));
    const std::string upload = "uploadId=" + sys::percent_encoded(id->text);
    const auto abandon = [&] {
      try {
        sys::exchange(request("DELETE", key, "?" + upload), *progress_);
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

  void remove(const std::string& key) override { send(request("DELETE", key), {404}); }

  /// A bucket has no locks, so only age can tell.
  bool is_abandoned(const std::string& key) override {
    constexpr std::int64_t hour = 3600;
    sys::HttpResponse response = send(request("HEAD", key), {404});
    return response.ok() &&
           sys::http_time(response.headers["date"]) - sys::http_time(response.headers["last-modified"]) >
               hour;
  }

 private:
  /// The signature covers the body's hash, so the server refuses bytes that changed on the way.
  sys::HttpRequest request(const std::string& method, const std::string& key, const std::string& query = "",
                           const ByteSource* body = nullptr, std::string sha256 = "") const {
    sys::HttpRequest request = base_;
    request.method = method;
    request.url += sys::percent_encoded(key, "/") + query;
    request.body = body;
    request.label = base_name(key);
    if (sha256.empty()) sha256 = body ? sys::sha256_of(*body) : sys::sha256_of(MemorySource(""));
    request.headers.push_back("x-amz-content-sha256: " + sha256);
    return request;
  }

  sys::HttpResponse send(const sys::HttpRequest& request, const std::vector<long>& also_expected = {}) const {
    sys::HttpResponse response = sys::exchange(request, *progress_);
    if (!response.ok() && !contains(also_expected, response.status))
      fail("{}: {} of {}: {}", address_, request.method, request.label, response.describe());
    return response;
  }

  bool put(const std::string& key, const ByteSource& content, const std::string& sha256,
           const std::string& condition) const {
    sys::HttpRequest put = request("PUT", key, "", &content, sha256);
    append(put.headers, headers_for(key, sha256));
    put.headers.push_back(condition);
    return send(put, {409, 412}).ok();
  }

  Element send_parts(const std::string& key, const std::string& upload, const ByteSource& content,
                     const std::string& sha256) const {
    Element parts = {.name = "CompleteMultipartUpload"};
    sys::Hasher whole;
    for (std::uint64_t offset = 0; offset < content.size(); offset += part_size) {
      const std::string number = std::to_string(parts.children.size() + 1);
      const MemorySource part(content.bytes(offset, std::min(part_size, content.size() - offset)));
      part.stream([&](std::string_view block) { whole.add(block); });
      const std::string etag =
          send(request("PUT", key, fmt("?partNumber={}&{}", number, upload), &part)).headers["etag"];
      parts.children.push_back(
          {.name = "Part",
           .children = {{.name = "PartNumber", .text = number}, {.name = "ETag", .text = etag}}});
      progress_->advance(fmt("all of {}", base_name(key)), offset + part.size(), content.size());
    }
    if (hex(whole.finish()) != sha256) fail("{} changed after it was audited", base_name(key));
    return parts;
  }

  bool complete(const std::string& key, const std::string& upload, const Element& parts) const {
    const MemorySource body(to_xml(parts));
    sys::HttpRequest finish = request("POST", key, "?" + upload, &body);
    finish.headers.emplace_back("If-None-Match: *");
    // 404 means that an attempt whose answer was lost has completed it.
    const sys::HttpResponse response = send(finish, {404, 409, 412});
    // S3 answers 200 at once, and tells of a failure in the body.
    if (response.ok() && response.body.contains("<Error>")) fail("{}: {}", address(key), response.describe());
    return response.ok();
  }

  std::string address_;
  sys::HttpRequest base_;
  Progress* progress_;
};

}  // namespace

std::unique_ptr<Storage> open_bucket(const std::string& address, Progress& progress) {
  return std::make_unique<Bucket>(address, progress);
}

}  // namespace wheelsmith::publish
