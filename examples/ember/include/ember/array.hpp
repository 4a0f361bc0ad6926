#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#define EMBER_API __attribute__((visibility("default")))

namespace ember {

enum class Device : std::uint8_t { Cpu, Gpu };
enum class Operation : std::uint8_t { Add, Subtract, Multiply, Divide };
using Shape = std::vector<std::size_t>;

/// An immutable float32 array in row-major order. Copies share their memory.
/// Operands that do not fit throw std::invalid_argument, and a failing device std::runtime_error.
class EMBER_API Array {
 public:
  /// Copies as many values as the shape holds.
  Array(Shape shape, const float* values, Device device);

  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  std::size_t size() const;

  /// Writes size() values to host memory.
  void read(float* values) const;
  Array to(Device device) const;

  Array apply(Operation operation, const Array& other) const;
  Array matmul(const Array& other) const;
  double sum() const;

 private:
  Array(Shape shape, Device device);

  Shape shape_;
  Device device_;
  std::shared_ptr<float> data_;
};

/// "cuda", "hip", or "none" in a build for the CPU alone.
EMBER_API const char* gpu_runtime();
/// 0 without a GPU or a driver.
EMBER_API int gpu_count();

}  // namespace ember
