#include "toolchain/version_choice.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace wheelsmith::toolchain {
namespace {

/// By project and version, the requirements.
using Index = std::map<std::string, std::map<std::string, Strings>>;

class FixedCatalogue : public Catalogue {
 public:
  explicit FixedCatalogue(Index index) : index_(std::move(index)) {}

  std::map<std::string, std::vector<pep::Version>> versions_of(const Strings& projects) override {
    std::map<std::string, std::vector<pep::Version>> found;
    for (const std::string& project : projects)
      found[project] = mapped(index_[project], [](const auto& it) {
        return pep::Version::parse(it.first).value_or(pep::Version());
      });
    return found;
  }
  std::map<std::string, std::vector<pep::Requirement>> requirements_of(const Releases& releases) override {
    std::map<std::string, std::vector<pep::Requirement>> found;
    for (const auto& [project, version] : releases)
      found[project] = pep::valid_requirements(index_.at(project).at(version.text()));
    return found;
  }

 private:
  Index index_;
};

std::string chosen(const Index& index, const Strings& requirements, VersionEnd end) {
  FixedCatalogue catalogue(index);
  const VersionChoice choice = choose_versions(pep::valid_requirements(requirements), end,
                                               pep::linux_marker_values("aarch64"), catalogue);
  Strings parts = mapped(choice.releases, [](const auto& it) { return it.first + it.second.text(); });
  for (const auto& [project, reason] : choice.unresolved) parts.push_back("no " + project);
  return join(parts, " ");
}

}  // namespace

TEST_CASE("both ends follow extras, markers and indirect requirements") {
  const Strings of_a = {"b>=2; extra == 'x'", "c; platform_machine == 'x86_64'"};
  const Index index = {{"a", {{"1", of_a}, {"2", of_a}, {"3rc1", {}}}},
                       {"b", {{"1", {}}, {"2", {}}, {"3", {}}}}};
  CHECK(chosen(index, {"a[x]"}, VersionEnd::Lowest) == "a1 b2");
  CHECK(chosen(index, {"a[x]"}, VersionEnd::Highest) == "a2 b3");
  CHECK(chosen(index, {"a", "b", "d"}, VersionEnd::Lowest) == "a1 b1 no d");
  CHECK(chosen(index, {"a>2"}, VersionEnd::Lowest) == "a3rc1");
}

TEST_CASE("a version that conflicts with the wheel's own requirements is given up") {
  const Index index = {{"a", {{"1", {"b<2"}}, {"2", {"b>=2"}}}}, {"b", {{"1", {}}, {"2", {}}}}};
  CHECK(chosen(index, {"a", "b<2"}, VersionEnd::Highest) == "a1 b1");
  CHECK(chosen(index, {"a", "b>=2"}, VersionEnd::Lowest) == "a2 b2");
  CHECK(chosen(index, {"a==2", "b<2"}, VersionEnd::Lowest) == "b1 no a");
}

}  // namespace wheelsmith::toolchain
