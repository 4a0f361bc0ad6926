#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "report/test_report.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {

/// The files that `build` and `test` write their test results to, on request.
class TestReports {
 public:
  void declare(CLI::App& parser) {
    add_text(parser, "--junit", "FILE", junit_, "Also write the test results as JUnit XML");
    add_text(parser, "--json", "FILE", json_, "Also write them as JSON");
    add_text(parser, "--markdown", "FILE", markdown_, "Also write them as Markdown, for a pull request");
  }

  Paths files() const {
    Paths all = {junit_, json_, markdown_};
    std::erase(all, "");
    return all;
  }

  /// Throws Error now for a file that could not be written hours later.
  void require_writable() const {
    for (const fs::path& file : files()) {
      if (sys::is_folder(file)) fail("cannot write {}: it is a folder", file);
      sys::File::scratch(sys::follow_links(file).parent_path());
    }
  }

  void write(const report::TestResults& results, const store::Cache& cache) const {
    if (!junit_.empty()) write_report(junit_, report::test_junit(results));
    if (!json_.empty()) write_report(json_, to_json(report::test_json(results)));
    if (!markdown_.empty()) write_report(markdown_, report::test_markdown(results));
    for (const fs::path& file : files()) cache.note_report(file);
  }

 private:
  /// Through a link, and not in its place.
  static void write_report(const fs::path& file, std::string_view text) {
    sys::write_file(sys::follow_links(file), text);
  }

  std::string junit_;
  std::string json_;
  std::string markdown_;
};

}  // namespace wheelsmith::cli
