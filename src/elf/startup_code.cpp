#include "elf/startup_code.hpp"

#include <set>
#include <utility>

#include "base/format.hpp"

namespace wheelsmith::elf {
namespace {

using Flow = Instruction::Flow;
/// By address, each with the kind of entry point that leads to it.
using Functions = std::map<std::uint64_t, std::string_view>;

constexpr int deepest_call = 3;
constexpr size_t most_constructors = 100'000;
constexpr size_t longest_function = 4000;
constexpr size_t most_instructions = 2'000'000;
constexpr std::string_view constructor = "a constructor";

Functions entry_points(const LoadedImage& image) {
  const Summary& file = image.summary();
  Functions found;
  if (const auto init = file.dynamic_value(DT_INIT)) found.emplace(*init, constructor);
  const std::uint64_t table = file.dynamic_value(DT_INIT_ARRAY).value_or(0);
  const std::uint64_t count =
      std::min(file.dynamic_value(DT_INIT_ARRAYSZ).value_or(0) / 8, most_constructors);
  for (std::uint64_t index = 0; index < count; ++index) {
    if (const auto function = image.pointer_at(table + (index * 8))) found.emplace(*function, constructor);
  }
  for (const Symbol& symbol : file.symbols) {
    if (symbol.is_exported() &&
        (symbol.name.starts_with("PyInit_") || symbol.name.starts_with("PyModExport_")))
      found.emplace(symbol.address, "the module's init function");
  }
  return found;
}

class Walker {
 public:
  Walker(const LoadedImage& image, Disassembler& code)
      : image_(&image), code_(&code), is_x86_(image.summary().identity.machine == EM_X86_64) {}

  StartupCode walk() && {
    // A compressed file is cheap to read only forwards, so each level of calls is walked in address order.
    Functions level = entry_points(*image_);
    for (int depth = 0; depth <= (is_x86_ ? deepest_call : 0); ++depth) {
      for (const auto& [address, origin] : level) {
        if (walked_.insert(address).second) walk_function(address, origin);
      }
      level = std::exchange(callees_, {});
    }
    return found_;
  }

 private:
  Instruction decode(std::uint64_t address) {
    return ++decoded_ > most_instructions ? Instruction{.flow = Flow::Stop} : code_->at(address);
  }

  /// Whether the code that a forward branch skips always ends up where the branch leads.
  bool rejoins(std::uint64_t from, std::uint64_t to) {
    constexpr std::uint64_t longest_skip = 512;
    if (to - from > longest_skip) return false;
    Instruction next = {.end = from};
    while (next.end < to) {
      next = decode(next.end);
      const bool leaves = next.flow != Flow::Next && next.flow != Flow::Call &&
                          (!next.target || *next.target < from || *next.target > to);
      if (leaves) return false;
    }
    // A last call may be one that never returns, such as abort.
    return next.end == to && next.flow != Flow::Call;
  }

  /// The next instruction that is sure to run; empty if there is none in this function.
  std::optional<std::uint64_t> follow(const Instruction& step, std::uint64_t start, std::string_view origin) {
    if (step.flow == Flow::Next) return step.end;
    if (step.flow == Flow::Stop) return std::nullopt;
    if (step.flow == Flow::Branch) {
      const std::uint64_t target = step.target.value_or(0);
      if (target >= start && target <= step.address) return step.end;  // It closes a loop.
      return target > step.address && rejoins(step.end, target) ? step.target : std::nullopt;
    }
    const auto callee = step.data ? image_->pointer_at(*step.data) : step.target;
    if (callee) callees_.emplace(*callee, origin);
    return step.flow == Flow::Call ? std::optional(step.end) : std::nullopt;
  }

  void walk_function(std::uint64_t start, std::string_view origin) {
    // On aarch64 only the compiler's own fast-math constructor is looked for, which is a few instructions.
    const size_t most = is_x86_ ? longest_function : 8;
    const std::uint64_t flush_bit = is_x86_ ? 0x8000 : 0x1000000;
    bool has_flush_bit = false;
    bool flushes = false;
    std::optional<std::uint64_t> address = start;
    for (size_t count = 0; address && count < most; ++count) {
      const Instruction step = decode(*address);
      if (step.needs_avx && found_.avx_instruction.empty()) {
        found_.avx_instruction =
            fmt("{} at {:#x}, from {}", step.mnemonic.empty() ? "an instruction" : step.mnemonic,
                step.address, origin);
      }
      const bool puts_bits = step.mnemonic.starts_with("or") || step.mnemonic.starts_with("mov");
      if (puts_bits && step.constant && *step.constant < 2 * flush_bit && (*step.constant & flush_bit) != 0)
        has_flush_bit = true;
      // The last write decides, since a function may restore the mode that it found.
      if (step.sets_float_mode) flushes = std::exchange(has_flush_bit, false);
      if (step.flow == Flow::Stop && flushes) found_.flushes_to_zero = true;
      address = follow(step, start, origin);
    }
  }

  const LoadedImage* image_;
  Disassembler* code_;
  bool is_x86_;
  size_t decoded_ = 0;
  std::set<std::uint64_t> walked_;
  Functions callees_;
  StartupCode found_;
};

}  // namespace

StartupCode StartupCode::read(const LoadedImage& image, Disassembler& code) {
  return Walker(image, code).walk();
}

}  // namespace wheelsmith::elf
