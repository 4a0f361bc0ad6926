#pragma once

#include <map>

#include "publish/repository.hpp"
#include "publish/trusted_publishing.hpp"
#include "publish/upload_form.hpp"

namespace wheelsmith::publish {

/// PyPI, or a server that takes uploads as it does.
class UploadServer : public Destination {
 public:
  UploadServer(Repository repository, Progress& progress);

  std::string name() const override;
  std::string rules() const override { return repository_.has_rules_of_pypi ? "pypi" : ""; }
  std::vector<Listed> list(const std::string& project) override;
  bool has(const Upload& upload) override;
  std::vector<Delivery> deliver(const std::vector<Upload>& uploads) override;
  Strings notes_on(const std::vector<Upload>& uploads) override;

 private:
  sys::HttpResponse get(std::string& url, sys::File* into = nullptr) const;
  /// Throws Error if nothing is at that address. Empty if what is there may not be a simple index.
  std::optional<std::vector<Listed>> list_in(const std::string& index, const std::string& project) const;
  sys::HttpResponse post(const Upload& upload, const UploadForm& form);
  Delivery send(const Upload& upload);

  Repository repository_;
  Progress* progress_;
  std::optional<TrustedPublisher> trusted_;
  std::map<std::string, std::vector<Listed>> listings_;
  Strings notes_;
};

}  // namespace wheelsmith::publish
