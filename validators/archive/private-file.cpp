#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  static const Strings credentials = words(
      "*/.pypirc */.netrc */.git-credentials */.aws/credentials */.docker/config.json */.kube/config "
      "*/.ssh/id_rsa */.ssh/id_ecdsa */.ssh/id_ed25519 */.cache/huggingface/token");
  if (member.is_folder() || (!member.name.starts_with('.') && !member.name.contains("/."))) return;
  const std::string path = "/" + member.name;
  if (matches_any(credentials, path)) {
    found.add("such a file holds credentials");
  } else if (path.ends_with("/.env")) {
    found.add("such a file often holds credentials").as(Severity::Warning).stopping_a_release();
  } else if (path.contains("/.git/")) {
    found.add("it is part of a git repository").as(Severity::Warning).stopping_a_release();
  }
}

const Registered registered({
    .id = "archive/private-file",
    .severity = Severity::Error,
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
