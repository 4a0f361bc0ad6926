#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "elf/other_formats.hpp"
#include "elf/summary.hpp"
#include "gpu/device_code.hpp"
#include "pep/headers.hpp"
#include "pep/record.hpp"
#include "pep/variant_file.hpp"
#include "pep/wheel_name.hpp"
#include "sys/file.hpp"
#include "wheel/includes.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::wheel {

struct CodeTraits;
class KnownMembers;
struct PythonSource;

/// Something that was read, or why it could not be.
template <class Content>
struct Reading {
  /// This is a pointer to save memory, since most of a wheel's many members have no such content.
  std::shared_ptr<const Content> content;
  Sparse<std::string> problem;

  explicit operator bool() const { return content != nullptr; }
  const Content& operator*() const {
    if (!content) throw std::logic_error("something that could not be read was used: " + *problem);
    return *content;
  }
  const Content* operator->() const { return &**this; }
};

/// Returns what `read` gives, or the message of the Error that it throws.
template <class Read>
auto attempt(const Read& read) -> Reading<decltype(read())> {
  try {
    return {.content = std::make_shared<decltype(read())>(read())};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

/// A file in a wheel: what the archive claims of it, and what reading it showed.
struct Member : ZipEntry {
  Sparse<std::string> damage;      ///< If not empty, the content could not be read and nothing below is set.
  std::string sha256;              ///< The digest as raw bytes.
  Sparse<std::string> other_hash;  ///< The hash in RECORD's form, if RECORD uses another algorithm.
  /// It has neither content nor a problem if the member is no ELF file.
  Reading<elf::Summary> elf;
  Sparse<std::vector<gpu::Container>> device_code;
  /// These containers serve no GPU by themselves. What the driver can link from them shows in `device_code`.
  Sparse<std::vector<gpu::Container>> auxiliary_code;
  Sparse<std::string> device_code_problem;
  /// Whether it may hold GPU code in a form that is not read, as a DLL or a loose fat binary does.
  bool is_unexamined_for_gpus = false;
  bool is_foreign_binary = false;  ///< Whether it is a binary for macOS or Windows.
  bool is_lfs_pointer = false;

  // These are read only with `Extras::for_audit`.
  Reading<elf::ForeignBinary> foreign;
  Sparse<std::vector<Include>> includes;
  Sparse<Strings> targets_named;
  std::shared_ptr<const CodeTraits> code;
  std::shared_ptr<const PythonSource> python;
  /// A script's interpreter, or what a CMake or pkg-config file exports.
  Sparse<Strings> absolute_paths;

  /// Returns "ALGORITHM=DIGEST" as RECORD should have it, with the algorithm that RECORD uses.
  std::string measured_hash() const;
  /// Returns the loadable and the auxiliary containers in the file's order, with only the images that take
  /// room in it.
  std::vector<gpu::Container> stored_device_code() const;
  bool is_host_binary() const { return elf && elf->is_host_binary(); }
};

/// All that the stages know of a wheel. These are observations: judging them is for validators.
struct Facts {
  std::string file_name;
  std::uint64_t size = 0;
  std::string sha256;  ///< Hexadecimal.
  Reading<pep::WheelName> name;
  Reading<ZipDirectory> archive;  ///< Its entries have moved to `members`.
  std::vector<Member> members;
  std::vector<std::uint32_t> by_name;  ///< Positions in `members`; see `sort_names`.

  Strings dist_info_folders;
  std::string dist_info;  ///< The .dist-info folder that installers use, or nothing if there is none.
  Reading<pep::Headers> metadata;
  Reading<pep::Headers> wheel_file;
  Reading<std::vector<pep::RecordRow>> record;
  std::string entry_points;
  Reading<pep::VariantFile> variant;  ///< Read only if the name has a label.

  /// For a source distribution, `dist_info` is its top folder and `metadata` its PKG-INFO.
  bool is_sdist() const { return pep::is_sdist_file(file_name); }
  std::uint64_t unpacked_size() const;
  /// The members that may hold GPU code which was not read. Another system's binary in a wheel for Linux
  /// never runs, and does not count.
  Strings unexamined_for_gpus() const;

  /// Returns null if there is no such member. Of two with one name it returns the last, as installers do.
  const Member* member(std::string_view path) const;
  /// Returns the names in sorted order.
  std::vector<std::string_view> names_starting_with(std::string_view prefix, size_t most = SIZE_MAX) const;
  bool has_folder(const std::string& path) const { return !names_starting_with(path + "/", 1).empty(); }
  /// The three functions above need a call of this one after any change to `members`.
  void sort_names();
  /// Returns "demo-1.0.dist-info/RECORD" for "RECORD".
  std::string dist_info_path(std::string_view file) const;
  /// Whether that file of .dist-info is there, but cannot be unpacked.
  bool is_damaged(std::string_view file) const;
};

/// The options of read_facts.
struct Extras {
  Progress* progress = nullptr;
  KnownMembers* known = nullptr;
  bool hash_whole_file = true;
  /// Adds the facts that cost time, and gives a split library the device code of its packs in this wheel.
  bool for_audit = false;
  Strings target_names_in;  ///< Globs of the libraries to search for names of AMD GPUs.
  /// Texts to search for in the binaries that open libraries and have no GPU code.
  Strings gpu_texts;
};

/// Reads every byte once, on `jobs` threads and in bounded memory. A damaged wheel gives facts that say so.
Facts read_facts(const sys::File& file, const std::string& file_name, unsigned jobs,
                 const Extras& extras = {});
Facts read_facts(const fs::path& path, unsigned jobs, const Extras& extras = {});
/// Reads only the name, the list of members and the files of .dist-info, which is fast.
Facts read_outline(const sys::File& file, const std::string& file_name);
/// Fills in Member::python, for an intact wheel that was read without `Extras::for_audit`.
void add_python_sources(const sys::File& file, unsigned jobs, Facts& facts);
/// Returns a file of .dist-info, such as "METADATA". Throws Error if it is missing, damaged or over its size
/// limit.
std::string read_dist_info_file(const sys::File& file, const Facts& facts, std::string_view name);

}  // namespace wheelsmith::wheel
