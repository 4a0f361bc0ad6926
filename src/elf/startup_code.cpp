#include "elf/startup_code.hpp"

#include <ranges>
#include <set>
#include <utility>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "elf/module_code.hpp"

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

Functions constructors_of(const LoadedImage& image) {
  const Summary& file = image.summary();
  Functions found;
  if (const auto init = file.dynamic_value(DT_INIT)) found.emplace(*init, constructor);
  const std::uint64_t table = file.dynamic_value(DT_INIT_ARRAY).value_or(0);
  const std::uint64_t count =
      std::min(file.dynamic_value(DT_INIT_ARRAYSZ).value_or(0) / 8, most_constructors);
  for (std::uint64_t index = 0; index < count; ++index) {
    if (const auto function = image.pointer_at(table + (index * 8))) found.emplace(*function, constructor);
  }
  return found;
}

Functions module_functions_of(const LoadedImage& image, Disassembler& code) {
  constexpr size_t most_functions = 32;
  const bool is_x86 = image.summary().identity.machine == EM_X86_64;
  Functions found;
  size_t modules = 0;
  for (const Symbol& symbol : image.summary().symbols) {
    if (!symbol.is_exported() || !matches_any({"PyInit_*", "PyModExport_*"}, symbol.name)) continue;
    found.emplace(symbol.address, "a module's init function");
    if (!is_x86 || ++modules > most_functions) continue;
    for (const std::uint64_t address : exec_functions(image, code, symbol.address))
      found.emplace(address, "a module's exec function");
  }
  return found;
}

/// These functions of Python's report only success or failure, so a branch on their results is no test of the
/// CPU.
bool only_reports_failure(std::string_view function) {
  return matches_any({"PyModule_*", "PyType_*", "PyImport_*", "PyErr_NewException*", "Py*_New*", "Py*_From*",
                      "Py*_Set*", "PyCapsule_*"},
                     function);
}

class Walker {
 public:
  Walker(const LoadedImage& image, Disassembler& code)
      : image_(&image), code_(&code), is_x86_(image.summary().identity.machine == EM_X86_64) {}

  StartupCode walk() && {
    // A compressed file is cheap to read only forwards, so each level of calls is walked in address order.
    constexpr size_t most_modules = 32;
    const Functions constructors = constructors_of(*image_);
    Functions level = module_functions_of(*image_, *code_);
    for (const auto& [address, origin] : level | std::views::take(is_x86_ ? most_modules : 0)) {
      const auto end = end_of_function(*image_, address);
      if (!end) continue;
      follow_error_checks(address, *end, origin);
      if (found_.avx_instruction.empty()) look_for_avx_build(address, *end, origin, constructors);
    }
    level.insert(constructors.begin(), constructors.end());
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

  void note_avx(const Instruction& step, std::string_view origin) {
    if (!step.needs_avx || !found_.avx_instruction.empty()) return;
    found_.avx_instruction =
        fmt("{} at {:#x}", step.mnemonic.empty() ? "an instruction" : step.mnemonic, step.address);
    found_.avx_origin = origin;
  }

  bool calls_python(const Instruction& call) {
    const auto slot = code_->slot_of(call);
    const Symbol* import = slot ? image_->import_at(*slot) : nullptr;
    return import && only_reports_failure(import->name);
  }

  /// Walks a module's function past its error checks, and notes the functions that it calls on the way.
  void follow_error_checks(std::uint64_t start, std::uint64_t end, std::string_view origin) {
    std::set<std::uint64_t> seen;
    for (std::vector<std::uint64_t> pending = {start}; !pending.empty();) {
      std::optional<std::uint64_t> address = pending.back();
      pending.pop_back();
      bool has_pythons_result = false;
      bool has_tested_it = false;
      while (address && *address >= start && *address < end && seen.size() < longest_function &&
             seen.insert(*address).second) {
        const Instruction step = decode(*address);
        note_avx(step, origin);
        if (step.flow == Flow::Branch && has_tested_it && step.target) {
          pending.push_back(*step.target);
          address = step.end;
        } else if (step.flow == Flow::Jump && step.target && *step.target - start < end - start) {
          address = step.target;
        } else {
          address = follow(step, start, origin);
        }
        if (!step.mnemonic.starts_with("mov")) has_tested_it = has_pythons_result && step.tests_result;
        if (step.flow == Flow::Call) has_pythons_result = calls_python(step);
        if (step.replaces_result) has_pythons_result = false;
      }
    }
  }

  /// Returns the first instruction in a stretch of code that satisfies `wanted`.
  std::optional<Instruction> find_in(std::uint64_t start, std::uint64_t end, const auto& wanted) {
    for (std::uint64_t address = start; address < end;) {
      Instruction step = decode(address);
      if (wanted(step)) return step;
      if (step.end <= address) break;
      address = step.end;
    }
    return std::nullopt;
  }

  /// A compiler never inlines AVX code into a function that is not itself compiled for AVX.
  void look_for_avx_build(std::uint64_t start, std::uint64_t end, std::string_view origin,
                          const Functions& constructors) {
    constexpr std::uint64_t longest_search = 32768;
    // __builtin_cpu_supports reads what a constructor has asked the CPU, in its first few instructions.
    constexpr std::uint64_t start_of_constructor = 512;
    end = std::min(end, start + longest_search);
    const auto avx = find_in(start, end, [](const Instruction& step) { return step.needs_avx; });
    const auto asks_cpu = [](const Instruction& step) { return step.mnemonic == "cpuid"; };
    if (!avx || find_in(start, end, asks_cpu)) return;
    for (const std::uint64_t address : std::views::keys(constructors)) {
      if (find_in(address, address + start_of_constructor, asks_cpu)) return;
    }
    note_avx(*avx, origin);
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
      note_avx(step, origin);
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
