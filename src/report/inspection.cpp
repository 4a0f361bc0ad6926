#include "report/inspection.hpp"

#include <ranges>
#include <set>

#include "audit/provenance.hpp"
#include "audit/size_report.hpp"
#include "audit/wheel_summary.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/diff_outline.hpp"

namespace wheelsmith::report {
namespace {

/// The needs that an older tag could not meet.
Value::List limits_of(const policy::Portability& portability) {
  Value::List limits;
  for (const policy::HostNeed& need : portability.needs) {
    if (need.since.value_or(policy::LibcVersion()) == portability.best.version)
      limits.push_back(Value::table({{"path", need.path}, {"needs", need.what}}));
  }
  return limits;
}

Value::List binaries_of(const audit::Subject& wheel) {
  std::map<std::string, Value::List> needs;
  for (const elf::Link& link : wheel.links) {
    const audit::Provider provider = provider_of(wheel, link);
    const bool inside = link.to.elf && &wheel.site.wheel_at(link.to.path) == &wheel.facts;
    std::string from = provider.kind == audit::Provider::Kind::Nobody ? "not found" : provider.where;
    if (provider.kind == audit::Provider::Kind::Unreachable) from += ", but not on the search path";
    if (provider.kind == audit::Provider::Kind::Preloaded) from += ", loaded first by Python code";
    if (provider.kind == audit::Provider::Kind::Uninspected) from.insert(0, "perhaps ");
    if (provider.kind == audit::Provider::Kind::Extra) from += ", with an extra";
    needs[wheel.member_name(link.from)].push_back(
        Value::table({{"name", link.name},
                      {"from", from},
                      {"from_host", provider.kind == audit::Provider::Kind::Host},
                      {"member", inside ? Value(wheel.member_name(link.to)) : Value()}}));
  }
  Value::List binaries = mapped(wheel.view.binaries, [&](const elf::Object& binary) {
    return Value::table({{"path", binary.path},
                         {"system", "Linux " + wheel.view.machine->name},
                         {"search_path", binary.elf->search_path()},
                         {"needs", needs[binary.path]}});
  });
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.foreign) continue;
    const Strings slices = mapped(member.foreign->slices, [&](const elf::ForeignBinary::Slice& slice) {
      return fmt("{} {} {}", member.foreign->system(), dotted(slice.oldest_system), slice.cpu);
    });
    binaries.push_back(Value::table({{"path", member.name},
                                     {"system", join(slices, ", ")},
                                     {"search_path", Strings()},
                                     {"needs", Value::List()}}));
  }
  return binaries;
}

Value gpu_library_json(const audit::WheelSummary::GpuLibrary& library) {
  Value counts = Value::table({});
  for (const auto& [label, count] : library.containers_with) counts.set(label, count);
  return Value::table({{"path", library.path}, {"fat_binaries", library.containers}, {"targets", counts}});
}

Value target_size_json(const audit::SizeReport::Target& target) {
  return Value::table({{"target", target.label},
                       {"packed", target.packed},
                       {"size", target.size},
                       {"packed_in_vendor_libraries", target.packed_in_vendors_libraries}});
}

Value saving_json(const audit::SizeReport::Saving& saving) {
  return Value::table({{"kind", saving.kind},
                       {"target", Value::or_null(saving.target)},
                       {"how", saving.how()},
                       {"bytes", saving.bytes}});
}

std::uint64_t spare_bytes(const compare::KernelCopies& kernel) {
  return kernel.code.bytes * (kernel.paths.size() - 1);
}

Value kernel_json(const compare::KernelCopies& kernel) {
  const std::set<std::string_view> paths(kernel.paths.begin(), kernel.paths.end());
  return Value::table({{"name", gpu::kernel_name(kernel.symbol)},
                       {"target", kernel.target},
                       {"bytes", kernel.code.bytes},
                       {"registers", kernel.code.registers},
                       {"stack", kernel.code.stack},
                       {"shared", kernel.code.shared},
                       {"copies", kernel.paths.size()},
                       {"paths", Strings(paths.begin(), paths.end())}});
}

