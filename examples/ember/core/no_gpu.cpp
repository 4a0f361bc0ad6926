#include <stdexcept>

#include "backend.hpp"

namespace ember {

const char* gpu_runtime() { return "none"; }
int gpu_count() { return 0; }
const Backend& gpu_backend() { throw std::runtime_error("no GPU: this build of ember is for the CPU alone"); }

}  // namespace ember
