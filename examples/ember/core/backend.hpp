#pragma once

#include "ember/array.hpp"

#if defined(__CUDACC__) || defined(__HIP__)
#define EMBER_ON_BOTH __attribute__((host)) __attribute__((device))
#else
#define EMBER_ON_BOTH
#endif

namespace ember {

EMBER_ON_BOTH inline float combine(Operation operation, float left, float right) {
  switch (operation) {
    case Operation::Add: return left + right;
    case Operation::Subtract: return left - right;
    case Operation::Multiply: return left * right;
    default: return left / right;
  }
}

/// A (rows x inner) matrix times an (inner x columns) one.
struct Product {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// What a device can do. Counts are in floats, and never 0.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::shared_ptr<float> allocate(std::size_t count) const = 0;
  virtual void upload(float* device, const float* host, std::size_t count) const = 0;
  virtual void download(float* host, const float* device, std::size_t count) const = 0;
  virtual void elementwise(Operation operation, const float* left, const float* right, float* out,
                           std::size_t count) const = 0;
  virtual double sum(const float* values, std::size_t count) const = 0;
  virtual void matmul(const float* left, const float* right, float* out, Product size) const = 0;
};

const Backend& cpu_backend();
/// Throws std::runtime_error, with the reason, if there is no GPU to use.
const Backend& gpu_backend();

}  // namespace ember
