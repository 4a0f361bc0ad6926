#include "base/input_diagnostics.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith {
namespace {

constexpr size_t telling_start = 512;
constexpr std::string_view lfs_pointer_start = "version https://git-lfs";

}  // namespace

bool is_lfs_pointer(const ByteSource& file) {
  return file.size() > 100 && file.size() < 200 && file.starts_with(lfs_pointer_start);
}

std::string placeholder_in(const ByteSource& file) {
  const std::string start =
      lower(trim(without_bom(file.bytes(0, std::min<std::uint64_t>(file.size(), telling_start)))));
  if (start.starts_with(lfs_pointer_start)) return "a Git LFS pointer";
  const Strings marks = {"*<html*", "*<!doctype html*", "*<head*", "*<body*", "*<h1*", "*<error>*"};
  return start.starts_with('<') && matches_any(marks, start) ? "an HTML page or a server's error message"
                                                             : "";
}

void require_plain_text(std::string_view text, std::string_view file) {
  const std::string_view start = text.substr(0, telling_start);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || start.substr(0, 2).contains('\0'))
    fail("{}: the file is saved as UTF-16; it must be UTF-8", file);
  if (const std::string other = placeholder_in(MemorySource(std::string(start))); !other.empty())
    fail("{}: this is {}, not the file that was meant", file, other);
}

std::string user_text(std::string_view text, std::string_view file) {
  require_plain_text(text, file);
  return replace_all(replace_all(without_bom(text), "\r\n", "\n"), "\r", "\n");
}

std::string_view hidden_fault_in(std::string_view line) {
  if (!is_utf8(line)) return "the line is not UTF-8; save the file as that";
  if (line.contains('\r')) return "lines end with CR alone; save the file with LF or CRLF";
  if (line.contains("\u00A0") || line.contains("\u202F")) return "the line has a no-break space";
  if (line.contains("\u200B") || without_bom(line).contains("\uFEFF"))
    return "the line has an invisible character";
  for (const char* quote : {"\u2018", "\u2019", "\u201C", "\u201D"}) {
    if (line.contains(quote)) return "the line has curly quotes";
  }
  return "";
}

}  // namespace wheelsmith
