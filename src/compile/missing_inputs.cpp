#include "compile/missing_inputs.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "compile/environment.hpp"
#include "compile/first_error.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

/// Returns the text from the end of `start` up to the next single quote.
std::string quoted_after(std::string_view text, std::string_view start) {
  return std::string(split_once(split_once(text, start).second, "'").first);
}

std::string advice_on_module(std::string_view error, Strings requirements, const policy::Config& config) {
  const std::string name = quoted_after(error, "ModuleNotFoundError: No module named '");
  const std::string module(split_once(name, ".").first);
  if (module.empty()) return "";
  const std::string package = config.toml("init.toml")["build_packages"][module].text();
  // A package that merely has the module's name may be anybody's.
  if (package.empty()) return fmt("If {} comes from a package, add that to build.requires.", module);
  if (contains(requirements, package)) return "";
  requirements.push_back(package);
  return fmt("The project does not declare {}. Set this in the recipe: build.requires = {}", package,
             toml_value(requirements));
}

/// Returns the GIT_TAG that the project's CMake files spell out after this address, if they do.
std::string git_tag_for(const std::string& address, const fs::path& tree) {
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(tree, fs::directory_options::skip_permission_denied, ignored)) {
    if (!matches_any({"CMakeLists.txt", "*.cmake"}, entry.path().filename().native()) || !sys::is_file(entry))
      continue;
    const std::string text = sys::read_file(entry);
    const std::string_view declaration = split_once(split_once(text, address).second, ")").first;
    const Strings rest = words(replace_all(split_once(declaration, "GIT_TAG").second, "\"", ""));
    if (!rest.empty() && !rest.front().contains('$')) return rest.front();
  }
  return "";
}

std::string git_reference_line(const std::string& reference) {
  constexpr size_t commit_length = 40;
  if (reference.empty()) return "tag = \"\"  # The project's GIT_TAG.";
  const std::string name = replace_all(reference, "origin/", "");
  std::string key = "tag";
  if (name != reference || contains(words("main master develop"), name)) key = "branch";
  if (name.size() == commit_length && is_hexadecimal(name)) key = "commit";
  return fmt("{} = {}", key, toml_value(name));
}

/// FetchContent's scripts lie in a folder such as "fmt-subbuild" or, since CMake 3.30, "fc-tmp/fmt".
std::string content_named_in(std::string_view output) {
  for (const std::string_view line : lines(output)) {
    if (!line.contains("CMake Error at ")) continue;
    const Strings steps = split(split_once(line, "CMake Error at ").second, '/');
    for (size_t i = 0; i + 1 < steps.size(); ++i) {
      if (steps[i].ends_with("-subbuild")) return steps[i].substr(0, steps[i].rfind('-'));
      if (steps[i] == "fc-tmp" || steps[i] == "fc-stamp") return steps[i + 1];
    }
  }
  return "";
}

std::string advice_on_content(std::string_view output, const fs::path& tree) {
  const std::string archive = quoted_after(output, "error: downloading '");
  const std::string text = join(words(split_once(output, "Failed to clone repository:").second), " ");
  const std::string repository = quoted_after(text, "'");
  const std::string name = content_named_in(output);
  if (name.empty() || (archive.empty() && repository.empty())) return "";
  const std::string origin =
      archive.empty()
          ? fmt("git = {}\n{}", toml_value(repository), git_reference_line(git_tag_for(repository, tree)))
          : fmt("url = {}  # Then run `wheelsmith checksums --fill`.", toml_value(archive));
  return fmt("CMake's FetchContent wants {}. Add this to the recipe:\n[[extra_source]]\n{}\ninto = {}", name,
             origin, toml_value(fmt("{}{}", fetch_content_folder, name)));
}

}  // namespace

std::string advice_on_missing_inputs(std::string_view output, Strings requirements, const fs::path& tree,
                                     const policy::Config& config) {
  std::string advice = advice_on_content(output, tree);
  if (advice.empty())
    advice = advice_on_module(first_error(output) + last_lines(output, 1), std::move(requirements), config);
  return advice.empty() ? "" : "\n" + advice;
}

}  // namespace wheelsmith::compile
