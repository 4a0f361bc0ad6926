#pragma once

// The kernels, in the subset of the language that CUDA and HIP share. None assumes a warp size.

#include "backend.hpp"

namespace ember::kernels {

constexpr unsigned block_size = 256;
constexpr unsigned tile_size = 16;

inline __device__ std::size_t first_index() { return (std::size_t{blockIdx.x} * block_size) + threadIdx.x; }
inline __device__ std::size_t grid_stride() { return std::size_t{gridDim.x} * block_size; }

static __global__ void elementwise(Operation operation, const float* left, const float* right, float* out,
                                   std::size_t count) {
  for (std::size_t i = first_index(); i < count; i += grid_stride())
    out[i] = combine(operation, left[i], right[i]);
}

/// Leaves one partial sum for each block.
static __global__ void block_sums(const float* values, std::size_t count, double* sums) {
  __shared__ double partial[block_size];
  double own = 0;
  for (std::size_t i = first_index(); i < count; i += grid_stride()) own += values[i];
  partial[threadIdx.x] = own;
  for (unsigned half = block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

/// Each block makes one tile of the result, from tiles of the operands that it stages in shared memory.
static __global__ void tiled_matmul(const float* left, const float* right, float* out, Product size) {
  __shared__ float left_tile[tile_size][tile_size];
  __shared__ float right_tile[tile_size][tile_size];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const std::size_t row = (std::size_t{blockIdx.y} * tile_size) + y;
  const std::size_t column = (std::size_t{blockIdx.x} * tile_size) + x;
  float total = 0;
  for (std::size_t start = 0; start < size.inner; start += tile_size) {
    left_tile[y][x] = row < size.rows && start + x < size.inner ? left[(row * size.inner) + start + x] : 0;
    right_tile[y][x] =
        column < size.columns && start + y < size.inner ? right[((start + y) * size.columns) + column] : 0;
    __syncthreads();
    for (unsigned k = 0; k < tile_size; ++k) total += left_tile[y][k] * right_tile[k][x];
    __syncthreads();
  }
  if (row < size.rows && column < size.columns) out[(row * size.columns) + column] = total;
}

}  // namespace ember::kernels
