#pragma once

#include <map>

#include "publish/repository.hpp"
#include "publish/simple_index.hpp"
#include "publish/trusted_publishing.hpp"
#include "publish/upload_form.hpp"

// After an upload, the server's simple index has half a minute to list each file. A silent server gets 30
// seconds, or five minutes for an upload, and one more try. Credentials never follow a redirect. From the
// seventh day of a release on PyPI, a note says when it will stop taking new files.
namespace wheelsmith::publish {

/// PyPI, or a server that takes uploads as it does.
class UploadServer : public Destination {
 public:
  UploadServer(Repository repository, Progress& progress);

  std::string name() const override;
  std::string rules() const override { return repository_.has_rules_of_pypi ? "pypi" : ""; }
  std::vector<Listed> list(const std::string& project) override;
  sys::File download(const Listed& file, const fs::path& folder) override {
    return reader_.download(file, folder);
  }
  bool has(const Upload& upload) override;
  std::vector<Delivery> deliver(const std::vector<Upload>& uploads) override;
  Strings notes_on(const std::vector<Upload>& uploads) override;

 private:
  sys::HttpResponse post(const Upload& upload, const UploadForm& form);
  Delivery send(const Upload& upload);
  void await_listing(const std::vector<Upload>& uploads);

  Repository repository_;
  Progress* progress_;
  SimpleIndexReader reader_;
  bool has_index_ = false;
  std::optional<TrustedPublisher> trusted_;
  std::map<std::string, std::vector<Listed>> listings_;
  Strings notes_;
};

}  // namespace wheelsmith::publish
