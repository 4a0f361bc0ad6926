#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

#include "base/cause.hpp"
#include "base/format.hpp"

namespace wheelsmith {

/// The command cannot do its job: exit code 2. The message is for the user, and names the file and the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, Cause cause = Cause::None)
      : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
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

template <class Kind = Error, class... Args>
[[noreturn]] void fail_because(Cause cause, std::format_string<const Args&...> pattern, const Args&... args) {
  throw Kind(fmt(pattern, args...), cause);
}

/// The cause that an Error carries, or that the error code of a std::system_error means.
inline Cause cause_of(const std::exception& error) {
  if (const auto* own = dynamic_cast<const Error*>(&error)) return own->cause();
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return system ? cause_of_errno(system->code().value()) : Cause::None;
}

/// Does the work, and names the file if memory runs out.
template <class Work>
auto naming_on_exhaustion(const std::string& file, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail_because(Cause::OutOfMemory, "{}: memory ran out on it; allow more, or lower --jobs", file);
  }
}

}  // namespace wheelsmith
