#include "publish/destination.hpp"

#include "base/error.hpp"
#include "publish/repository.hpp"
#include "publish/static_index.hpp"
#include "publish/upload_server.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {

std::unique_ptr<Destination> open_destination(const Address& address, Progress& progress) {
  if (auto repository = find_repository(address)) {
    if (!address.public_url.empty() || !address.files_to.empty())
      fail("{} is for a static index, and --to names an upload server",
           address.files_to.empty() ? "--public-url" : "--files-to");
    return std::make_unique<UploadServer>(std::move(*repository), progress);
  }
  if (!address.public_url.empty()) {
    const sys::Url url = sys::Url::parse(address.public_url);
    if (url.has_user || address.public_url.find_first_of("?# ") != std::string::npos ||
        (!url.is_secure && !url.is_loopback()))
      fail(
          "--public-url is written into the index's pages, so it must be an https address without a login or "
          "a query");
  }
  return std::make_unique<StaticIndex>(open_storage(address.text, progress), progress, address.public_url,
                                       address.files_to);
}

void refuse_other_bytes(const Upload& upload, const Destination& destination, std::string_view their_sha256) {
  fail<Rejected>(
      "{} has other bytes under the name {}\n  there sha256 {}\n  here  sha256 {}\nA name is never used "
      "twice; give this wheel a new version or build tag with `wheelsmith retag`",
      destination.name(), upload.file_name(), their_sha256, upload.sha256);
}

}  // namespace wheelsmith::publish
