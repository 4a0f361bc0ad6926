// Runs the example's kernels without a GPU: one thread for each GPU thread, and one block at a time.

#include <barrier>
#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

namespace {

struct Index {
  unsigned x = 1;
  unsigned y = 1;
};

thread_local Index threadIdx;
Index blockIdx;
Index gridDim;
std::barrier<>* block_barrier = nullptr;

}  // namespace

#define __device__
#define __global__
#define __shared__ static
#define __syncthreads() block_barrier->arrive_and_wait()
#include "kernels.cuh"

namespace {

template <class Kernel>
void launch(Index grid, Index block, const Kernel& kernel) {
  gridDim = grid;
  for (unsigned number = 0; number < grid.x * grid.y; ++number) {
    blockIdx = {number % grid.x, number / grid.x};
    std::barrier<> barrier(block.x * block.y);
    block_barrier = &barrier;
    std::vector<std::jthread> threads;
    for (unsigned thread = 0; thread < block.x * block.y; ++thread) {
      threads.emplace_back([&, thread] {
        threadIdx = {thread % block.x, thread / block.x};
        kernel();
      });
    }
  }
}

void report(const char* kernel, bool right) { std::printf("%s %s\n", kernel, right ? "ok" : "wrong"); }

}  // namespace

int main() {
  using namespace ember::kernels;
  std::vector<float> values(1500);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 23) - 7;

  std::vector<float> out(values.size());
  std::vector<float> expected;
  for (const float value : values) expected.push_back(value * value);
  launch({2}, {block_size}, [&] {
    elementwise(ember::Operation::Multiply, values.data(), values.data(), out.data(), out.size());
  });
  report("elementwise", out == expected);

  std::vector<double> sums(2);
  launch({2}, {block_size}, [&] { block_sums(values.data(), values.size(), sums.data()); });
  report("block_sums", sums[0] + sums[1] == std::accumulate(values.begin(), values.end(), 0.0));

  const ember::Product size = {17, 35, 19};
  const float* right = &values[700];
  out.assign(size.rows * size.columns, 0);
  expected = out;
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < size.inner; ++k)
      expected[i] +=
          values[(i / size.columns * size.inner) + k] * right[(k * size.columns) + (i % size.columns)];
  }
  launch({2, 2}, {tile_size, tile_size}, [&] { tiled_matmul(values.data(), right, out.data(), size); });
  report("tiled_matmul", out == expected);
}
