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
  void declare(Options& options) {
    options.text("--junit", "FILE", junit_, "Also write the test results as JUnit XML");
    options.text("--json", "FILE", json_, "Also write them as JSON");
    options.text("--markdown", "FILE", markdown_, "Also write them as Markdown, for a pull request");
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
      sys::File::scratch(file.parent_path());
    }
  }

  void write(const report::TestResults& results) const {
    if (!junit_.empty()) sys::write_file(junit_, report::test_junit(results));
    if (!json_.empty()) sys::write_file(json_, to_json(report::test_json(results)));
    if (!markdown_.empty()) sys::write_file(markdown_, report::test_markdown(results));
  }

 private:
  std::string junit_;
  std::string json_;
  std::string markdown_;
};

}  // namespace wheelsmith::cli
