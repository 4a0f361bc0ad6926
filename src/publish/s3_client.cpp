#include "publish/s3_client.hpp"

#include "base/error.hpp"
#include "base/ini.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

std::string first_set(std::initializer_list<const char*> variables, const std::string& otherwise = "") {
  for (const char* name : variables) {
    // A secret that was pasted into a CI's settings often ends with a newline.
    if (const std::string value(trim(sys::variable(name))); !value.empty()) return value;
  }
  return otherwise;
}

Value aws_file(const char* variable, std::string_view name) {
  std::string file = first_set({variable}, fmt("~/.aws/{}", name));
  if (file.starts_with("~/")) file.replace(0, 1, sys::variable("HOME"));
  return sys::is_file(file) ? parse_ini(sys::read_file(file), file) : Value();
}

/// A section such as [profile NAME], where the name may be quoted.
Value config_section(const Value& config, const std::string& kind, const std::string& name) {
  for (const auto& [title, section] : config.fields()) {
    if (join(words(replace_all(replace_all(title, "\"", ""), "'", "")), " ") == fmt("{} {}", kind, name))
      return section;
  }
  return name == "default" && kind == "profile" ? config[name] : Value();
}

/// The user's profile in AWS's config file, and over it the same one in the credentials file.
Value aws_profile() {
  const std::string name = first_set({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
  const Value config = aws_file("AWS_CONFIG_FILE", "config");
  Value profile = config_section(config, "profile", name);
  const Value keys = aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials")[name];
  // It may have named another server than Amazon's.
  if (name != "default" && profile.is_null() && keys.is_null())
    fail("AWS_PROFILE is '{}', but AWS's config and credentials files have no such profile", name);
  if (profile.is_null()) profile = Value::table({});
  for (const auto& [key, value] : keys.fields()) profile.set(key, value);
  // A profile may keep the endpoint of each service in a section of its own.
  const std::string service = config_section(config, "services", profile["services"].text())["s3"].text();
  for (const std::string_view line : lines(service)) {
    if (trim(split_once(line, "=").first) == "endpoint_url")
      profile.set("endpoint_url", trim(split_once(line, "=").second));
  }
  return profile;
}

/// It becomes part of a host's name.
bool is_region(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_word_character(c) || c == '-'; });
}

sys::HttpRequest signed_request(const Value& profile) {
  // A token belongs to its key, so all three come from one place.
  const auto key = [&](const char* name) {
    return first_set({"AWS_ACCESS_KEY_ID"}).empty() ? profile[lower(name)].text() : first_set({name});
  };
  sys::HttpRequest request = {
      .user = key("AWS_ACCESS_KEY_ID"),
      .password = key("AWS_SECRET_ACCESS_KEY"),
      .s3_region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"].text("us-east-1")),
      .authorities = first_set({"AWS_CA_BUNDLE"}, profile["ca_bundle"].text())};
  if (request.user.empty() || request.password.empty())
    fail(
        "there are no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or write them into AWS's "
        "credentials file. For a role or single sign-on, `aws configure export-credentials --format env` "
        "prints them");
  if (!is_region(request.s3_region))
    fail("'{}' is not an AWS region; check AWS_REGION and `region` in AWS's config file", request.s3_region);
  if (const std::string token = key("AWS_SESSION_TOKEN"); !token.empty()) {
    request.headers = {"x-amz-security-token: " + token};
    request.secrets = {token};
  }
  return request;
}

/// A field of the <Error> in an answer; or empty.
std::string_view error_field(const sys::HttpResponse& response, std::string_view name) {
  return split_once(split_once(split_once(response.body, "<Error").second, fmt("<{}>", name)).second, "<")
      .first;
}

bool is_transient_error(const sys::HttpResponse& response) {
  return !response.ok() &&
         contains(Strings{"RequestTimeout", "RequestTimeoutException", "PriorRequestNotComplete",
                          "OperationAborted", "SlowDown", "Throttling", "ThrottlingException"},
                  error_field(response, "Code"));
}

}  // namespace

S3Client::S3Client(const std::string& address, Progress& progress)
    : address_(sys::with_final_slash(address)), progress_(&progress) {
  std::tie(bucket_, prefix_) = split_once(split_once(address_, "://").second, "/");
  if (bucket_.empty() || sys::percent_encoded(bucket_) != bucket_)
    fail("{}: write it as s3://BUCKET/PREFIX", address);
  const Value profile = aws_profile();
  base_ = signed_request(profile);
  base_.is_transient = is_transient_error;
  endpoint_ = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile["endpoint_url"].text());
}