Value kernels_json(const compare::WheelKernels& wheel) {
  constexpr size_t most_listed = 100;
  std::vector<compare::KernelCopies> kernels = compare::distinct_kernels(wheel);
  const auto first_by = [&](const auto& weight) {
    std::ranges::stable_sort(kernels, std::greater(), weight);
    return mapped(std::span(kernels).first(std::min(kernels.size(), most_listed)), kernel_json);
  };
  std::uint64_t bytes = 0;
  std::uint64_t spare = 0;
  for (const compare::KernelCopies& kernel : kernels) {
    bytes += kernel.code.bytes;
    spare += spare_bytes(kernel);
  }
  Value json = Value::table({{"count", kernels.size()}, {"bytes", bytes}});
  json.set("largest", first_by([](const compare::KernelCopies& it) { return it.code.bytes; }));
  std::erase_if(kernels, [](const compare::KernelCopies& it) { return it.paths.size() == 1; });
  json.set("duplicated_count", kernels.size());
  json.set("duplicated_bytes", spare);
  json.set("duplicated", first_by(spare_bytes));
  json.set("unread", compare::unread_code(wheel));
  return json;
}

/// Draws what each binary needs under it. One that has been drawn already is only named.
class Tree {
 public:
  Tree(const Value& binaries, const Style& style) : style_(style) {
    std::set<std::string> needed;
    for (const Value& binary : binaries.items()) {
      by_path_[binary["path"].text()] = &binary;
      for (const Value& need : binary["needs"].items()) needed.insert(need["member"].text());
    }
    for (const bool roots : {true, false}) {
      for (const auto& [path, binary] : by_path_) {
        if (needed.contains(path) == roots || drawn_.contains(path)) continue;
        text_ += fmt("  {} {}\n", printable(path), style_.dim((*binary)["system"].text()));
        draw(path, "    ");
      }
    }
  }
  const std::string& text() const { return text_; }

 private:
  void draw(const std::string& path, const std::string& margin) {
    constexpr size_t widest_margin = 80;
    if (!by_path_.contains(path) || margin.size() > widest_margin || !drawn_.insert(path).second) return;
    std::map<std::string, Strings> from_host;
    for (const Value& need : (*by_path_.at(path))["needs"].items()) {
      if (need["from_host"].flag()) {
        from_host[need["from"].text()].push_back(need["name"].text());
        continue;
      }
      text_ += fmt("{}{} {}\n", margin, printable(need["name"].text()),
                   style_.dim("<- " + printable(need["from"].text())));
      draw(need["member"].text(), margin + "  ");
    }
    for (const auto& [from, names] : from_host)
      text_ += margin + style_.dim(printable(fmt("{} <- {}", join(names, ", "), from))) + "\n";
  }

  Style style_;
  std::map<std::string, const Value*> by_path_;
  std::set<std::string> drawn_;
  std::string text_;
};

std::string size_text(const Value& bytes) { return human_size(static_cast<std::uint64_t>(bytes.integer())); }

std::string variant_text(const Value& variant) {
  std::string text;
  for (const auto& [label, spaces] : variant.fields()) {
    text += fmt("  variant: {}\n", label);
    for (const auto& [space, features] : spaces.fields()) {
      for (const auto& [feature, values] : features.fields())
        text += printable(fmt("    {} {}: {}", space, feature, join(values.texts(), ", "))) + "\n";
    }
  }
  return text;
}

std::string gpu_sizes_text(const Value& inspection, const Style& style) {
  std::vector<Strings> targets = {
      {"By GPU target", "packed, about", "installed", "packed in vendors' libraries"}};
  for (const Value& target : inspection["gpu_sizes"].items()) {
    const Value& vendors = target["packed_in_vendor_libraries"];
    targets.push_back({"  " + printable(target["target"].text()), size_text(target["packed"]),
                       size_text(target["size"]), vendors.integer() == 0 ? "-" : size_text(vendors)});
  }
  std::vector<Strings> savings = {{"Savings", "about"}};
  for (const Value& saving : inspection["savings"].items())
    savings.push_back({"  " + saving["how"].text(), size_text(saving["bytes"])});
  return (targets.size() > 1 ? "\n" + table(targets, style) : "") +
         (savings.size() > 1 ? "\n" + table(savings, style) : "");
}

std::string kernels_text(const Value& kernels, const Style& style) {
  const auto rows_of = [&](std::string_view key, const std::string& title, const Strings& figures) {
    constexpr size_t most_rows = 10;
    std::vector<Strings> rows = {{"  target", "size"}};
    append(rows.front(), figures);
    rows.front().emplace_back("kernel");
    for (const Value& kernel : kernels[key].items() | std::views::take(most_rows)) {
      Strings& row =
          rows.emplace_back(Strings{"  " + printable(kernel["target"].text()), size_text(kernel["bytes"])});
      for (const std::string& figure : figures) row.push_back(std::to_string(kernel[figure].integer()));
      row.push_back(printable(fmt("{} in {}", shortened(kernel["name"].text(), 60),
                                  base_name(kernel["paths"].items().front().text()))));
    }
    return rows.size() == 1 ? "" : fmt("\n{}\n{}", style.bold(title), table(rows, style));
  };
  const Strings unread = kernels["unread"].texts();
  return rows_of("largest",
                 fmt("Largest kernels, of {} with {} of code", kernels["count"].integer(),
                     size_text(kernels["bytes"])),
                 {"registers", "stack", "shared"}) +
         rows_of("duplicated",
                 fmt("Duplicated kernels: {}, whose further copies take {}",
                     kernels["duplicated_count"].integer(), size_text(kernels["duplicated_bytes"])),
                 {"copies"}) +
         (unread.empty() ? ""
                         : fmt("\n{}\n{}", style.bold("Kernels that could not be read"),
                               indented(abridged(unread, 3), "  ")));
}

}  // namespace

