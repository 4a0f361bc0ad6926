// libFuzzer's entry point. $FUZZ_TARGET names one of targets.cpp.

#include <cstdint>

#include "base/error.hpp"
#include "sys/host.hpp"
#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const auto target = wheelsmith::fuzz::targets().at(wheelsmith::sys::variable("FUZZ_TARGET"));
  try {
    target({data, data + size});
  } catch (const wheelsmith::Error&) {
    return 0;
  }
  return 0;
}
