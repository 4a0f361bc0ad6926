#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  static const Strings credentials = words(
      "*/.pypirc */.netrc */.git-credentials */.aws/credentials */.docker/config.json */.kube/config "
      "*/.ssh/id_rsa */.ssh/id_ecdsa */.ssh/id_ed25519 */.cache/huggingface/token");
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_folder() || (!member.name.starts_with('.') && !member.name.contains("/."))) continue;
    const std::string path = "/" + member.name;
    if (matches_any(credentials, path)) {
      found.push_back({member.name, "such a file holds credentials"});
    } else if (path.contains("/.git/") || path.ends_with("/.env")) {
      found.push_back({.path = member.name,
                       .message = path.ends_with("/.env") ? "such a file often holds credentials"
                                                          : "it is part of a git repository",
                       .severity = Severity::Warning,
                       .stops_a_release = true});
    }
  }
}

const Registered registered({
    .id = "archive/private-file",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A file of credentials, such as .pypirc or .netrc. A .env file or a .git folder is a warning, "
             "which `publish` refuses too.",
    .why = "Whoever can install the project can read it, and a repository has the whole history and the "
           "remotes' tokens.",
    .fix = "exclude it, and revoke what it holds if the file has left your machine",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
