#include "rules/standing/findings.hpp"

#include <list>
#include <map>
#include <set>

#include "json/parse.hpp"
#include "rules/answers/quotes.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::rules {
namespace {

/// `fault`, or under another contract the first other string beside the quote.
json::Value fault_beside(const Quote& quote, const json::Value& output) {
  if (quote.holder == nullptr || quote.holder == &output) return nullptr;
  if (json::member(*quote.holder, "fault").is_string())
    return json::Value(json::string_at(*quote.holder, "fault"));
  for (const auto& member : json::members(*quote.holder)) {
    if (member.value().is_string() && &member.value() != quote.words)
      return json::Value(json::string_of(member.value()));
  }
  return nullptr;
}

/// Each pair in `lines` says that from this line of the text on, the file's lines count on from that one.
std::int64_t line_in_file(std::int64_t line, const json::Array& lines) {
  std::int64_t found = line;
  for (std::size_t i = 0; i + 1 < lines.size() && lines[i].as_int64() <= line; i += 2)
    found = lines[i + 1].as_int64() + line - lines[i].as_int64();
  return found;
}

/// One string of the input. It is searched only if those before it lack a quote.
struct Source {
  std::string_view member;
  std::string_view text;
  std::optional<QuoteFinder> finder;

  /// Counted from its first line that is not blank.
  std::optional<std::int64_t> line_of(std::string_view quote) {
    if (!finder) finder.emplace(text);
    const auto line = finder->line_of(quote);
    return line ? std::optional(*line - blank_lines_before(text)) : std::nullopt;
  }
};

}  // namespace

bool add_quotes(json::Array& quotes, const Dossier& answered) {
  const std::vector<std::string>& pointers = answered.handoff.policy.quote_pointers;
  if (pointers.empty()) return false;
  const std::size_t before = quotes.size();
  const json::Glance output(answered.texts->output);
  for (const Quote& quote : quotes_in(*output, pointers)) {
    if (quote.words->is_string())
      quotes.emplace_back(
          json::Object{{"quote", json::string_of(*quote.words)}, {"fault", fault_beside(quote, *output)}});
  }
  return quotes.size() > before;
}

json::Array findings_from(const json::Array& quotes, const json::Value& input, const Item& item) {
  const json::Value places = item.places;
  const auto row = line_of_row(item.places);
  const auto is_own = [&](std::string_view member) {
    return member == "text" || (row && json::find(places, member) == nullptr);
  };
  std::list<Source> sources;
  for (const auto& member : json::members(input)) {
    if (member.value().is_string())
      sources.insert(is_own(member.key()) ? sources.begin() : sources.end(),
                     {member.key(), json::string_of(member.value())});
  }
  const auto file_of = [&](std::string_view member) {
    const auto file = json::optional_string_at(json::member(places, member), "file");
    return json::string_or_null(!file && member == "text" && !item.source.empty() ? item.resource_id : file);
  };
  json::Array findings;
  // Several votes may quote the same words, and one that names no other fault adds nothing.
  std::map<std::string_view, std::set<std::string_view>> faults;
  for (const json::Value& quote : quotes) {
    std::set<std::string_view>& named = faults[json::string_of(quote.at("quote"))];
    const std::string_view fault = json::string_of(quote.at("fault"));
    if ((fault.empty() && !named.empty()) || !named.insert(fault).second) continue;
    json::Object finding{{"file", file_of("text")}, {"line", row ? json::Value(*row) : json::Value()}};
    for (Source& source : sources) {
      const auto line = source.line_of(json::string_of(quote.at("quote")));
      if (!line) continue;
      if (row && is_own(source.member)) break;
      finding["file"] = file_of(source.member);
      if (!finding["file"].is_null())
        finding["line"] =
            line_in_file(*line, json::elements(json::member(json::member(places, source.member), "lines")));
      break;
    }
    finding.insert(quote.as_object().begin(), quote.as_object().end());
    findings.emplace_back(std::move(finding));
  }
  return findings;
}

}  // namespace bailiff::rules
