#include "compile/network.hpp"

#include "base/error.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"

namespace wheelsmith::compile {

sys::Outcome run_without_network(sys::Command command, const fs::path& python, const fs::path& folder,
                                 Strings& refused) {
  const fs::path script = folder / "without_network.py";
  const fs::path record = folder / "refused.txt";
  sys::write_file(script, shipped("src/compile/without_network.py"));
  sys::remove_tree(record);
  command.argv.insert(command.argv.begin(), {python, "-I", "-S", script, record});
  sys::Outcome outcome = sys::run(command);
  if (!sys::is_file(record)) fail("cannot cut the network: {}", last_lines(outcome.output, 1));
  const std::string asked = sys::read_file(record);
  for (const std::string_view address : lines(asked)) add_unique(refused, sys::url_for_display(address));
  return outcome;
}

}  // namespace wheelsmith::compile
