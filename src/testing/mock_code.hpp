#pragma once

#include "testing/clean_room.hpp"

namespace wheelsmith::testing {

/// The GPU code of a wheel's own that the mock GPU is to load.
struct MockCode {
  struct Object {
    fs::path file;  ///< As installed.
    std::uint64_t offset = 0;
    std::string name;  ///< For people.
  };

  std::vector<Object> objects;
  /// Those of its libraries that lead to the HIP runtime, for when no import does.
  Strings libraries;
  /// What is left out, and why.
  Strings omissions;
};

/// For a wheel that is installed in the room.
MockCode code_to_load(const CleanRoom& room, const gpu::Target& target);

}  // namespace wheelsmith::testing
