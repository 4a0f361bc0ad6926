#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// For Subject::optional_files. A plug-in is a vendor's known one, a module that is imported only in a `try`
/// that does without it, or a library that nothing links to and no Python code names. The last two count
/// only beside a module that the package does need, since otherwise they are the product.
std::set<std::string> find_optional_files(const Subject& wheel);

}  // namespace wheelsmith::audit
