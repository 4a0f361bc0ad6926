#include "base/limits.hpp"

#include "base/error.hpp"
#include "base/wording.hpp"

namespace wheelsmith::limits {

void Tally::add(std::string_view name, std::uint64_t size) {
  if (++count_ > members) fail("it has more members than the limit of {}", members);
  if (name.size() > name_length)
    fail("the name {}... is longer than the limit of {} bytes", name.substr(0, 60), name_length);
  if (size > unpacked_size - total_)
    fail("it unpacks to more than the limit of {} GiB", unpacked_size / gibibyte);
  total_ += size;
  if (total_ > expansion_counts_from && total_ / expansion > archive_size_)
    fail("its {} unpack to {} or more, over the limit of {} times the size", human_size(archive_size_),
         human_size(total_), expansion);
}

}  // namespace wheelsmith::limits
