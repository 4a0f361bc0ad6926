#pragma once

#include "importers/build_files.hpp"
#include "policy/config.hpp"

// Each function here adds to a first recipe what a project's files show of one subject.
namespace wheelsmith::importers {

struct Draft {
  const ProjectTree& project;
  const BuildFiles& build;
  const policy::Config& config;
  Value document;
  Strings advice;

  void add(const std::string& table, Value::Table fields);
};

/// The name and version, and the Pythons, where `plan` would not find them in pyproject.toml. `sdist` is
/// "NAME==VERSION", or empty for a folder.
void add_identity(Draft& draft, const std::string& sdist, const std::string& sha256);

/// [matrix.against]. Returns whether all that it names can be cross-compiled against.
bool add_frameworks(Draft& draft);

/// The well-known packages that the build scripts import and do not declare.
void add_build_requirements(Draft& draft);

/// A pytest suite and what it needs, unless the recipe says already what to run.
void add_suite(Draft& draft);

}  // namespace wheelsmith::importers