Value inspection_json(const audit::Subject& wheel, const compare::WheelKernels& kernels) {
  const audit::WheelSummary summary = audit::WheelSummary::of(wheel);
  const audit::SizeReport sizes = audit::SizeReport::of(wheel);
  const auto part_json = [](const audit::WheelSummary::Part& part) {
    return Value::table({{"path", part.path}, {"packed", part.packed}, {"size", part.size}});
  };
  return Value::table(
      {{"schema", 1},
       {"file", summary.file},
       {"sha256", summary.sha256},
       {"size", summary.size},
       {"unpacked_size", summary.unpacked_size},
       {"members", wheel.facts.members.size()},
       {"tags", wheel.facts.name->tags()},
       {"platform", summary.platform},
       {"limited_by", wheel.view.portability ? limits_of(*wheel.view.portability) : Value::List()},
       {"binaries", binaries_of(wheel)},
       {"gpu_targets", summary.gpu_targets},
       {"gpu_libraries", mapped(summary.gpu_libraries, gpu_library_json)},
       {"gpu_unexamined", wheel.facts.unexamined_for_gpus()},
       {"gpu_sizes", mapped(sizes.targets, target_size_json)},
       {"kernels", kernels_json(kernels)},
       {"savings", mapped(sizes.savings, saving_json)},
       {"variant", wheel.facts.variant ? wheel.facts.variant->json()["variants"] : Value()},
       {"sizes", mapped(summary.parts, part_json)}});
}

std::string inspection_text(const Value& inspection, const Style& style) {
  constexpr size_t most_rows = 10;
  const auto first_rows = [&](std::string_view key) {
    return std::span(inspection[key].items()).first(std::min(inspection[key].items().size(), most_rows));
  };
  const auto heading = [&](std::string_view title) { return fmt("\n{}\n", style.bold(title)); };
  std::string text = fmt("{}\n  {}, {} installed, {} members\n  sha256 {}\n",
                         style.bold(printable(inspection["file"].text())), size_text(inspection["size"]),
                         size_text(inspection["unpacked_size"]), inspection["members"].integer(),
                         inspection["sha256"].text());
  text += heading("Tag") + fmt("  named: {}\n", join(inspection["tags"].texts(), ", "));
  text += variant_text(inspection["variant"]);
  if (!inspection["platform"].is_null())
    text += fmt("  the contents allow: {}\n", inspection["platform"].text());
  for (const Value& limit : first_rows("limited_by"))
    text += indented(fmt("{} needs {}", printable(limit["path"].text()), printable(limit["needs"].text())),
                     "    ");

  if (!inspection["binaries"].items().empty())
    text += heading("Libraries") + Tree(inspection["binaries"], style).text();
  if (!inspection["gpu_targets"].items().empty())
    text += heading("GPU code") + fmt("  {}\n", printable(join(inspection["gpu_targets"].texts(), ", ")));
  for (const Value& library : inspection["gpu_libraries"].items()) {
    const Strings counts = mapped(library["targets"].fields(), [&](const Field& target) {
      return fmt("{} {}/{}", target.key, target.value.integer(), library["fat_binaries"].integer());
    });
    text += fmt("    {}\n", printable(fmt("{}: {}", library["path"].text(), join(counts, ", "))));
  }
  if (const Strings unexamined = inspection["gpu_unexamined"].texts(); !unexamined.empty())
    text += heading("Not examined for GPU code") + fmt("  {}\n", printable(abridged(unexamined)));
  std::vector<Strings> rows = {{"Largest", "packed", "installed"}};
  for (const Value& part : first_rows("sizes"))
    rows.push_back(
        {"  " + printable(part["path"].text()), size_text(part["packed"]), size_text(part["size"])});
  return text + "\n" + table(rows, style) + gpu_sizes_text(inspection, style) +
         kernels_text(inspection["kernels"], style);
}

}  // namespace wheelsmith::report
