#include "publish/attestation.hpp"

#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/certificate.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::publish {
namespace {

/// The Trusted Publisher, from the claims that Sigstore's authority copies into a certificate.
Value publisher_in(sys::Certificate certificate) {
  const auto claim = [&](int number) { return certificate.texts[fmt("1.3.6.1.4.1.57264.1.{}", number)]; };
  const std::string issuer = claim(8);
  const std::string repository_url = claim(12);
  const std::string build_config_url = claim(18);
  const std::string_view repository = split_once(split_once(repository_url, "://").second, "/").second;
  const std::string_view workflow =
      split_once(split_once(build_config_url, repository_url).second, "@").first;
  if (issuer == "https://token.actions.githubusercontent.com")
    return Value::table({{"kind", "GitHub"}, {"repository", repository}, {"workflow", base_name(workflow)}});
  if (issuer == "https://gitlab.com")
    return Value::table({{"kind", "GitLab"},
                         {"repository", repository},
                         {"workflow_filepath", split_once(workflow, "//").second}});
  if (issuer == "https://accounts.google.com")
    return Value::table({{"kind", "Google"}, {"email", certificate.email}});
  if (issuer == "https://oidc.circleci.com") {
    const std::string signer = claim(9);
    return Value::table({{"kind", "CircleCI"},
                         {"project_id", split_once(split_once(signer, "/projects/").second, "/").first},
                         {"pipeline_definition_id", base_name(signer)},
                         {"vcs_origin", Value::or_null(repository_url)},
                         {"vcs_ref", Value::or_null(claim(14))}});
  }
  return Value::table({{"kind", "OIDC"}, {"issuer", issuer}});
}

/// Signers may normalise the name, and sort its tags.
bool is_same_file(const pep::WheelName& one, const pep::WheelName& other) {
  const auto parts_of_name = [](const pep::WheelName& name) {
    const Strings tags = name.tags();
    return std::tuple(name.project(), name.version, name.build, std::set(tags.begin(), tags.end()),
                      name.label);
  };
  return parts_of_name(one) == parts_of_name(other);
}

}  // namespace

Attestation Attestation::read(const Value& json, const std::string& file) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) fail("{}: this is not a PEP 740 attestation: {}", file, fault);
  };
  require(json.kind() == Value::Kind::Table && json["version"].integer() == 1, "its version is not 1");
  require(!json["envelope"]["signature"].text().empty(), "it has no signature");
  const auto certificate =
      sys::Certificate::parse(sys::base64_decoded(json["verification_material"]["certificate"].text()));
  if (!certificate) fail("{}: the attestation's certificate cannot be read", file);
  const std::string statement = sys::base64_decoded(json["envelope"]["statement"].text());
  require(!statement.empty(), "its statement is not base64");
  require(!json["verification_material"]["transparency_entries"].items().empty(),
          "it has no entry of a transparency log");
  const Value said = parse_json(statement, file + ": the statement");
  const Value& subjects = said["subject"];
  require(subjects.items().size() == 1, "its statement must be about exactly one file");
  const Value& subject = subjects.items().front();
  return {.file = file,
          .json = json,
          .subject_name = subject["name"].text(),
          .subject_sha256 = lower(subject["digest"]["sha256"].text()),
          .predicate_type = said["predicateType"].text(),
          .publisher = publisher_in(*certificate)};
}

std::string Attestation::mismatch(const pep::WheelName& name, const std::string& sha256) const {
  if (const auto subject = pep::WheelName::try_parse_distribution(subject_name);
      !subject || !is_same_file(*subject, name))
    return fmt("{} is about another file, {}; sign after the last `retag`", file, subject_name);
  if (subject_sha256 != sha256)
    return fmt("{} is about other bytes (sha256 {}); delete it and sign the file again", file,
               subject_sha256);
  return "";
}

std::vector<Attestation> attestations_beside(const fs::path& wheel) {
  Paths files = sys::list_folder(wheel.has_parent_path() ? wheel.parent_path() : ".", "*.attestation");
  std::erase_if(files, [&](const fs::path& file) {
    return !file.filename().native().starts_with(wheel.filename().native() + ".");
  });
  return mapped(files, [](const fs::path& file) {
    return Attestation::read(parse_json(sys::read_text(file), file), file);
  });
}

Value with_attestations(const Value& provenance, const std::vector<Attestation>& attestations) {
  Value::List bundles = provenance["attestation_bundles"].items();
  const auto publisher_of = [](const Value& bundle) { return to_json(bundle["publisher"]); };
  for (const Attestation& attestation : attestations) {
    Value* bundle = find_by(bundles, publisher_of, to_json(attestation.publisher));
    if (!bundle) bundle = &bundles.emplace_back(Value::table({{"publisher", attestation.publisher}}));
    Value::List signed_by_it = (*bundle)["attestations"].items();
    const auto type_of = [&](const Value& json) {
      return Attestation::read(json, "the provenance of " + attestation.subject_name).predicate_type;
    };
    Value* earlier = find_by(signed_by_it, type_of, attestation.predicate_type);
    (earlier ? *earlier : signed_by_it.emplace_back()) = attestation.json;
    bundle->set("attestations", signed_by_it);
  }
  return Value::table({{"version", 1}, {"attestation_bundles", bundles}});
}

Value::List attestations_in(const Value& provenance) {
  Value::List all;
  for (const Value& bundle : provenance["attestation_bundles"].items())
    append(all, bundle["attestations"].items());
  return all;
}

}  // namespace wheelsmith::publish
