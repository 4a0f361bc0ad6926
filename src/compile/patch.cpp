#include "compile/patch.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/scanner.hpp"
#include "sys/process.hpp"

namespace wheelsmith::compile {
namespace {

/// Picks the complaints out of patch's output, each with the file that it is about.
std::string complaints(std::string_view output) {
  std::string text;
  std::string_view file;
  for (const std::string_view line : lines(output)) {
    Scanner in(line);
    if (in.accept("patching file ")) {
      file = in.rest();
    } else if (line.starts_with("Hunk") && line.contains("FAILED")) {
      text += fmt("\n  {}: {}", file, line);
    } else if (in.accept("|+++ ")) {
      text += fmt("\n  {}: there is no such file; is `strip` right?", in.take_until("\t"));
    } else if (line.contains("already exists") || line.contains("****")) {
      text += fmt("\n  {}", line);
    }
  }
  return text.empty() ? fmt("\n{}", trim(output)) : text;
}

std::string first_hidden_fault(std::string_view patch) {
  size_t number = 0;
  for (const std::string_view line : lines(patch)) {
    ++number;
    if (const std::string_view fault = hidden_fault_in(line); !fault.empty())
      return fmt("\n  perhaps because of line {}: {}", number, fault);
  }
  return "";
}

}  // namespace

void apply_patch(const fs::path& program, const recipe::Patch& patch, const fs::path& tree, sys::File& log) {
  // A BOM would hide a first line that names the file.
  const fs::path copy = tree.parent_path() / "patches" / patch.file.filename();
  const std::string text = sys::read_file(patch.file);
  require_plain_text(text, patch.file.native());
  if (trim(without_bom(text)).empty()) fail<Rejected>("the patch {} is empty", patch.file);
  // Editors drop the last line end.
  sys::write_file(copy, fmt("{}{}", without_bom(text), text.ends_with('\n') ? "" : "\n"));
  Strings line_ends;
  const auto attempt = [&](const Strings& options, sys::File* to) {
    // No fuzz: a hunk whose context has changed needs a look from a person.
    sys::Command command = {.argv = {program, "--force", "--fuzz=0", "--no-backup-if-mismatch",
                                     fmt("--strip={}", patch.strip), "--input", copy},
                            .environment = {{"LC_ALL", "C"}, {"PATH", sys::variable("PATH")}},
                            .folder = tree,
                            .log = to};
    append(command.argv, options);
    append(command.argv, line_ends);
    return sys::run(command);
  };
  // patch takes the CRs off a patch that has them throughout, even where the sources have them too.
  if (text.contains("\r\n") && !attempt({"--dry-run"}, nullptr).ok() &&
      (attempt({"--dry-run", "--binary"}, nullptr).ok() ||
       attempt({"--dry-run", "--binary", "--reverse"}, nullptr).ok()))
    line_ends = {"--binary"};
  const sys::Outcome trial = attempt({"--dry-run"}, nullptr);
  // A patch that only adds lines may well apply twice, but then not at the place that it names.
  const bool doubtful = !trial.ok() || trial.output.contains("offset");
  if (doubtful && attempt({"--dry-run", "--reverse"}, nullptr).ok()) {
    fail<Rejected>("the patch {} is already applied; remove it from the recipe, or limit it with `when`",
                   patch.file);
  }
  // Whatever the trial said: it cannot follow a patch that changes one file twice.
  const sys::Outcome outcome = attempt({}, &log);
  if (!outcome.ok())
    fail<Rejected>("the patch {} does not apply:{}{}", patch.file, complaints(outcome.output),
                   first_hidden_fault(text));
}

}  // namespace wheelsmith::compile
