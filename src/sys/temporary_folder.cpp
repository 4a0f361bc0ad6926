#include "sys/temporary_folder.hpp"

#include <cstdlib>

#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::sys {

TemporaryFolder::TemporaryFolder() {
  constexpr size_t longest_parent = 70;
  std::string parent = variable("TMPDIR");
  if (!parent.starts_with('/') || parent.size() > longest_parent || percent_encoded(parent, "/") != parent ||
      !is_folder(parent))
    parent = "/tmp";
  std::string name = parent + "/wheelsmith-XXXXXX";
  if (!mkdtemp(name.data())) fail_with_errno("write in", parent);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wheelsmith::sys
