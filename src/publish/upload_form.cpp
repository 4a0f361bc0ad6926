#include "publish/upload_form.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "pep/headers.hpp"

namespace wheelsmith::publish {
namespace {

/// The server judges these, and not the METADATA inside.
std::vector<std::pair<std::string, std::string>> fields_of(const Upload& upload) {
  std::vector<std::pair<std::string, std::string>> fields = {
      {":action", "file_upload"},
      {"protocol_version", "1"},
      {"filetype", upload.name.is_sdist() ? "sdist" : "bdist_wheel"},
      {"pyversion", upload.name.is_sdist() ? "source" : join(upload.name.interpreters, ".")},
      {"sha256_digest", upload.sha256}};
  const pep::Headers metadata(upload.metadata);
  for (const pep::Headers::Entry& entry : metadata.entries()) {
    std::string name = replace_all(lower(entry.name), "-", "_");
    if (name == "classifier" || name == "project_url") name += 's';
    if (name == "description" && !metadata.body().empty()) continue;
    if (std::ranges::all_of(name, is_word_character))
      fields.emplace_back(name, replace_all(entry.value, "\n        ", "\n"));
  }
  if (!metadata.body().empty()) fields.emplace_back("description", metadata.body());
  return fields;
}

}  // namespace

UploadForm::UploadForm(const Upload& upload) : body(*upload.file) {
  // No file holds its own hash.
  const std::string boundary = "ws" + upload.sha256;
  content_type = "multipart/form-data; boundary=" + boundary;
  const std::string start = fmt("--{}\r\nContent-Disposition: form-data; name=", boundary);
  std::string head;
  for (const auto& [name, value] : fields_of(upload))
    head += fmt("{}\"{}\"\r\n\r\n{}\r\n", start, name, value);
  body.write(0, fmt("{}{}\"content\"; filename=\"{}\"\r\nContent-Type: application/octet-stream\r\n\r\n",
                    head, start, upload.file_name()));
  body.copy(body.size(), 0, upload.file->size());
  body.write(body.size(), fmt("\r\n--{}--\r\n", boundary));
}

}  // namespace wheelsmith::publish
