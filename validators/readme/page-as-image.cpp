#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

bool is_blob_page(const std::string& url) {
  const auto [address, query] = split_once(split_once(url, "#").first, "?");
  const Strings parts = split(address, '/');
  if (parts.size() < 7 || query.contains("raw=")) return false;
  const std::string host = lower(parts[2]);
  return ((host == "github.com" || host == "www.github.com") && parts[5] == "blob") ||
         address.contains("/-/blob/");
}

void check(const Subject& wheel, Observations& found) {
  for (const Reference& image : wheel.description.references) {
    if (!image.is_image || !is_blob_page(image.url)) continue;
    const auto [before, after] = split_once(image.url, "/blob/");
    found.push_back({wheel.facts.dist_info_path("METADATA"),
                     fmt("line {} of the README uses the page {} as an image", image.line, image.url),
                     fmt("use {}/raw/{}", before, after)});
  }
}

const Registered registered({
    .id = "readme/page-as-image",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "An image in the README whose address is a GitHub or GitLab /blob/ page.",
    .why = "Those sites swap in the image when they show their own README; anywhere else the address gives a "
           "web page, and the image is broken.",
    .fix = "replace /blob/ with /raw/",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
