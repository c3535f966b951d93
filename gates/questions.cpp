#include "gates/questions.hpp"

#include <algorithm>
#include <unordered_map>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "gates/files/walk.hpp"
#include "gates/ledger.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "messages/handoff_schema.hpp"
#include "platform/text.hpp"
#include "rules/intake/evening.hpp"
#include "rules/intake/intake.hpp"
#include "rules/intake/parts.hpp"

namespace bailiff::gates {
namespace {

std::string_view source_of(const Collection& texts) {
  return texts.is_gates_own() ? "texts.from" : "arguments";
}

/// As a judge is told it: not by the way to it from the gate file, nor by how a file system spells it.
json::Value shown_name(std::string_view name) {
  while (name.starts_with("../")) name.remove_prefix(3);
  return json::Value(rules::evened(name));
}

json::Object place_in(const std::string& file, const std::vector<std::int64_t>& lines) {
  json::Object place{{"file", file}};
  if (lines.size() > 2 || (!lines.empty() && lines[1] != 1))
    place["lines"] = json::Array(lines.begin(), lines.end());
  return place;
}

/// As the runtime will make it. `handoff` has passed its checks.
json::Value question_in(json::Value handoff, bool names_its_subject) {
  std::ignore = handoff_schema().admit(handoff);
  return rules::extract_question(handoff, names_its_subject);
}

/// It looks like a way to show a judge a file, and is none.
void mention_references(const Gate& gate, const Request& request) {
  const json::Value* references = gate.handoff.if_contains("artifact_refs");
  for (const std::string& name :
       references != nullptr ? json::strings_of(*references) : std::vector<std::string>()) {
    if (std::error_code missing; !is_regular_file(request.gate_file.parent_path() / name, missing)) continue;
    request.notify(
        fmt::format("artifact_refs gives a judge only the name {0}. To show it that file, write context: "
                    "{{notes: {{file: {0}}}}}",
                    name));
  }
}

}  // namespace

Questions::Questions(Request request) : request_(std::move(request)), gates_(read_gates(request_)) {
  if (request_.needs_arguments && request_.arguments.empty()) gates_.clear();
  std::vector<std::filesystem::path> own_files = request_.own_files;
  for (const Gate& gate : gates_) {
    for (const ContextMember& member : gate.texts ? gate.texts->context : std::vector<ContextMember>()) {
      if (!member.file.empty()) own_files.emplace_back(member.file);
    }
    if (gate.texts && !gate.texts->labels.empty()) own_files.emplace_back(gate.texts->labels);
  }
  for (const Gate& gate : gates_)
    gate.texts ? read_template(gate, own_files) : questions_.push_back({&gate, PackedHash(gate.fingerprint)});
  if (templates_.size() > 1) put_in_order();
  if (request_.ledger) check_ledger();
}

void Questions::check_ledger() {
  std::set<std::string> unused;
  for (const Question& question : questions_) {
    if (!is_in_the_ledger(question)) continue;
    const Submission submission = check_fully(question);
    for (const std::string& name : request_.ledger->names_on(question.fingerprint.text())) {
      const auto is_it = [&](const Recorded& one) { return one.verdict.handoff.id.ends_with(name); };
      if (std::ranges::none_of(submission.recorded, is_it)) unused.insert(request_.ledger->path_of(name));
    }
  }
  if (unused.empty()) return;
  request_.notify(
      fmt::format("These entries of the ledger carry no pass, as they are not signed by {}, or quote what is "
                  "not in the text: {}.",
                  request_.ledger->has_keys() ? "one of ledger_keys" : "the key that they name",
                  text::first_few({unused.begin(), unused.end()}, 3)));
}

bool Questions::is_in_the_ledger(const Question& question) const {
  return request_.ledger && question.gate->is_semantic && question.aside == nullptr &&
         !request_.ledger->names_on(question.fingerprint.text()).empty();
}

Location Questions::location_of(const Question& question) const {
  if (!question.gate->texts) return {request_.gate_file, static_cast<std::int64_t>(question.gate->line)};
  const Collection& texts = *templates_.at(question.gate).texts;
  const Text& text = texts.texts()[question.text];
  const std::size_t first_line = texts.rows() != nullptr ? 0 : 1;
  return {texts.file_of(text).typed, first_line < text.lines.size() ? text.lines[first_line] : 1};
}

Location Questions::location_of(const Question& question, const json::Value& finding) const {
  const auto file = json::optional_string_at(finding, "file");
  const auto line = json::optional_integer_at(finding, "line");
  return file && line ? Location{request_.gate_file.parent_path() / *file, *line} : location_of(question);
}

void Questions::read_template(const Gate& gate, const std::vector<std::filesystem::path>& own_files) {
  const TextsPlan& plan = *gate.texts;
  const auto alike =
      std::ranges::find(templates_, plan.key, [](const auto& other) { return other.first->texts->key; });
  auto known = alike != templates_.end() ? alike->second.texts
                                         : std::make_shared<Collection>(request_, plan, own_files);
  Template& own = templates_[&gate] = {std::move(known)};
  Collection& texts = *own.texts;
  read_shared(gate, own);
  mention_references(gate, request_);

  json::Value question = question_in(gate.handoff, false);
  json::Object& input = question.at("input").as_object() = own.shared;
  const bool has_more_to_check = gate.handoff.contains("forbidden_text") ||
                                 gate.handoff.contains("handoff_id") ||
                                 json::find(gate.handoff.at("job"), "fingerprint") != nullptr;
  const std::size_t before = questions_.size();
  for (std::size_t i = 0; texts.has(i); ++i) {
    if (!texts.texts()[i].is_selected) continue;
    Question& one = questions_.emplace_back(Question{&gate, {}, i});
    fill_input(input, one);
    const std::string canonical = json::canonical(question);
    one.fingerprint = PackedHash(hash_of(canonical));
    const std::string& name = texts.texts()[i].name;
    if (has_more_to_check || std::ssize(canonical) > gate.max_question_bytes || name.size() > max_id_length ||
        text::has_control_character(name))
      check_fully(one);
  }
  texts.check_selection();
  if (!plan.labels.empty()) own.labels.emplace(request_, plan, texts);
  if (gate.handoff.contains("handoff_id") && questions_.size() > before + 1)
    refuse_at(gate, "/handoff_id",
              "handoff_id is given to two different handoffs. Give each its own, or leave it out.");
  const auto neighbour =
      std::ranges::find_if(plan.context, [](const ContextMember& one) { return one.neighbour != 0; });
  if (neighbour != plan.context.end() && texts.is_bare()) {
    refuse_at(gate, json::pointer_to("/context", neighbour->name),
              fmt::format("this gate shows each text its neighbour, and {} is given alone. Name its folder, "
                          "or list its place in texts.from.",
                          texts.file_of(texts.texts().front()).typed));
  }
}

void Questions::read_shared(const Gate& gate, Template& into) const {
  into.shared = gate.handoff.at("job").at("input").as_object();
  if (!gate.texts->rows) into.shared.stable_erase("text");
  for (const ContextMember& member : gate.texts->context) {
    if (member.file.empty()) continue;
    const Section whole = std::move(
        read_sections(member.file, {.encoding = request_.encoding, .is_exact = gate.texts->reading.is_exact})
            .all.front());
    if (text::trimmed(whole.text).empty())
      request_.notify(fmt::format("{}: this context is empty.", member.file));
    into.shared[member.name] = whole.text;
    into.places[member.name] = place_in(text::repaired(id_of(member.file, request_.gate_file)), whole.lines);
  }
  for (const auto& member : into.shared)
    into.parts[rules::part_for(member.key())] = json::hash(member.value());
}

Label Questions::label_of(const Question& question) const {
  if (!question.gate->texts) return std::nullopt;
  const Template& own = templates_.at(question.gate);
  const Text& text = own.texts->texts()[question.text];
  return own.labels ? own.labels->of(text) : text.label;
}

json::Object Questions::bind_labels(const Gate& gate, const json::Value& bound) {
  return templates_.at(&gate).labels.value().bind(bound);
}

const Rows* Questions::rows_of(const Gate& gate) const {
  return gate.texts ? templates_.at(&gate).texts->rows() : nullptr;
}

Submission Questions::check_fully(const Question& question) {
  auto submission = rules::intake(handoff_for(question), local_caller().name);
  if (submission) return std::move(*submission);
  const Problem& problem = submission.error();
  if (const json::Value* entry = problem.extra.if_contains("entry"))
    request_.ledger->refuse(json::string_of(*entry), problem.detail);
  const bool could_be_split = problem.code == Code::too_large && !question.gate->texts->reading.splits() &&
                              !question.gate->texts->rows;
  refuse_at(*question.gate, problem.pointer.value_or(""),
            fmt::format("with {}: {}{}", origin_of(question), problem.detail,
                        could_be_split ? " texts.split makes an item of each chapter." : ""));
}

void Questions::refuse_at(const Gate& gate, const std::string& pointer, std::string_view message) const {
  const json::Item& source = gate.texts->source;
  throw BadInput(text::printable(
      json::mistake_in(request_.gate_file, source.document.line_of(source.pointer + pointer), message)
          .message));
}

void Questions::put_in_order() {
  std::unordered_map<std::string_view, std::size_t> places;
  for (const Question& question : questions_) places.emplace(resource_of(question), places.size());
  std::ranges::stable_sort(questions_, {},
                           [&](const Question& question) { return places.at(resource_of(question)); });
}

void Questions::for_each_neighbour(
    const Question& question, const std::function<void(const ContextMember&, std::size_t)>& visit) const {
  Collection& texts = *templates_.at(question.gate).texts;
  for (const ContextMember& member : question.gate->texts->context) {
    const std::int64_t place = static_cast<std::int64_t>(question.text) + member.neighbour;
    if (member.neighbour != 0 && place >= 0 && texts.has(place)) visit(member, place);
  }
}

// What all items share comes first, and the text last.
void Questions::fill_input(json::Object& input, const Question& question) {
  const Template& own = templates_.at(question.gate);
  while (input.size() > own.shared.size()) input.erase(input.end() - 1);
  if (const Rows* rows = own.texts->rows()) {
    for (auto& member : rows->input_of(question.text)) input[member.key()] = std::move(member.value());
    return;
  }
  for (const ContextMember& member : question.gate->texts->context) {
    if (member.is_name) input[member.name] = shown_name(own.texts->texts()[question.text].name);
  }
  for_each_neighbour(question, [&](const ContextMember& member, std::size_t place) {
    input[member.name] = own.texts->words_of(place);
  });
  input["text"] = own.texts->words_of(question.text);
}

const std::string& Questions::resource_of(const Question& question) const {
  const Gate& gate = *question.gate;
  return gate.texts && !gate.handoff.contains("resource_id")
             ? templates_.at(&gate).texts->texts()[question.text].name
             : gate.resource_id;
}

std::string Questions::origin_of(const Question& question) const {
  if (!question.gate->texts) return fmt::format("{}:{}", request_.gate_file.string(), question.gate->line);
  const Collection& texts = *templates_.at(question.gate).texts;
  const Text& text = texts.texts()[question.text];
  return texts.file_of(text).typed + text.name.substr(texts.file_of(text).id.size());
}

std::vector<std::string> Questions::files() const {
  std::vector<std::string> all;
  for (const auto& [gate, own] : templates_) {
    for (const Text& text : own.texts->texts()) {
      if (text.section == 0) all.push_back(own.texts->file_of(text).typed);
    }
    for (const ContextMember& member : gate->texts->context) all.push_back(member.file);
    all.push_back(gate->texts->labels);
  }
  return all;
}

json::Object Questions::item_for(const Question& question, bool asks_erased) const {
  if (!question.gate->texts) return {};
  const Template& own = templates_.at(question.gate);
  const auto place_of = [&](std::size_t index) {
    const Text& text = own.texts->texts()[index];
    const std::string& file = own.texts->file_of(text).id;
    return own.texts->rows() != nullptr ? json::Object{{"file", file}, {"row", text.lines.front()}}
                                        : place_in(file, text.lines);
  };
  json::Object item{{"source", source_of(*own.texts)}};
  json::Object places = own.places;
  for_each_neighbour(question, [&](const ContextMember& member, std::size_t place) {
    json::Object& theirs = places[member.name].emplace_object() = place_of(place);
    if (const json::Value name(own.texts->texts()[place].name); theirs["file"] != name) theirs["item"] = name;
  });
  if (json::Object place = place_of(question.text);
      place.size() > 1 || place["file"] != json::Value(resource_of(question)))
    places["text"] = std::move(place);
  if (!places.empty()) item["places"] = std::move(places);
  if (asks_erased) item["ask_erased"] = true;
  if (const Label label = label_of(question)) item["label"] = *label ? "pass" : "reject";
  const auto past = own.pasts.find(question.text);
  if (past == own.pasts.end()) return item;
  if (const auto& formerly = past->second.formerly) item["formerly"] = *formerly;
  if (past->second.is_new) item["is_new"] = true;
  return item;
}

json::Object Questions::handoff_for(const Question& question, bool asks_erased) {
  json::Object handoff = question.gate->handoff;
  if (question.gate->is_semantic) handoff["item"] = item_for(question, asks_erased);
  if (is_in_the_ledger(question))
    handoff["item"].as_object()["ledger"] = request_.ledger->terms_on(question.fingerprint.text());
  if (question.aside != nullptr) {
    for (const auto* name : {"panel", "handoff_id"}) handoff.stable_erase(name);
    handoff["target_worker_class"] = question.aside->worker_class;
    handoff["item"].as_object()["aside"] = name_of(question.aside->aside);
  }
  if (!question.gate->texts) return handoff;
  handoff["item"].as_object()["shared_parts"] = templates_.at(question.gate).shared.size();
  handoff["resource_id"] = resource_of(question);
  fill_input(handoff["job"].at("input").as_object() = templates_.at(question.gate).shared, question);
  return handoff;
}

json::Object Questions::model_for(const Gate& gate) const {
  json::Object model = gate.handoff;
  model.erase("handoff_id");
  json::Object& job = model["job"].as_object();
  job.erase("fingerprint");
  job["input"].emplace_object();
  model["resource_id"] = gate.resource_id;
  if (gate.texts) model["item"] = {{"source", source_of(*templates_.at(&gate).texts)}};
  return model;
}

json::Object Questions::preview_for(const Question& question, bool asks_erased) const {
  json::Object preview(4);
  preview["resource_id"] = resource_of(question);
  preview["fingerprint"] = question.fingerprint.text();
  preview["item"] = item_for(question, asks_erased);
  if (!question.gate->texts) {
    preview["parts"] = rules::parts_of(question_in(question.gate->handoff, true));
    return preview;
  }
  const Template& own = templates_.at(question.gate);
  const std::vector<Text>& texts = own.texts->texts();
  json::Object parts = own.parts;
  for (const ContextMember& member : question.gate->texts->context) {
    if (member.is_name)
      parts[rules::part_for(member.name)] = json::hash(shown_name(texts[question.text].name));
  }
  for_each_neighbour(question, [&](const ContextMember& member, std::size_t place) {
    parts[rules::part_for(member.name)] = texts[place].hash.text();
  });
  parts["text"] = texts[question.text].hash.text();
  preview["parts"] = std::move(parts);
  return preview;
}

std::vector<std::string> Questions::recognise(const Gate& gate,
                                              const std::function<void(const TakeItem&)>& for_each_known) {
  Template& own = templates_.at(&gate);
  const Collection& texts = *own.texts;
  // Such items are not named after their texts, or have other texts beside these.
  const auto is_namesake = [&](const auto& other) {
    return other.first->name == gate.name && other.second.texts != own.texts;
  };
  if (gate.handoff.contains("resource_id") || std::ranges::any_of(templates_, is_namesake)) return {};
  const auto has_file = [this](const std::string& id) {
    std::error_code missing;
    return exists(request_.gate_file.parent_path() / id, missing);
  };
  // An item that is where it was bears on no other, so it is not kept in memory.
  const std::vector<Text>& all = texts.texts();
  boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> places(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) places.emplace(all[i].name, i);
  std::vector<bool> stays(all.size());
  std::vector<KnownItem> known;
  for_each_known([&](const json::Value& item) {
    const std::string_view source = json::string_of(json::member(item, "source"));
    if (source.empty()) return;
    const auto place = places.find(json::string_of(json::member(item, "resource_id")));
    if (place != places.end() && json::member(item, "is_gone") != true &&
        json::string_of(json::member(item, "text_hash")) == all[place->second].hash.text()) {
      stays[place->second] = true;
      return;
    }
    KnownItem& one = known.emplace_back(
        KnownItem{json::string_at(item, "resource_id"), json::string_at(item, "file"),
                  json::string_at(item, "text_hash"), json::member(item, "is_gone") == true});
    one.was_looked_for = (texts.is_all_of_gate() && source == source_of(texts)) || texts.covers(one.file) ||
                         (texts.is_all_of_gate() && !has_file(one.file));
  });
  std::erase_if(known, [&](const KnownItem& one) {
    const auto place = places.find(one.name);
    return !one.is_gone && place != places.end() && stays[place->second];
  });
  if (known.empty()) return {};
  std::vector<PresentText> present;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!stays[i]) present.push_back({all[i].name, all[i].hash.text()});
  }
  Renames renames = renames_between(known, present, has_file);
  for (std::size_t i = 0; i < present.size(); ++i) {
    Renames::Past& past = renames.pasts[i];
    if (past.formerly || past.is_new) own.pasts.emplace(places.at(present[i].name), std::move(past));
  }
  return std::move(renames.gone);
}

}  // namespace bailiff::gates
