#include "ember/array.hpp"

#include <functional>
#include <numeric>
#include <stdexcept>

#include "backend.hpp"

namespace ember {
namespace {

const Backend& backend_of(Device device) { return device == Device::Gpu ? gpu_backend() : cpu_backend(); }

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

}  // namespace

Array::Array(Shape shape, Device device) : shape_(std::move(shape)), device_(device) {
  require(size() > 0, "an array cannot be empty");
  data_ = backend_of(device_).allocate(size());
}

Array::Array(Shape shape, const float* values, Device device) : Array(std::move(shape), device) {
  backend_of(device_).upload(data_.get(), values, size());
}

std::size_t Array::size() const {
  return std::accumulate(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies<>());
}

void Array::read(float* values) const { backend_of(device_).download(values, data_.get(), size()); }

Array Array::to(Device device) const {
  if (device == device_) return *this;
  std::vector<float> values(size());
  read(values.data());
  return {shape_, values.data(), device};
}

Array Array::apply(Operation operation, const Array& other) const {
  require(device_ == other.device_, "the operands are on different devices");
  require(shape_ == other.shape_, "the operands have different shapes");
  Array result(shape_, device_);
  backend_of(device_).elementwise(operation, data_.get(), other.data_.get(), result.data_.get(), size());
  return result;
}

Array Array::matmul(const Array& other) const {
  require(device_ == other.device_, "the operands are on different devices");
  require(shape_.size() == 2 && other.shape_.size() == 2 && shape_[1] == other.shape_[0],
          "a product needs shapes (m, k) and (k, n)");
  Array result({shape_[0], other.shape_[1]}, device_);
  backend_of(device_).matmul(data_.get(), other.data_.get(), result.data_.get(),
                             {shape_[0], shape_[1], other.shape_[1]});
  return result;
}

double Array::sum() const { return backend_of(device_).sum(data_.get(), size()); }

}  // namespace ember
