#include <cblas.h>

#include <algorithm>
#include <numeric>

#include "backend.hpp"

namespace ember {
namespace {

class Cpu : public Backend {
  std::shared_ptr<float> allocate(std::size_t count) const override {
    const auto values = std::make_shared<std::vector<float>>(count);
    return {values, values->data()};
  }

  void upload(float* device, const float* host, std::size_t count) const override {
    std::copy_n(host, count, device);
  }
  void download(float* host, const float* device, std::size_t count) const override {
    std::copy_n(device, count, host);
  }

  void elementwise(Operation operation, const float* left, const float* right, float* out,
                   std::size_t count) const override {
    for (std::size_t i = 0; i < count; ++i) out[i] = combine(operation, left[i], right[i]);
  }

  double sum(const float* values, std::size_t count) const override {
    return std::accumulate(values, values + count, 0.0);
  }

  void matmul(const float* left, const float* right, float* out, Product size) const override {
    const auto inner = static_cast<int>(size.inner);
    const auto columns = static_cast<int>(size.columns);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, static_cast<int>(size.rows), columns, inner, 1,
                left, inner, right, columns, 0, out, columns);
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const Cpu cpu;
  return cpu;
}

}  // namespace ember
