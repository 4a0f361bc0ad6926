#include "compile/version_check.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "pep/version_file.hpp"
#include "sys/folder.hpp"
#include "sys/process.hpp"

namespace wheelsmith::compile {
namespace {

Strings tags_of(const recipe::Cell& cell) {
  const recipe::Source& source = cell.sources.front();
  if (source.kind == recipe::Source::Kind::Git) return {source.tag};
  // A checkout of one's own is often past its tag, so it is held to one only where the recipe names a version
  // file.
  const bool names_a_file = !cell.source_version_file.is_null() || !cell.project_version_file.is_null();
  if (!names_a_file || !fs::exists(source.path / ".git")) return {};
  const sys::Outcome tags = sys::run({.argv = {"git", "tag", "--points-at", "HEAD"}, .folder = source.path});
  return tags.ok() ? words(tags.standard_output) : Strings();
}

}  // namespace

std::optional<TreeVersion> version_in_tree(const fs::path& tree, const recipe::Cell& cell) {
  if (const Value& named = cell.source_version_file; !named.is_null()) {
    const auto version = sys::is_file(tree / named.text())
                             ? pep::version_in_file(sys::read_text(tree / named.text()))
                             : std::nullopt;
    if (!version) named.refuse(fmt("the sources have no {} that holds a version", named.text()));
    return TreeVersion{.file = named.text(), .version = *version};
  }
  for (const fs::path& file :
       {cell.build.subdirectory / "pyproject.toml", cell.build.subdirectory / "version.txt"}) {
    if (!sys::is_file(tree / file)) continue;
    const std::string text = sys::read_text(tree / file);
    const auto version = file.extension() == ".toml"
                             ? pep::Version::parse(parse_toml(text, tree / file)["project"]["version"].text())
                             : pep::version_in_file(text);
    if (version) return TreeVersion{.file = file, .version = *version};
  }
  return std::nullopt;
}

void require_tag_to_agree(const fs::path& tree, const recipe::Cell& cell) {
  Strings tags = cell.is_nightly() ? Strings() : tags_of(cell);
  std::erase_if(tags, [](const std::string& tag) { return !pep::Version::in_tag(tag); });
  if (tags.empty()) return;
  auto own = version_in_tree(tree, cell);
  if (const Value& file = cell.project_version_file; !file.is_null())
    own = {.file = fs::path(file.text()).filename(),
           .version = pep::Version::parse(cell.version).value_or(pep::Version())};
  if (own && std::ranges::none_of(tags, [&](const std::string& tag) {
        return pep::Version::in_tag(tag) == own->version.without_local();
      }))
    fail<Rejected>("the git tag is {}, but {} says {}", join(tags, " and "), own->file, own->version.text());
}

}  // namespace wheelsmith::compile
