#pragma once

#include "compare/difference.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string diff_text(const compare::Difference& difference, const Style& style);
/// It fits in a comment on a pull request.
std::string diff_markdown(const compare::Difference& difference);
/// One page that loads nothing else and runs no script.
std::string diff_html(const compare::Difference& difference);
/// The kernels of a large framework make hundreds of megabytes, so the text is passed on in pieces.
void write_diff_json(const compare::Difference& difference,
                     const std::function<void(std::string_view)>& write);

}  // namespace wheelsmith::report
