#include "gates/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gates/files/glob.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"

namespace bailiff::gates {
namespace {

/// From one string, or a list of them.
std::vector<std::string> one_or_more(const json::Value& given) {
  return given.is_string() ? std::vector{std::string(json::string_of(given))} : json::strings_of(given);
}

class PlanReader {
 public:
  PlanReader(const Request& request, const FieldMistakes& mistakes, bool is_template)
      : request_(request), mistakes_(mistakes), is_template_(is_template) {}

  TextsPlan read(const PlanFields& fields) {
    TextsPlan plan = plan_from(fields.texts, fields.context, fields.input);
    if (!fields.rows.is_null()) read_rows(fields.rows, fields.texts, fields.input, plan);
    if (!fields.labels.is_null()) read_labels_path(std::string(json::string_of(fields.labels)), plan);
    return plan;
  }

 private:
  [[nodiscard]] std::string beside_the_gate(const std::string& path) const {
    return request_.gate_file.parent_path() / path;
  }

  TextsPlan plan_from(const json::Value& texts, const json::Value& context, const json::Value& input) {
    const auto patterns = [&](std::string_view name) {
      const auto sources = json::strings_of(json::member(texts, name));
      return std::vector<Pattern>(sources.begin(), sources.end());
    };
    TextsPlan plan{
        .patterns = {patterns("include"), patterns("exclude")},
        .reading = {.encoding = request_.encoding, .is_exact = json::member(texts, "exact") == true},
        .key = json::canonical(texts)};
    for (const std::string& entry : json::strings_of(json::member(texts, "from")))
      add_source(json::pointer_to("/texts/from", plan.from.size()), entry, plan);
    if (const json::Value* split = json::find(texts, "split")) read_split(*split, plan.reading);
    for (const auto& member : json::members(context))
      plan.context.push_back(context_member(member.key(), member.value(), input));
    if (!is_template_ && !input.is_null() && (!plan.context.empty() || plan.reading.splits())) {
      mistakes_.note(
          plan.context.empty() ? "/texts/split" : "/context",
          "is for texts that are read from files. Name them in texts.from, or after the gate file");
    }
    return plan;
  }

  void note_missing(const std::string& pointer, std::string_view entry) {
    mistakes_.note(
        pointer,
        fmt::format("is {}, and there is no such file. Give its path from the gate file's folder", entry));
  }

  void add_source(const std::string& pointer, const std::string& entry, TextsPlan& plan) {
    const std::string& path = plan.from.emplace_back(beside_the_gate(entry));
    if (std::error_code missing;
        request_.arguments.empty() &&
        (is_glob(path) ? matches_of(path).empty() : !std::filesystem::exists(path, missing)))
      note_missing(pointer, entry);
  }

  void read_rows(const json::Value& given, const json::Value& texts, const json::Value& input,
                 TextsPlan& plan) {
    const bool has_slip = mistakes_.mentions("");
    RowsPlan& rows = plan.rows.emplace(RowsPlan{json::optional_string_at(given, "id"),
                                                one_or_more(json::member(given, "input")),
                                                json::optional_string_at(given, "label")});
    plan.key += json::canonical(given);
    for (const std::string& entry : one_or_more(json::member(given, "from")))
      add_source("/rows/from", entry, plan);
    if (plan.from.empty() && request_.arguments.empty() && !request_.needs_arguments && !has_slip)
      mistakes_.note("/rows/from", "is required, unless the table is named after the gate file");
    for (const auto& member : json::members(texts)) {
      if (member.key() != "exact")
        mistakes_.note(json::pointer_to("/texts", member.key()),
                       "cannot go with rows. Give each a gate of its own");
    }
    for (const ContextMember& member : plan.context) {
      if (member.neighbour != 0 || member.is_name)
        mistakes_.note(json::pointer_to("/context", member.name),
                       "must be a file, as a row is judged alone. Any column can go in rows.input");
    }
    for (std::string& column : rows.input) {
      column = text::composed(column);
      if (rows.label && text::folded(column) == text::folded(*rows.label)) {
        mistakes_.note("/rows/label",
                       "is in rows.input too, so the judge would be shown the answer. Take it out");
      } else if (json::find(input, column) != nullptr ||
                 std::ranges::count(plan.context, column, &ContextMember::name) > 0) {
        mistakes_.note(
            "/rows/input",
            fmt::format("has {}, which is the name of a context or of a member of job.input. Rename that",
                        column));
      }
    }
  }

  void read_labels_path(const std::string& entry, TextsPlan& plan) {
    plan.labels = beside_the_gate(entry);
    if (std::error_code missing; !std::filesystem::exists(plan.labels, missing))
      note_missing("/labels", entry);
    if (plan.rows && plan.rows->label)
      mistakes_.note("/labels", "cannot go with rows.label. Keep one of them");
    if (!is_template_)
      mistakes_.note(
          "/labels",
          "is for texts that are read from files. Name them in texts.from, or after the gate file");
  }

  void read_split(const json::Value& split, ReadingRules& reading) {
    if (json::members(split).size() != 1 && !mistakes_.mentions(""))
      mistakes_.note("/texts/split", "must have either heading or pattern, such as {heading: 2}");
    reading.heading = json::integer_at(split, "heading");
    const auto source = json::optional_string_at(split, "pattern");
    if (!source) return;
    // The lines that it is tried on are evened.
    auto pattern = json::Pattern::compile(text::replaced(text::composed(*source), "\u00A0", " "));
    pattern ? void(reading.pattern = std::move(*pattern))
            : mistakes_.note("/texts/split/pattern",
                             "is not a regular expression that can be used: " + pattern.error().reason);
  }

  ContextMember context_member(std::string_view name, const json::Value& given, const json::Value& input) {
    const std::string pointer = json::pointer_to("/context", name);
    ContextMember member{text::composed(name), json::string_at(given, "file"),
                         json::integer_at(given, "neighbour"), json::member(given, "name") == true};
    const bool has_one =
        json::members(given).size() == 1 && (!member.file.empty() || member.neighbour != 0 || member.is_name);
    if (name == "text" || json::find(input, name) != nullptr) {
      mistakes_.note(pointer, "has the name of another member of job.input. Give it another");
    } else if (!has_one && !mistakes_.mentions(json::field_name(pointer))) {
      mistakes_.note(pointer, "must be one of {file: bible.md}, {neighbour: -1} and {name: true}");
    } else if (std::error_code missing;
               !member.file.empty() && !std::filesystem::exists(beside_the_gate(member.file), missing)) {
      note_missing(pointer + "/file", member.file);
    }
    if (!member.file.empty()) member.file = beside_the_gate(member.file);
    return member;
  }

  const Request& request_;
  const FieldMistakes& mistakes_;
  bool is_template_;
};

}  // namespace

bool is_template(const PlanFields& fields, const Request& request) {
  return !request.arguments.empty() || request.needs_arguments ||
         json::find(fields.texts, "from") != nullptr || !fields.rows.is_null();
}

TextsPlan read_plan(const PlanFields& fields, const Request& request, const FieldMistakes& mistakes) {
  return PlanReader(request, mistakes, is_template(fields, request)).read(fields);
}

}  // namespace bailiff::gates
