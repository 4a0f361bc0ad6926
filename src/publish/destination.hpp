#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "base/value.hpp"
#include "pep/variant_file.hpp"
#include "publish/attestation.hpp"
#include "sys/file.hpp"

namespace wheelsmith::publish {

/// A wheel that has passed the gate.
struct Upload {
  std::shared_ptr<const sys::File> file;
  pep::WheelName name;
  std::string sha256;
  std::string metadata;
  std::string manifest;                             ///< Empty if it has none.
  std::shared_ptr<const pep::VariantFile> variant;  ///< Null for a plain wheel.
  std::string channel;                              ///< Empty for the top of the index.
  std::vector<Attestation> attestations;
  Value gpu_code;  ///< As compare::gpu_code_json gives it; null if it is not known.

  std::string file_name() const { return file->path().filename(); }
};

/// A file that a destination has.
struct Listed {
  std::string file_name;
  std::string sha256;  ///< Empty if the listing does not say.
  bool is_yanked = false;
  std::string channel;
  std::string url;
  std::optional<std::int64_t> upload_time;
  // Only a static index tells these two, and the second only of wheels that it got with it.
  std::string requires_python;
  Value gpu_code;
};

enum class Delivery : std::uint8_t { Sent, AlreadyThere };

/// Where releases go. Every call throws Error if it cannot be reached, and Rejected if it refuses.
class Destination {
 public:
  virtual ~Destination() = default;

  /// For people; it holds no secret.
  virtual std::string name() const = 0;
  /// The file of configs/indexes with its rules; or empty.
  virtual std::string rules() const { return ""; }
  /// The size of the largest file that it takes, where its rules do not say.
  virtual std::uint64_t largest_file() { return UINT64_MAX; }
  /// What it has of a project, as far as can be told.
  virtual std::vector<Listed> list(const std::string& project) = 0;
  /// The manifest that a listed wheel went out with; empty if it keeps none.
  virtual std::string manifest_of(const Listed& /*file*/) { return ""; }
  /// Returns a copy of a listed file, which has no name in that folder. Throws Error unless it has the listed
  /// hash.
  virtual sys::File download(const Listed& file, const fs::path& folder) = 0;
  /// Whether it has this very file. Throws Rejected if it has other bytes under the name.
  virtual bool has(const Upload& upload) = 0;
  /// Says of each what became of it. A call that is cut short can be repeated.
  virtual std::vector<Delivery> deliver(const std::vector<Upload>& uploads) = 0;
  /// What the user should know before these are sent, such as what could not be checked.
  virtual Strings notes_on(const std::vector<Upload>& uploads) = 0;
  /// What users give to pip; or empty.
  virtual std::string index_url(const std::string& /*channel*/) const { return ""; }
  /// False for a server that keeps all files together.
  bool has_channels() const { return !index_url("").empty(); }
};

/// The value of --to, and what goes with it.
struct Address {
  std::string text;
  fs::path pypirc;  ///< Empty for ~/.pypirc.
  std::string check_url;
  std::string public_url;
  std::string files_to;
};

std::unique_ptr<Destination> open_destination(const Address& address, Progress& progress);

[[noreturn]] void refuse_other_bytes(const Upload& upload, const Destination& destination,
                                     std::string_view their_sha256);

}  // namespace wheelsmith::publish
