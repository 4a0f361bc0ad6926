#pragma once

// What a person reads of a difference. Text, Markdown and HTML only lay it out.

#include "compare/difference.hpp"

namespace wheelsmith::report {

/// One line of the summary.
struct Highlight {
  enum class Level : std::uint8_t { Loss, Warning, Plain };

  Level level = Level::Plain;
  std::string text;  ///< Our own words. If there are subjects, they follow after a colon.
  Strings subjects;  ///< Text from the wheels. Only the first few are here.
  size_t more_subjects = 0;
};

/// The last cell of each row is a name, which may be long.
struct DiffTable {
  struct Row {
    Strings cells;
    std::vector<Strings> members;  ///< The first of the rows that it sums up.
    size_t more_members = 0;
  };

  std::string title;
  Strings columns;
  std::vector<Row> rows;
  size_t more_rows = 0;
};

struct PairOutline {
  const compare::PairDifference* pair = nullptr;
  std::vector<Highlight> highlights;  ///< The worst come first.
  std::vector<DiffTable> tables;      ///< None is empty.
};

struct DiffOutline {
  /// What a format has room for.
  struct Limits {
    size_t rows = 0;
    size_t members = 0;
    size_t name_length = 0;
  };

  /// These concern the releases as wholes. With several pairs, they also repeat each pair's losses.
  std::vector<Highlight> highlights;
  std::vector<PairOutline> pairs;

  static DiffOutline of(const compare::Difference& difference, Limits limits);
};

/// Adds what the summary says of kernels, and their tables.
void outline_kernels(DiffOutline::Limits limits, PairOutline& outline);

/// Keeps the first subjects, and counts the rest.
Highlight highlight(Highlight::Level level, std::string text, Strings subjects = {}, size_t most = 8);
/// "+1.2 MB", "-300 B" or "0".
std::string signed_size(std::int64_t bytes);
/// "32 → 40", or one value if the two are the same.
std::string old_and_new(const std::string& older, const std::string& newer);
/// Replaces the middle of a long name with an ellipsis.
std::string shortened(std::string_view name, size_t longest);

}  // namespace wheelsmith::report
