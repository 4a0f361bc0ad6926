#include "audit/search_paths.hpp"

namespace wheelsmith::audit {

void report_search_path(const Subject& wheel, const elf::Object& binary,
                        const std::function<bool(const std::string& entry)>& is_wrong, Observations& found) {
  for (const std::string& entry : binary.elf->search_path()) {
    if (!is_wrong(entry)) continue;
    const bool is_vendors = wheel.is_unmodified_vendors(binary.path);
    found.add("the search path has ")
        .listing({entry.empty() ? "an empty entry" : entry},
                 is_vendors ? ", but this vendor's library may not be edited" : "")
        .note_if(is_vendors);
  }
}

}  // namespace wheelsmith::audit
