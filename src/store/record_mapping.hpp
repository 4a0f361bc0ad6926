#pragma once

// The keys of a manifest. A key that is missing reads as its field's default, which for an enum is the first
// of its list.

#include "base/json_mapping.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::recipe {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StepRule, when, fingerprint)  // NOLINT(modernize-type-traits)
}

namespace wheelsmith::store {

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-type-traits): the macros are nlohmann's.
NLOHMANN_JSON_SERIALIZE_ENUM(TestRun::Outcome, {{TestRun::Outcome::Unfinished, "unfinished"},
                                                {TestRun::Outcome::Failed, "failed"},
                                                {TestRun::Outcome::LackedGpu, "lacked_gpu"},
                                                {TestRun::Outcome::Passed, "passed"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Manifest::Standing, {{Manifest::Standing::Replaced, "replaced"},
                                                  {Manifest::Standing::Rebuilding, "rebuilding"},
                                                  {Manifest::Standing::Current, "current"}})

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WheelId, file, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Derivation, file, sha256, how, others, only_metadata_changed,
                                                targets, shared_libraries, in_build, parent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance::Source, into, commit, edits, folder_fingerprint,
                                                content, uncommitted, file, sha256, unpack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance::Patch, file, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance::Tool, name, version, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance, sources, patches, recipe_files, source_rules,
                                                steps, suites, tools, build_packages, container, with,
                                                edited_in_a_shell, proved_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TestEnvironment, python, against, needs_gpu, checks, suite,
                                                suite_location, max_failures, changes, leniencies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TestRun, id, time, sha256, outcome, environment, planned,
                                                shard, shards, variables, gpu, emulated, installed,
                                                passed_checks, failed_checks, failed_tests, problems,
                                                left_out, tests_run, awaiting_gpu, ran_on_gpu,
                                                ran_on_mock_gpu, dismissed, carried_over_from, report)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest::Cell, id, build, project, version, variant, python,
                                                arch, family, toolkit, machine, targets, against)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest, wheel, cell, channel, user_indexes, recipe_pythons,
                                                recipe_id, must_pass, standing, recipe, made_from,
                                                build_inputs, lock, stand_in_rocm, parent, test_runs,
                                                warnings, bundled, audit)
// NOLINTEND(modernize-avoid-c-arrays, modernize-type-traits)

/// Converts a manifest of schema 1, which releases up to 0.2.0 wrote.
Manifest from_schema_1(const Value& document);

}  // namespace wheelsmith::store
