// On request, the process uses the system's libstdc++ before any code of the wheel is loaded. That is the
// state of a process which has imported another package's C++ module.

#include <dlfcn.h>

#include <cstdlib>

namespace mock_amdgpu {
namespace {

__attribute__((constructor)) void use_system_libstdcxx() {
  if (!getenv("WHEELSMITH_MOCK_USES_LIBSTDCXX")) return;
  void* library = dlopen("libstdc++.so.6", RTLD_NOW | RTLD_LOCAL);
  void* classic_locale = library ? dlsym(library, "_ZNSt6locale7classicEv") : nullptr;
  if (classic_locale) reinterpret_cast<const void* (*)()>(classic_locale)();
}

}  // namespace
}  // namespace mock_amdgpu
