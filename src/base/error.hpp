#pragma once

#include <stdexcept>
#include <string>

#include "base/format.hpp"

namespace wheelsmith {

/// The command cannot do its job: exit code 2. The message is for the user, and names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The tool works, but what it was given does not pass: exit code 1.
class Rejected : public Error {
 public:
  using Error::Error;
};

/// Ctrl-C. Not an Error, so that code which records errors and goes on does not swallow it.
class Interrupted : public std::exception {};

template <class Kind = Error, class... Args>
[[noreturn]] void fail(std::format_string<const Args&...> pattern, const Args&... args) {
  throw Kind(fmt(pattern, args...));
}

/// Does the work, and names the file if memory runs out.
template <class Work>
auto naming_on_exhaustion(const std::string& file, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail("{}: memory ran out on it; allow more, or lower --jobs", file);
  }
}

}  // namespace wheelsmith
