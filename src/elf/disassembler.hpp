#pragma once

#include <map>
#include <optional>
#include <string>

#include "elf/loaded_image.hpp"

struct cs_insn;

namespace wheelsmith::elf {

/// What matters of a machine instruction for following a program, on any CPU.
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
  bool writes_memory = false;  ///< The stack does not count.
  bool needs_avx = false;      ///< It has a VEX or EVEX prefix, as AVX, FMA and BMI instructions do.
  bool sets_float_mode = false;
};

/// Decodes x86_64 and aarch64 code with Capstone. For one thread at a time.
class Disassembler {
 public:
  static bool knows(const Identity& identity);

  /// The image must outlive this, and be of a machine that it knows.
  explicit Disassembler(const LoadedImage& image);
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  /// Bytes that are no instruction give one that stops. On aarch64, an address is built in two steps, so
  /// `data` is right only if instructions are asked for in the order in which they run.
  Instruction at(std::uint64_t address);
  /// The place of the pointer that a call or jump goes through, itself or by way of the PLT; or empty.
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