std::string S3Client::bucket_url() const {
  const std::string& region = base_.s3_region;
  return (endpoint_.empty()
              ? fmt("https://s3.{}.amazonaws.com{}/", region, region.starts_with("cn-") ? ".cn" : "")
              : sys::with_final_slash(endpoint_)) +
         bucket_;
}

std::string S3Client::url(const std::string& key) const { return bucket_url() + request("GET", key).url; }

sys::HttpRequest S3Client::request(const std::string& method, const std::string& key,
                                   const std::string& query, const ByteSource* body,
                                   std::string sha256) const {
  sys::HttpRequest request = base_;
  request.method = method;
  // It is relative to the bucket, whose host may yet change with the region.
  request.url = "/" + sys::percent_encoded(prefix_ + key, "/") + query;
  request.body = body;
  request.label = base_name(key);
  if (sha256.empty()) sha256 = body ? sys::sha256_of(*body) : sys::sha256_of(MemorySource(""));
  request.headers.push_back("x-amz-content-sha256: " + sha256);
  return request;
}

sys::HttpResponse S3Client::exchange(sys::HttpRequest request) {
  const std::string path = request.url;
  for (bool has_moved = false;; has_moved = true) {
    request.url = bucket_url() + path;
    request.s3_region = base_.s3_region;
    sys::HttpResponse response = sys::exchange(request, *progress_);
    std::string region = response.headers["x-amz-bucket-region"];
    if (region.empty()) region = error_field(response, "Region");
    const bool may_be_misdirected = response.status / 100 == 3 || response.status == 400;
    if (has_moved || !may_be_misdirected || !is_region(region) || region == base_.s3_region) return response;
    progress_->say(fmt("the bucket {} is in the region {}", bucket_, region));
    base_.s3_region = region;
  }
}

bool S3Client::may_list(const std::string& prefix) {
  sys::HttpRequest listing = request("GET", "");
  listing.url =
      fmt("?list-type=2&max-keys=1{}", prefix.empty() ? "" : "&prefix=" + sys::percent_encoded(prefix));
  return exchange(listing).status != 403;
}

std::string S3Client::missing_permission(const sys::HttpRequest& request) {
  const auto on_files = [&](std::string_view action) {
    return fmt("s3:{} on arn:aws:s3:::{}/{}*", action, bucket_, prefix_);
  };
  if (request.method == "DELETE")
    return on_files(request.url.contains('?') ? "AbortMultipartUpload" : "DeleteObject");
  if (request.method != "GET" && request.method != "HEAD") return on_files("PutObject");
  if (may_list("")) return on_files("GetObject");
  const std::string listing = fmt(
      "s3:ListBucket on arn:aws:s3:::{}, without which S3 refuses to say that a file is missing", bucket_);
  return may_list(prefix_) ? fmt("{}, or else an unconditional {}", on_files("GetObject"), listing) : listing;
}

sys::HttpResponse S3Client::with_reason(const sys::HttpRequest& head, sys::HttpResponse response) {
  sys::HttpRequest get = head;
  get.method = "GET";
  get.headers.emplace_back("Range: bytes=0-0");
  const std::string region = base_.s3_region;
  const sys::HttpResponse told = exchange(get);
  if (base_.s3_region != region) response = exchange(head);
  return told.status == response.status && !told.ok() ? told : response;
}

void S3Client::fail_on(const sys::HttpRequest& request, const sys::HttpResponse& response) {
  const std::string_view code = error_field(response, "Code");
  std::string advice;
  if (contains(Strings{"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"},
               code)) {
    advice = "\nThe keys are wrong, or have expired";
  } else if (response.status == 403 && (code.empty() || code == "AccessDenied")) {
    advice = "\nThe key needs the permission " + missing_permission(request);
  } else if (response.status / 100 == 3) {
    advice = "\nThe bucket is at another address; check AWS_REGION and AWS_ENDPOINT_URL";
  }
  fail("{}: {} of {}: {}{}", address_, request.method, request.label, response.describe(), advice);
}

sys::HttpResponse S3Client::send(const sys::HttpRequest& request, const std::vector<long>& also_expected) {
  sys::HttpResponse response = exchange(request);
  if (request.method == "HEAD" && !response.ok() && response.status != 404)
    response = with_reason(request, response);
  if (response.ok()) return response;
  if (error_field(response, "Code") == "NoSuchBucket") fail("{}: there is no such bucket", address_);
  if (!contains(also_expected, response.status)) fail_on(request, response);
  return response;
}

}  // namespace wheelsmith::publish
