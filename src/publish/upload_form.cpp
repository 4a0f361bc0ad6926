#include "publish/upload_form.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/headers.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::publish {
namespace {

using FormFields = std::vector<std::pair<std::string, std::string>>;

/// The form's name for a field of the metadata; empty for one that the form does not have.
std::string form_name_of(std::string_view field) {
  static const Strings known = words(
      "metadata-version name version platform summary description keywords home-page author author-email "
      "license supported-platform download-url classifier requires provides obsoletes maintainer "
      "maintainer-email requires-dist provides-dist obsoletes-dist requires-python requires-external "
      "project-url description-content-type provides-extra dynamic license-expression license-file");
  const std::string name = lower(field);
  if (!contains(known, name)) return "";
  return replace_all(name, "-", "_") + (name == "classifier" || name == "project-url" ? "s" : "");
}

/// As Python's mail parser gives it: folded lines and trailing spaces stay.
std::string value_as_written(const pep::Headers::Entry& entry) {
  std::string value(split_once(entry.written, ":").second);
  value.erase(0, value.find_first_not_of(" \t\r\n"));
  value.erase(value.find_last_not_of("\r\n") + 1);
  return value;
}

std::string form_value_of(const std::string& name, const std::string& value) {
  if (name == "keywords")
    return join(mapped(split(value, ','), [](const std::string& word) { return std::string(trim(word)); }),
                ", ");
  if (name == "project_urls")
    return fmt("{}, {}", trim(split_once(value, ",").first), trim(split_once(value, ",").second));
  if (name != "name") return value;
  std::string safe;
  for (const char c : trim(value)) {
    if (is_alphanumeric(c) || c == '.') {
      safe += c;
    } else if (!safe.ends_with('-')) {
      safe += '-';
    }
  }
  return safe;
}

FormFields metadata_fields(const pep::Headers& metadata) {
  // setuptools wrote License-File before the standard had it, and PyPI refuses it in those versions.
  const bool has_license_files =
      dotted_numbers(metadata.first("Metadata-Version").value_or("")) >= dotted_numbers("2.4");
  FormFields fields;
  for (const pep::Headers::Entry& entry : metadata.entries()) {
    const std::string name = form_name_of(entry.name);
    if (name.empty() || (name == "license_file" && !has_license_files)) continue;
    if (name != "description" || metadata.body().empty())
      fields.emplace_back(name, form_value_of(name, value_as_written(entry)));
  }
  if (!metadata.body().empty()) fields.emplace_back("description", metadata.body());
  return fields;
}

/// The server judges these, and not the METADATA inside. They are the ones that twine sends.
FormFields fields_of(const Upload& upload) {
  sys::Hasher blake2("blake2b", 32);
  upload.file->stream([&](std::string_view block) { blake2.add(block); });
  FormFields fields = {{":action", "file_upload"},
                       {"protocol_version", "1"},
                       {"filetype", upload.name.is_sdist() ? "sdist" : "bdist_wheel"},
                       {"pyversion", upload.name.is_sdist() ? "source" : join(upload.name.interpreters, ".")},
                       {"sha256_digest", upload.sha256},
                       {"blake2_256_digest", hex(blake2.finish())}};
  append(fields, metadata_fields(pep::Headers(upload.metadata)));
  if (!upload.attestations.empty())
    fields.emplace_back("attestations", to_json(mapped(upload.attestations, &Attestation::json)));
  return fields;
}

}  // namespace

UploadForm::UploadForm(const Upload& upload) {
  // No file holds its own hash.
  const std::string boundary = "ws" + upload.sha256;
  content_type = "multipart/form-data; boundary=" + boundary;
  const std::string start = fmt("--{}\r\nContent-Disposition: form-data; name=", boundary);
  std::string head;
  for (const auto& [name, value] : fields_of(upload))
    head += fmt("{}\"{}\"\r\n\r\n{}\r\n", start, name, value);
  body.write(0, fmt("{}{}\"content\"; filename=\"{}\"\r\nContent-Type: application/octet-stream\r\n\r\n",
                    head, start, upload.file_name()));
  body.copy(body.size(), Slice(*upload.file, 0, upload.file->size()));
  body.write(body.size(), fmt("\r\n--{}--\r\n", boundary));
}

}  // namespace wheelsmith::publish
