#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const pep::WheelName& name = *wheel.facts.name;
  const std::string tag = fmt("{}-{}", join(name.interpreters, "."), join(name.abis, "."));
  const bool is_cpython = std::ranges::all_of(name.interpreters, [](const std::string& it) {
    return it.starts_with("cp3") || it.starts_with("py3");
  });
  if (is_cpython && name.pythons().empty()) found.add("no Python takes {}", tag);
  if (name.platforms == Strings{"any"} && !contains(name.abis, "none"))
    found.add("no Python takes {}-any", tag);
  for (const std::string& platform : name.platforms) {
    const auto tag_for_linux = wheel.policy.platforms.parse_tag(platform);
    const bool is_known = tag_for_linux
                              ? !contains(words("amd64 arm64 x86 x64 i386"), tag_for_linux->machine)
                              : !platform.contains("linux") &&
                                    (platform.contains('_') || platform == "any" || platform == "win32");
    if (!is_known) found.add("'{}' is not a platform tag", platform);
  }
}

const Registered registered({
    .id = "tag/not-installable",
    .severity = Severity::Error,
    .needs = {Part::Name},
    .finds = "No Python accepts the wheel's tags.",
    .why = "Installers say that there is no matching release.",
    .fix = "let the build backend choose the tags",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
