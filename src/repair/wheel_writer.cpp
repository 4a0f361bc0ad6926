#include "repair/wheel_writer.hpp"

#include <malloc.h>

#include "store/packed_cache.hpp"
#include "sys/folder.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {

wheel::Facts WheelWriter::read_intact(const sys::File& file, const std::string& name,
                                      const OutputSettings& settings) const {
  wheel::Facts facts =
      wheel::read_facts(file, name, settings.jobs,
                        {.progress = progress_, .known = settings.known, .hash_whole_file = hashes_wheels_});
  wheel::require_intact(facts);
  facts.record = {};
  return facts;
}

Original WheelWriter::read(const fs::path& wheel, const OutputSettings& settings) const {
  sys::File file = sys::File::open(wheel);
  wheel::Facts facts = read_intact(file, wheel.filename(), settings);
  return {.file = std::move(file), .facts = std::move(facts)};
}

void WheelWriter::claim(const fs::path& output, const fs::path& input) {
  if (sys::is_file(output) && fs::equivalent(output, input))
    fail("the new wheel would overwrite {}; choose another folder with -w", input);
  const std::scoped_lock lock(mutex_);
  if (const auto [first, is_new] = inputs_by_output_.emplace(output, input); !is_new)
    fail("both {} and {} would become {}", first->second, input, output);
}

WheelWriter::Written WheelWriter::write(const Original& original, const Plan& plan,
                                        const OutputSettings& settings,
                                        const std::function<void()>& when_done_with_members) const {
  sys::File output = sys::File::scratch(settings.output_folder);
  PackedWheel packed = assemble(original, plan, settings, cache_, *progress_, when_done_with_members);
  Strings notes = std::move(packed.notes);
  wheel::write_zip(std::exchange(packed, {}).members, output);
  malloc_trim(0);  // libzip's many small blocks are of no use to the few large ones that follow.
  store::PackedCache(cache_).trim_to(cache_.packed_limit());
  wheel::Facts facts = read_intact(output, plan.name.file_name(), settings);
  return {.file = std::move(output), .facts = std::move(facts), .notes = std::move(notes)};
}

}  // namespace wheelsmith::repair
