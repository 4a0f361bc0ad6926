#include "publish/repository.hpp"

#include "base/error.hpp"
#include "base/ini.hpp"
#include "base/input_diagnostics.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

std::string setting(const char* variable, const Value& section, std::string_view key) {
  // A secret that was pasted into a CI's settings often ends with a newline.
  const std::string value(trim(sys::variable(variable)));
  return value.empty() ? section[key].text() : value;
}

fs::path existing(const std::string& file) {
  if (!file.empty() && !sys::is_file(file)) fail("the certificate file {} does not exist", file);
  return file;
}

Value section_for(const std::string& text, bool is_url, const Value& sections) {
  Value section = sections[text];
  for (const auto& [name, fields] : sections.fields()) {
    if (is_url && sys::with_final_slash(fields["repository"].text()) == sys::with_final_slash(text))
      section = fields;
  }
  return section;
}

void require_bare_address(const std::string& url, const std::string& setting) {
  if (const std::string_view fault = hidden_fault_in(url); !fault.empty()) fail("{}: {}", setting, fault);
  if (url.find_first_of(" \t\"'") != std::string::npos)
    fail("{} must be an address alone, without quotes or a comment", setting);
}

}  // namespace

std::optional<Repository> find_repository(const Address& address) {
  const std::string& text = address.text;
  const bool is_url = lower(text).starts_with("http://") || lower(text).starts_with("https://");
  if (!is_url && !text.contains("://") && split_once(text, "/").first.contains(':') && !fs::exists(text))
    fail("--to looks like an address without its https://; for a folder, start it with ./");
  if (!is_url && (text.contains('/') || text.starts_with('.'))) return std::nullopt;
  const fs::path file = address.pypirc.empty() ? fs::path(sys::variable("HOME")) / ".pypirc" : address.pypirc;
  const Value sections =
      sys::is_file(file) || !address.pypirc.empty() ? parse_ini(sys::read_file(file), file) : Value();
  const bool is_pypi = text == "pypi" || text == "testpypi";
  if (!is_url && !is_pypi && sections[text].is_null()) {
    if (sys::is_folder(text)) return std::nullopt;
    fail("{} has no section [{}], and there is no such folder; for a new one, write ./{}", file, text, text);
  }

  const Value section = section_for(text, is_url, sections);
  const std::string url = is_url ? text : section["repository"].text(sys::variable("TWINE_REPOSITORY_URL"));
  if (url.empty())
    fail(
        "wheelsmith has no address for '{}'; give it as `repository = URL` under [{}] in {}, or in "
        "TWINE_REPOSITORY_URL",
        text, text, file);
  if (!is_url) require_bare_address(url, fmt("{}: the repository of [{}]", file, text));
  if (sys::Url::parse(url).has_user)
    fail(
        "{}: credentials do not belong in an address, where logs and process lists show them; use .pypirc or "
        "TWINE_USERNAME and TWINE_PASSWORD",
        sys::url_for_display(url));

  Repository repository = {
      .request = {.url = url,
                  .user = setting("TWINE_USERNAME", section, "username"),
                  .password = setting("TWINE_PASSWORD", section, "password"),
                  .authorities = existing(setting("TWINE_CERT", section, "ca_cert")),
                  .client_certificate = existing(section["client_cert"].text())},
      .check_url = address.check_url.empty() ? "" : sys::with_final_slash(address.check_url),
      .has_rules_of_pypi = is_pypi || sys::with_final_slash(url).ends_with("/legacy/")};
  if (repository.request.user.empty()) repository.request.user = "__token__";
  return repository;
}

}  // namespace wheelsmith::publish
