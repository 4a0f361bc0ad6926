// The GPU backend. The two runtimes differ only in the prefix of their names.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_RUNTIME "hip"
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define GPU_RUNTIME "cuda"
#endif

#include <numeric>
#include <stdexcept>
#include <string>

#include "kernels.cuh"

namespace ember {
// nvcc would name an unnamed one after this file's path, and builds in two folders would differ.
inline namespace gpu_detail {

using kernels::block_size;
using kernels::tile_size;

void check(GPU(Error_t) status, const char* context = "the GPU failed") {
  if (status != GPU(Success))
    throw std::runtime_error(std::string(context) + ": " + GPU(GetErrorName)(status));
}

template <class Number>
std::shared_ptr<Number> device_memory(std::size_t count) {
  void* memory = nullptr;
  check(GPU(Malloc)(&memory, count * sizeof(Number)));
  return {static_cast<Number*>(memory), [](Number* unused) { static_cast<void>(GPU(Free)(unused)); }};
}

unsigned groups_of(std::size_t count, unsigned size) {
  return static_cast<unsigned>((count + size - 1) / size);
}

unsigned blocks_for(std::size_t count) {
  constexpr unsigned most_blocks = 1024;
  return count / block_size < most_blocks ? groups_of(count, block_size) : most_blocks;
}

class Gpu : public Backend {
  std::shared_ptr<float> allocate(std::size_t count) const override { return device_memory<float>(count); }

  void upload(float* device, const float* host, std::size_t count) const override {
    check(GPU(Memcpy)(device, host, count * sizeof(float), GPU(MemcpyHostToDevice)));
  }

  void download(float* host, const float* device, std::size_t count) const override {
    check(GPU(Memcpy)(host, device, count * sizeof(float), GPU(MemcpyDeviceToHost)));
  }

  void elementwise(Operation operation, const float* left, const float* right, float* out,
                   std::size_t count) const override {
    kernels::elementwise<<<blocks_for(count), block_size>>>(operation, left, right, out, count);
    check(GPU(GetLastError)());
  }

  double sum(const float* values, std::size_t count) const override {
    std::vector<double> sums(blocks_for(count));
    const auto on_device = device_memory<double>(sums.size());
    kernels::block_sums<<<blocks_for(count), block_size>>>(values, count, on_device.get());
    check(GPU(GetLastError)());
    check(GPU(Memcpy)(sums.data(), on_device.get(), sums.size() * sizeof(double), GPU(MemcpyDeviceToHost)));
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  void matmul(const float* left, const float* right, float* out, Product size) const override {
    const dim3 grid(groups_of(size.columns, tile_size), groups_of(size.rows, tile_size));
    kernels::tiled_matmul<<<grid, dim3(tile_size, tile_size)>>>(left, right, out, size);
    check(GPU(GetLastError)());
  }
};

}  // namespace gpu_detail

const char* gpu_runtime() { return GPU_RUNTIME; }

int gpu_count() {
  int count = 0;
  return GPU(GetDeviceCount)(&count) == GPU(Success) ? count : 0;
}

const Backend& gpu_backend() {
  static const Gpu gpu;
  int count = 0;
  check(GPU(GetDeviceCount)(&count), "no GPU");
  return gpu;
}

}  // namespace ember
