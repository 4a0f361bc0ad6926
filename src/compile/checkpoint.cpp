#include "compile/checkpoint.hpp"

#include <chrono>

#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

using Clock = fs::file_time_type::clock;

/// A killed run cannot note its end, so a living one always claims this much of the future.
constexpr std::chrono::seconds lease(2);
constexpr std::chrono::seconds last_moments = lease + std::chrono::seconds(3);

fs::path checkpoint_of(const fs::path& tree) { return tree.parent_path() / "checkpoint"; }
/// It is as old as the first start of the backend in this tree.
fs::path start_mark_of(const fs::path& tree) { return tree.parent_path() / "checkpoint.start"; }

}  // namespace

Checkpoint::Checkpoint(const fs::path& tree, const std::string& inputs) : file_(checkpoint_of(tree)) {
  if (!sys::is_file(start_mark_of(tree))) sys::write_file(start_mark_of(tree), "");
  sys::write_file(file_, inputs);
  keep_alive();
}

Checkpoint::~Checkpoint() {
  std::error_code is_discarded;
  fs::last_write_time(file_, Clock::now(), is_discarded);
}

void Checkpoint::keep_alive() {
  if (Clock::now() + lease * 3 / 4 < alive_until_) return;
  alive_until_ = Clock::now() + lease;
  std::error_code is_gone;
  fs::last_write_time(file_, alive_until_, is_gone);
}

std::string Checkpoint::inputs_of_stopped_build(const fs::path& tree) {
  if (!sys::is_file(checkpoint_of(tree)) || !sys::is_file(start_mark_of(tree)) || !sys::is_folder(tree))
    return "";
  const fs::file_time_type stop = fs::last_write_time(checkpoint_of(tree));
  // An archive may date its files in the future.
  const auto is_edited = [&](const fs::directory_entry& entry) {
    return !entry.is_symlink() && entry.last_write_time() > stop && entry.last_write_time() <= Clock::now();
  };
  if (is_edited(fs::directory_entry(tree)) ||
      std::ranges::any_of(fs::recursive_directory_iterator(tree), is_edited))
    return "";
  return sys::read_file(checkpoint_of(tree));
}

void Checkpoint::outdate_last_files(const fs::path& tree) {
  const fs::file_time_type start = fs::last_write_time(start_mark_of(tree));
  const fs::file_time_type stop = fs::last_write_time(checkpoint_of(tree));
  // Deleting them would also take a build tool's log. Ninja reads the time zero as a missing file.
  const auto long_ago = std::chrono::clock_cast<Clock>(std::chrono::sys_seconds(std::chrono::seconds(1)));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
    if (entry.is_symlink() || !entry.is_regular_file() || entry.last_write_time() <= start) continue;
    // An assembler creates its output first, and fills it when it ends.
    const bool is_unfilled_object = entry.path().extension() == ".o" && entry.file_size() == 0;
    if (is_unfilled_object || entry.last_write_time() > stop - last_moments)
      fs::last_write_time(entry.path(), long_ago);
  }
}

void Checkpoint::discard(const fs::path& tree) {
  for (const fs::path& file : {checkpoint_of(tree), start_mark_of(tree)}) fs::remove(file);
}

}  // namespace wheelsmith::compile
