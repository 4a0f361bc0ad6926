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
    found.add("a file of this name holds credentials");
  } else if (path.ends_with("/.env")) {
    found.add("a file of this name often holds credentials").as(Severity::Warning).stopping_a_release();
  } else if (path.contains("/.git/")) {
    found.add("it is part of a git repository").as(Severity::Warning).stopping_a_release();
  }
}

const Registered registered({
    .id = "archive/private-file",
    .severity = Severity::Error,
    .finds = "The wheel has a file of credentials, such as .pypirc or .netrc. A .env file or a .git folder "
             "is a warning, but `publish` refuses it too.",
    .why = "Everyone who installs the project can read it.",
    .fix = "exclude the file, and revoke its secrets if it has left your machine",
    .check = check,
    .judges = Judges::Both,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
