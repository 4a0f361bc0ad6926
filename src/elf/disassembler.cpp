#include "elf/disassembler.hpp"

#include <capstone/capstone.h>

#include <array>
#include <mutex>
#include <span>

#include "base/error.hpp"

namespace wheelsmith::elf {
namespace {

using Flow = Instruction::Flow;

bool has_vector_prefix(std::string_view bytes) {
  constexpr std::array<char, 7> overrides = {0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x67};
  const size_t first = bytes.find_first_not_of(std::string_view(overrides));
  return first != std::string_view::npos && std::string_view("\x62\xC4\xC5").contains(bytes[first]);
}

bool is_in_group(const cs_insn& decoded, cs_group_type group) {
  return contains(std::span(decoded.detail->groups).first(decoded.detail->groups_count), group);
}

Flow x86_flow(const cs_insn& decoded) {
  switch (decoded.id) {
    case X86_INS_CALL: return Flow::Call;
    case X86_INS_JMP: return Flow::Jump;
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2: return Flow::Stop;
    default: break;
  }
  if (is_in_group(decoded, CS_GRP_RET)) return Flow::Stop;
  return is_in_group(decoded, CS_GRP_JUMP) ? Flow::Branch : Flow::Next;
}

void describe_x86(const cs_insn& decoded, Instruction& result) {
  result.flow = x86_flow(decoded);
  result.sets_float_mode = decoded.id == X86_INS_LDMXCSR || decoded.id == X86_INS_VLDMXCSR;
  const cs_x86& details = decoded.detail->x86;
  if (const cs_x86_op& first = details.operands[0];
      details.op_count > 0 && first.type == X86_OP_REG &&
      contains(std::array{X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL}, first.reg)) {
    result.tests_result = decoded.id == X86_INS_TEST || decoded.id == X86_INS_CMP;
    result.replaces_result = !result.tests_result;
  }
  for (const cs_x86_op& operand : std::span(details.operands).first(details.op_count)) {
    if (operand.type == X86_OP_IMM)
      (result.flow == Flow::Next ? result.constant : result.target) = static_cast<std::uint64_t>(operand.imm);
    if (operand.type != X86_OP_MEM || decoded.id == X86_INS_NOP) continue;
    if (operand.mem.base == X86_REG_RIP)
      result.data = result.end + static_cast<std::uint64_t>(operand.mem.disp);
    result.reads_data = decoded.id != X86_INS_LEA;
    // Capstone marks some vector stores as reads, so the place of the operand decides.
    const bool is_written = &operand == &details.operands[0] && result.flow == Flow::Next &&
                            decoded.id != X86_INS_CMP && decoded.id != X86_INS_TEST;
    result.writes_memory = is_written && operand.mem.base != X86_REG_RSP &&
                           (operand.mem.base != X86_REG_RBP || operand.mem.disp >= 0);
  }
}

Flow arm_flow(const cs_insn& decoded) {
  switch (decoded.id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR: return Flow::Call;
    case ARM64_INS_BR: return Flow::Jump;
    case ARM64_INS_B: return decoded.detail->arm64.cc == ARM64_CC_INVALID ? Flow::Jump : Flow::Branch;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ: return Flow::Branch;
    case ARM64_INS_BRK:
    case ARM64_INS_RET:
    case ARM64_INS_RETAA:
    case ARM64_INS_RETAB: return Flow::Stop;
    default: return Flow::Next;
  }
}

/// `addresses` holds what adrp and add have put into each register.
void describe_arm(const cs_insn& decoded, std::map<unsigned, std::uint64_t>& addresses, Instruction& result) {
  result.flow = arm_flow(decoded);
  result.sets_float_mode =
      decoded.id == ARM64_INS_MSR && std::string_view(&decoded.op_str[0]).starts_with("fpcr");
  const bool is_store = result.mnemonic.starts_with("st");
  const auto operands = std::span(decoded.detail->arm64.operands).first(decoded.detail->arm64.op_count);
  for (const cs_arm64_op& operand : operands) {
    if (operand.type == ARM64_OP_IMM) {
      const unsigned shift = operand.shift.type == ARM64_SFT_LSL ? operand.shift.value % 64 : 0;
      (result.flow == Flow::Next ? result.constant : result.target) = static_cast<std::uint64_t>(operand.imm)
                                                                      << shift;
    }
    if (operand.type != ARM64_OP_MEM) continue;
    if (const auto base = addresses.find(operand.mem.base); base != addresses.end())
      result.data = base->second + static_cast<std::uint64_t>(operand.mem.disp);
    result.reads_data = true;
    result.writes_memory = is_store && operand.mem.base != ARM64_REG_SP && operand.mem.base != ARM64_REG_X29;
  }
  if (operands.empty() || operands[0].type != ARM64_OP_REG || is_store || result.flow != Flow::Next) return;
  if (decoded.id == ARM64_INS_ADR) result.data = result.constant;
  if (decoded.id == ARM64_INS_ADD && result.constant && addresses.contains(operands[1].reg))
    result.data = addresses.at(operands[1].reg) + *result.constant;
  const auto computed = decoded.id == ARM64_INS_ADRP ? result.constant : result.data;
  addresses.erase(operands[0].reg);
  if (computed && !result.reads_data) addresses[operands[0].reg] = *computed;
}

}  // namespace

bool Disassembler::knows(const Identity& identity) {
  return identity == Identity{.machine = EM_X86_64} || identity == Identity{.machine = EM_AARCH64};
}

Disassembler::Disassembler(const LoadedImage& image)
    : image_(&image), is_x86_(image.summary().identity.machine == EM_X86_64) {
  // Capstone builds tables on first use without a lock, so one instruction is decoded under ours.
  static std::mutex setting_up;
  const std::scoped_lock lock(setting_up);
  if (cs_open(is_x86_ ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86_ ? CS_MODE_64 : CS_MODE_ARM, &handle_) !=
      CS_ERR_OK)
    fail("the disassembler does not start");
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  decoded_ = cs_malloc(handle_);
  decode(is_x86_ ? "\x48\x89\x07" : "\x41\x04\x40\xF9", 0);
}

Disassembler::~Disassembler() {
  cs_free(decoded_, 1);
  cs_close(&handle_);
}

Instruction Disassembler::decode(std::string_view bytes, std::uint64_t address) {
  Instruction result = {.address = address, .end = address, .flow = Flow::Stop};
  result.needs_avx = is_x86_ && has_vector_prefix(bytes.substr(0, 4));
  const auto* code = reinterpret_cast<const std::uint8_t*>(bytes.data());
  size_t size = bytes.size();
  if (!cs_disasm_iter(handle_, &code, &size, &result.end, decoded_)) return result;
  result.mnemonic = &decoded_->mnemonic[0];
  is_x86_ ? describe_x86(*decoded_, result) : describe_arm(*decoded_, addresses_, result);
  return result;
}

Instruction Disassembler::at(std::uint64_t address) {
  constexpr size_t longest_instruction = 15;
  if (address < window_start_ || window_.size() < longest_instruction ||
      address - window_start_ > window_.size() - longest_instruction) {
    window_start_ = address;
    window_ = image_->bytes_at(address, 512);
  }
  return decode(std::string_view(window_).substr(address - window_start_), address);
}

std::optional<std::uint64_t> Disassembler::slot_of(const Instruction& call) {
  if (!call.target) return call.data;
  // A PLT entry loads one pointer and jumps there, perhaps after a mark for the CPU.
  std::optional<std::uint64_t> slot;
  std::uint64_t address = *call.target;
  for (int count = 0; count < 5; ++count) {
    const Instruction next = at(address);
    if (next.reads_data) slot = next.data;
    if (next.flow != Flow::Next) return next.flow == Flow::Jump && !next.target ? slot : std::nullopt;
    address = next.end;
  }
  return std::nullopt;
}

}  // namespace wheelsmith::elf
