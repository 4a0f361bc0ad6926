#include "gpu/kernel_index.hpp"

#include "base/error.hpp"
#include "base/wording.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/kernel_pack.hpp"

namespace wheelsmith::gpu {
namespace {

void note_problem(Strings& problems, const std::string& problem) {
  constexpr size_t most = 20;
  if (problems.size() < most) add_unique(problems, problem);
}

}  // namespace

void require_plausible_size(std::uint64_t stored, std::uint64_t plain, std::uint64_t largest) {
  constexpr std::uint64_t expansion = 1000;
  if (plain > largest)
    fail("it unpacks to {}, over the limit of {} MiB", human_size(plain), largest / mebibyte);
  if (plain > 16 * mebibyte && plain / expansion > stored)
    fail("its {} unpack to {}, over the limit of {} times the size", human_size(stored), human_size(plain),
         expansion);
}

void KernelIndex::add_code_object(const Target& target, const std::function<std::string()>& unpack) {
  const std::string label = target.text();
  try {
    for (Kernel& kernel : read_kernels(unpack()))
      by_symbol[std::move(kernel.symbol)].push_back({.target = label, .code = kernel.code});
  } catch (const Error& error) {
    note_problem(problems, fmt("code for {}: {}", label, error.what()));
  }
}

void KernelIndex::add_container(const ByteSource& container) {
  const CodeVisitor add = [this](const Target& target, const auto& unpack) {
    add_code_object(target, unpack);
  };
  try {
    if (container.starts_with(cuda_magic)) {
      unpack_cuda_fat_binary(container, add);
    } else if (container.starts_with(kernel_pack_magic)) {
      unpack_kernel_pack(container, add);
    } else {
      unpack_hip_bundle(container, add);
    }
  } catch (const Error& error) {
    note_problem(problems, error.what());
  }
}

}  // namespace wheelsmith::gpu
