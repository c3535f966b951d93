#include "rules/intake/parts.hpp"

#include <algorithm>

#include "json/write.hpp"

namespace bailiff::rules {

bool has_context(const json::Value& input) {
  return json::members(input).size() > 1 && json::member(input, "text").is_string();
}

bool is_about_a_row(const json::Value& question) {
  const json::Value& input = json::member(question, "input");
  return json::find(question, "subject_id") == nullptr && !json::members(input).empty() &&
         !json::member(input, "text").is_string();
}

bool is_about_the_subject(std::string_view member) {
  return member == "subject_id" || member == "artifact_refs" || member == "input_fingerprints";
}

Outline outline_of(const json::Value& question, std::int64_t question_bytes,
                   std::optional<std::int64_t> shared_parts) {
  // No provider caches less than 512 tokens.
  constexpr std::int64_t shortest_opening = 2048;
  const json::Value* input = json::find(question, "input");
  if (input == nullptr) return {};
  const auto members = static_cast<std::int32_t>(json::members(*input).size());
  const Outline plain{is_about_a_row(question) ? members : has_context(*input) ? members - 1 : 0};
  if (question_bytes < shortest_opening) return plain;
  std::string opening;
  const auto add = [&](const auto& member) {
    opening.append(member.key()).append(json::write(member.value()));
  };
  for (const auto& member : question.get_object()) {
    if (member.key() != "input" && !is_about_the_subject(member.key())) add(member);
  }
  const auto shared =
      static_cast<std::int32_t>(std::min<std::int64_t>(shared_parts.value_or(1), plain.parts));
  std::int32_t left = shared;
  for (const auto& member : json::members(*input)) {
    if (member.key() != "text" && left-- > 0) add(member);
  }
  if (std::ssize(opening) < shortest_opening) return plain;
  return {plain.parts, shared, std::min(std::ssize(opening), question_bytes), short_hash_of(opening)};
}

json::Object parts_of(const json::Value& question, const ItemTerms& terms) {
  json::Object parts;
  const json::Value& input = json::member(question, "input");
  if (line_of_row(terms.places)) {
    json::Object row;
    for (const auto& member : json::members(input)) {
      std::ssize(parts) < terms.shared_parts
          ? void(parts[part_for(member.key())] = json::hash(member.value()))
          : void(row.insert(member));
    }
    parts["text"] = json::hash(std::move(row));
  } else if (json::member(input, "text").is_string()) {
    for (const auto& member : input.get_object()) parts[part_for(member.key())] = json::hash(member.value());
  } else {
    parts["text"] = json::hash(input);
  }
  json::Object rest;
  for (const auto& member : json::members(question)) {
    if (member.key() != "input" && member.key() != "rubric" && member.key() != "return_contract")
      rest.insert(member);
  }
  parts["rubric"] = json::hash(json::member(question, "rubric"));
  parts["instructions"] = json::hash(std::move(rest));
  parts["contract"] = json::hash(json::member(question, "return_contract"));
  return parts;
}

std::string part_for(std::string_view member) {
  return member == "text" ? "text" : std::string("context:").append(member);
}

std::vector<std::string> changed_parts(const json::Object& before, const json::Object& after) {
  std::vector<std::string> names;
  for (const auto& part : after) {
    const json::Value* was = before.if_contains(part.key());
    if (was == nullptr || *was != part.value()) names.emplace_back(part.key());
  }
  for (const auto& part : before) {
    if (!after.contains(part.key())) names.emplace_back(part.key());
  }
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return name == "text"                 ? 0
           : name.starts_with("context:") ? 1
           : name == "rubric"             ? 2
           : name == "instructions"       ? 3
                                          : 4;
  });
  return names;
}

}  // namespace bailiff::rules
