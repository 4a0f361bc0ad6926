#pragma once

#include <map>
#include <optional>
#include <string>

#include "elf/loaded_image.hpp"

struct cs_insn;

namespace wheelsmith::elf {

/// The properties of a machine instruction that are needed to follow a program, on any CPU.
struct Instruction {
  enum class Flow : std::uint8_t { Next, Call, Jump, Branch, Stop };

  std::uint64_t address = 0;
  std::uint64_t end = 0;
  std::string mnemonic;
  Flow flow = Flow::Next;
  /// Where a direct call, jump or branch leads.
  std::optional<std::uint64_t> target;
  /// The fixed address that it computes, reads or writes.
  std::optional<std::uint64_t> data;
  std::optional<std::uint64_t> constant;
  bool reads_data = false;     ///< It uses what is at `data`, and not only the address.
  bool writes_memory = false;  ///< Whether it writes to memory other than the stack.
  bool needs_avx = false;      ///< It has a VEX or EVEX prefix, as AVX, FMA and BMI instructions do.
  bool sets_float_mode = false;
  /// These two are about the register in which x86_64 functions return their results.
  bool tests_result = false;
  bool replaces_result = false;
};

/// Decodes x86_64 and aarch64 code with Capstone. It is not thread-safe.
class Disassembler {
 public:
  static bool knows(const Identity& identity);

  /// The image must outlive the disassembler, and knows() must accept its machine.
  explicit Disassembler(const LoadedImage& image);
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  /// Returns the instruction at an address. Invalid bytes give one whose flow is Stop. On aarch64 an address
  /// is built in two steps, so `data` is right only if instructions are asked for in the order in which they
  /// run.
  Instruction at(std::uint64_t address);
  /// Returns the address of the pointer that a call or jump goes through, directly or by way of the PLT, if
  /// there is one.
  std::optional<std::uint64_t> slot_of(const Instruction& call);

 private:
  Instruction decode(std::string_view bytes, std::uint64_t address);

  const LoadedImage* image_;
  bool is_x86_;
  size_t handle_ = 0;
  cs_insn* decoded_ = nullptr;
  std::map<unsigned, std::uint64_t> addresses_;
  std::uint64_t window_start_ = 0;
  std::string window_;
};

}  // namespace wheelsmith::elf
