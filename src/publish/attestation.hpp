#pragma once

// PEP 740. An attestation is a signed statement about one file, and an index serves all of a file's
// attestations as its provenance. Signing and verifying are left to pypi-attestations.

#include "base/value.hpp"
#include "pep/wheel_name.hpp"
#include "sys/path.hpp"

// PyPI takes attestations only with a file's first upload, and only one of each type that it knows.
namespace wheelsmith::publish {

struct Attestation {
  std::string file;  ///< Where it was read.
  Value json;
  std::string subject_name;
  std::string subject_sha256;
  std::string predicate_type;
  Value publisher;  ///< Who signed it, according to its certificate.

  /// Throws an Error that names the file if it is not an attestation.
  static Attestation read(const Value& json, const std::string& file);
  /// Whether its signer is a kind of Trusted Publisher that verifiers know.
  bool has_known_publisher() const { return publisher["issuer"].is_null(); }
  /// Why it is not about that file; empty if it is.
  std::string mismatch(const pep::WheelName& name, const std::string& sha256) const;
};

/// Those in the files WHEEL.TYPE.attestation. Throws as Attestation::read does.
std::vector<Attestation> attestations_beside(const fs::path& wheel);

/// Adds them to a provenance object, each in place of its publisher's earlier one of that type. Null gives a
/// new object.
Value with_attestations(const Value& provenance, const std::vector<Attestation>& attestations);
Value::List attestations_in(const Value& provenance);

}  // namespace wheelsmith::publish
