#pragma once

#include <optional>
#include <string>

#include "sys/file.hpp"

// Every failure here throws Error, and every wait ends with Interrupted after Ctrl-C.
namespace wheelsmith::sys {

/// One end of a stream through a socket file.
class Socket {
 public:
  static Socket connect(const fs::path& file);

  void send(std::string_view bytes);
  std::string receive(std::uint64_t count);
  /// Ends the stream, also for a thread that waits on it.
  void shut_down() const;

 private:
  friend class Listener;
  Socket(Descriptor descriptor, std::string peer);
  void wait_for(short event) const;

  Descriptor descriptor_;
  std::string peer_;
};

/// Takes connections at a socket file.
class Listener {
 public:
  explicit Listener(const fs::path& file);
  /// Waits for the next one. Returns nothing after `shut_down`.
  std::optional<Socket> accept() const;
  void shut_down() const;

 private:
  Descriptor descriptor_;
};

}  // namespace wheelsmith::sys
