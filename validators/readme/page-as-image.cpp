#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const Reference& image, Observations& found) {
  if (!image.is_image || !image.is_repository_page()) return;
  const auto [before, after] = split_once(image.url, "/blob/");
  found.add("the README uses a web page as an image: ")
      .listing({image.url})
      .with_detail(fmt("line {}", image.line))
      .with_hint(after.empty() || before.contains("huggingface.co")
                     ? "use the address that downloads the file"
                     : fmt("use {}/raw/{}", before, after));
}

const Registered registered({
    .id = "readme/page-as-image",
    .severity = Severity::Error,
    .finds = "An image in the README has the address of a /blob/ page on GitHub, GitLab or Hugging Face.",
    .why = "On any other site, the image is broken.",
    .fix = "replace /blob/ with /raw/",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
