#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const Reference& image, Observations& found) {
  if (!image.is_image || !image.is_repository_page()) return;
  const auto [before, after] = split_once(image.url, "/blob/");
  found.add("line {} of the README uses the page {} as an image", image.line, image.url)
      .with_hint(after.empty() || before.contains("huggingface.co")
                     ? "use the address that downloads the file"
                     : fmt("use {}/raw/{}", before, after));
}

const Registered registered({
    .id = "readme/page-as-image",
    .severity = Severity::Error,
    .finds = "An image in the README whose address is a /blob/ page of GitHub, GitLab or Hugging Face.",
    .why = "Those sites swap in the image when they show their own README; anywhere else the address gives a "
           "web page, and the image is broken.",
    .fix = "replace /blob/ with /raw/",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
