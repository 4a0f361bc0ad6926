#include "report/treemap.hpp"

#include <span>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::report {
namespace {

using Part = audit::WheelSummary::Part;
constexpr double aspect_ratio = 3;  // As in the style sheet.

/// In percent of the whole picture.
struct Box {
  double left = 0;
  double top = 0;
  double width = 100;
  double height = 100;
};

double weight(std::span<const Part> parts) {
  double sum = 0;
  for (const Part& part : parts) sum += static_cast<double>(part.packed) + 1;
  return sum;
}

Html tile(const Part& part, const Box& box) {
  std::string kind = part.is_binary ? "binary" : "other";
  if (part.has_gpu_code) kind = "gpu";
  const bool has_room = box.width > 5 && box.height > 9;
  const Html label = Html::element("b", part.path.ends_with('*') ? part.path : base_name(part.path)) +
                     Html::element("span", human_size(part.packed));
  return Html::element("div", has_room ? label : Html(),
                       {{"class", kind},
                        {"title", fmt("{}: {} packed, {} installed", part.path, human_size(part.packed),
                                      human_size(part.size))},
                        {"style", fmt("left:{:.2f}%;top:{:.2f}%;width:{:.2f}%;height:{:.2f}%", box.left,
                                      box.top, box.width, box.height)}});
}

/// Halves the list by weight, and the box along its longer side, until each part is alone.
Html lay_out(std::span<const Part> parts, const Box& box) {
  if (parts.size() <= 1) return parts.empty() ? Html() : tile(parts[0], box);
  const double total = weight(parts);
  size_t count = 1;
  double first_weight = weight(parts.first(1));
  while (count + 1 < parts.size() && first_weight < total * 0.4)
    first_weight += weight(parts.subspan(count++, 1));
  const double share = first_weight / total;
  Box first = box;
  Box second = box;
  if (box.width * aspect_ratio > box.height) {
    first.width *= share;
    second.left += first.width;
    second.width -= first.width;
  } else {
    first.height *= share;
    second.top += first.height;
    second.height -= first.height;
  }
  return lay_out(parts.first(count), first) + lay_out(parts.subspan(count), second);
}

}  // namespace

Html treemap(const std::vector<Part>& parts) {
  const auto key = [](const char* kind, const char* meaning) {
    return Html::element("span", "", {{"class", kind}}) + meaning;
  };
  return Html::element("div", lay_out(parts, {}), {{"class", "treemap"}}) +
         Html::element("p",
                       key("gpu", "binaries with GPU code") + key("binary", "other binaries") +
                           key("other", "all else"),
                       {{"class", "legend"}});
}

}  // namespace wheelsmith::report
