#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::sys {

/// Call it first. OpenSSL would read settings, and load modules, from the folder that it was built in, which
/// anybody may have made anew. $OPENSSL_CONF still holds.
void ignore_build_machines_openssl_settings();

class Hasher {
 public:
  /// Takes Python's names, such as "sha512" or "sha3_256". Throws Error for one that it does not know.
  /// `digest_size`, in bytes, is for BLAKE2; 0 gives the algorithm's usual one.
  explicit Hasher(std::string_view algorithm = "sha256", size_t digest_size = 0);
  static bool knows(std::string_view algorithm);

  void add(std::string_view bytes);
  /// The raw digest. The hasher is spent afterwards.
  std::string finish();

 private:
  std::shared_ptr<void> context_;
};

/// SHA-256, in hexadecimal.
std::string sha256_of(const ByteSource& source);
std::string sha256_of_file(const fs::path& path);

/// A short name for a combination of inputs, for use in cache keys.
std::string fingerprint(const Strings& parts);

std::string base64(std::string_view bytes);
/// Empty if the text is not base64.
std::string base64_decoded(std::string_view text);
/// URL-safe and unpadded, as in RECORD.
std::string base64_url(std::string_view bytes);

}  // namespace wheelsmith::sys
