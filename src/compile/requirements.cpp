#include "compile/requirements.hpp"

#include "toolchain/pip.hpp"

namespace wheelsmith::compile {

Requirements::Requirements(const recipe::Cell& cell, toolchain::Interpreter python,
                           const toolchain::Provisioner& provisioner)
    : python_(std::move(python)),
      provisioner_(provisioner.with_indexes(cell.indexes)),
      all_(cell.build.requirements) {}

fs::path Requirements::add(const Strings& more) {
  const Strings installed = environment_.empty() ? Strings() : toolchain::installed_packages(environment_);
  const size_t count = all_.size();
  for (const std::string& requirement : more) {
    if (installed.empty() || !toolchain::is_met_by(requirement, installed)) add_unique(all_, requirement);
  }
  if (!environment_.empty() && all_.size() == count) return environment_;
  return environment_ = toolchain::isolated_environment(python_, all_, provisioner_);
}

}  // namespace wheelsmith::compile
