#include "publish/front_page.hpp"

#include "base/format.hpp"
#include "base/html.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "publish/offers.hpp"
#include "publish/pages.hpp"
#include "sys/url.hpp"

// The page has no script. Its choices are radio buttons, and a rule of the style sheet shows each result.
namespace wheelsmith::publish {
namespace {

struct Question {
  std::string_view title;
  std::string Offer::* answer;
  std::string_view without_answer;
};

constexpr std::array<Question, 3> questions = {
    {{"GPU", &Offer::gpu, ""}, {"Framework", &Offer::framework, "None"}, {"Python", &Offer::python, "Any"}}};

/// Sorts "3.9" before "3.10", and "torch 2.9" before "torch 2.10".
auto natural_order(const std::string& text) {
  const size_t digit = std::min(text.find_first_of("0123456789"), text.size());
  return std::tuple(text.substr(0, digit),
                    dotted_numbers(text.substr(digit, text.find_first_not_of("0123456789.", digit) - digit)),
                    text);
}

Html result_of(const Offer& offer, const std::string& url) {
  const std::string channel_url =
      url + (offer.channel.empty() ? "" : sys::percent_encoded(offer.channel) + "/");
  Strings requirements = offer.requirements;
  // Without a local version, pip could as well take that version from its usual index.
  if (const auto name = pep::WheelName::try_parse(offer.file);
      name && name->local().empty() && !requirements.empty())
    requirements.front() =
        offer.url.empty() ? fmt("{}{}/{}", channel_url, name->project(), sys::percent_encoded(offer.file))
                          : offer.url;
  const std::string arguments =
      join(mapped(install_arguments(requirements, channel_url, offer.indexes), shell_quote), " ");
  const auto command = [&](const std::string& start) {
    return Html::element("pre", Html::element("code", start + arguments));
  };
  const std::string python = offer.python.empty() ? "3" : offer.python;
  return Html::element("h3", offer.file) + Html::element("p", offer.what_has_run) +
         Html::element("p", "With pip:") +
         command(fmt("{} -m pip install ", shell_quote("python" + python))) +
         Html::element("p", fmt("With uv, in an environment that has Python {}:", python)) +
         command("uv pip install ");
}

/// `id` is unique on the page. The rules that show its results are added to `style`.
Html picker_for(const std::string& project, const std::vector<Offer>& offers, const std::string& url,
                const std::string& id, std::string& style) {
  Html form = Html::element("h2", "Install " + project);
  Strings conditions(offers.size(), "#" + id);
  for (const Question& question : questions) {
    Strings answers;
    for (const Offer& offer : offers) add_unique(answers, offer.*question.answer);
    if (answers == Strings{""}) continue;
    std::ranges::sort(answers, {}, natural_order);
    const std::string group = fmt("{}-{}", id, question.title);
    Html choices = Html::element("legend", question.title);
    for (size_t number = 0; number < answers.size(); ++number) {
      const std::string& answer = answers[number];
      Html::Attributes attributes = {{"type", "radio"}, {"name", group}, {"id", fmt("{}-{}", group, number)}};
      if (answer == offers.front().*question.answer) attributes.emplace_back("checked", "");
      choices += Html::element("label", Html::element("input", {}, attributes) +
                                            (answer.empty() ? question.without_answer : answer));
      for (size_t i = 0; i < offers.size(); ++i) {
        if (offers[i].*question.answer == answer) conditions[i] += fmt(":has(#{}-{}:checked)", group, number);
      }
    }
    form += Html::element("fieldset", choices);
  }
  for (size_t i = 0; i < offers.size(); ++i) {
    form += Html::element("article", result_of(offers[i], url), {{"id", fmt("{}-{}", id, i)}});
    style += fmt("{0} #{1}-{2} {{ display: block; }} {0} .none {{ display: none; }}\n", conditions[i], id, i);
  }
  form += Html::element("p", "There is no wheel for this choice.", {{"class", "none"}});
  return Html::element("form", form, {{"id", id}});
}

}  // namespace

std::string front_page(const Value& top, const std::string& url) {
  std::string style(shipped("src/publish/front_page.css"));
  Html body = Html::element("h1", "Package index");
  size_t count = 0;
  for (const auto& [project, offers] : top[offers_key].fields())
    body += picker_for(project, offers_in(offers), url, fmt("p{}", count++), style);
  // These links make it the root of a simple index too.
  Html links;
  for (const char* key : {"projects", "_channels"}) {
    for (const std::string& name : names_in(top, key))
      links += Html::element("li", Html::element("a", name, {{"href", sys::percent_encoded(name) + "/"}}));
  }
  body += Html::element("nav", Html::element("h2", "All files") + Html::element("ul", links));
  return Html::page(
      "Package index", style, body,
      Html::element("meta", {},
                    {{"name", "pypi:repository-version"}, {"content", top["meta"]["api-version"].text()}}));
}

}  // namespace wheelsmith::publish
