#include "rules/evidence/copies.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/strings.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/intake/sessions.hpp"

namespace bailiff::rules {
namespace {

// Sizes are without white space.
constexpr std::size_t passage_bytes = 24;
constexpr std::size_t passage_step = 8;
/// Two texts may share a phrase or a refrain by chance, but not this much.
constexpr std::size_t telling_bytes = 160;
/// The input's main text counts even if it is short. Its other strings may be labels that many inputs share.
constexpr std::size_t least_main_text_bytes = 8;
constexpr std::string_view erased = "[erased]";

std::string squeezed(std::string_view text) {
  std::string kept;
  std::ranges::copy_if(text, std::back_inserter(kept), [](unsigned char byte) { return byte > ' '; });
  return kept;
}

std::size_t passage_at(std::string_view text, std::size_t at) {
  return std::hash<std::string_view>()(text.substr(at, passage_bytes));
}

std::set<std::size_t> passages_beside(std::string_view part, const json::Value& question) {
  std::vector<std::string_view> texts;
  for (const auto& member : json::members(question)) {
    if (member.key() != part) json::add_strings(member.value(), texts);
  }
  std::set<std::size_t> passages;
  for (const std::string_view text : texts) {
    const std::string kept = squeezed(text);
    for (std::size_t at = 0; at + passage_bytes <= kept.size(); ++at) passages.insert(passage_at(kept, at));
  }
  return passages;
}

}  // namespace

void Copies::look_for(const Dossier& dossier) {
  if (const auto& pruned = dossier.handoff.pruned) return void(hashes_.insert(pruned->input_hash));
  const json::Value question = read_part(dossier.texts->question);
  const std::string_view own_part = dossier.handoff.semantic ? "input" : "instructions";
  std::vector<std::string_view> texts;
  json::add_strings(json::member(question, own_part), texts);
  const std::string main =
      texts.empty() ? "" : squeezed(std::ranges::max(texts, {}, &std::string_view::size));
  if (main.size() >= least_main_text_bytes && main.size() < 2 * telling_bytes) short_texts_.insert(main);
  std::vector<json::Value> outputs;
  outputs.push_back(read_part(dossier.texts->output));
  for (const auto& [seat, vote] : dossier.texts->votes) outputs.push_back(read_part(vote));
  for (const json::Value& output : outputs) json::add_strings(output, texts);

  // An answer may cite the rubric, which is about every resource.
  const std::set<std::size_t> shared = passages_beside(own_part, question);
  const auto known = std::ssize(passages_);
  for (const std::string_view text : texts) {
    const std::string kept = squeezed(text);
    for (std::size_t at = 0; at + passage_bytes <= kept.size(); at += passage_step) {
      if (!shared.contains(passage_at(kept, at))) passages_.push_back(passage_at(kept, at));
    }
  }
  std::sort(passages_.begin() + known, passages_.end());
  std::inplace_merge(passages_.begin(), passages_.begin() + known, passages_.end());
  passages_.erase(std::ranges::unique(passages_).begin(), passages_.end());
}

void Copies::look_for(const JournalEntry& entry) {
  if (const json::Value* copies = entry.facts.if_contains("copies")) {
    for (std::string& hash : json::strings_of(*copies)) hashes_.insert(std::move(hash));
  }
}

bool Copies::is_copy(std::string_view text) const {
  if (!hashes_.empty() && (hashes_.contains(json::hash(json::Value(text))) ||
                           hashes_.contains(json::hash(json::Object{{"text", text}}))))
    return true;
  const std::string kept = squeezed(text);
  if (std::ranges::any_of(short_texts_,
                          [&](const auto& whole) { return kept.find(whole) != std::string::npos; }))
    return true;
  std::size_t shared = 0;
  std::size_t shared_until = 0;
  for (std::size_t at = 0; at + passage_bytes <= kept.size() && shared < telling_bytes; ++at) {
    if (!std::ranges::binary_search(passages_, passage_at(kept, at))) continue;
    shared += at + passage_bytes - std::max(at, shared_until);
    shared_until = at + passage_bytes;
  }
  if (shared >= telling_bytes || (shared > 0 && 2 * shared >= kept.size())) return true;
  // A program may keep JSON inside a string.
  if (text.find('"') == std::string_view::npos) return false;
  auto inner = json::parse(text);
  return inner && !erase_in(*inner).empty();
}

std::set<Hash> Copies::erase_in(json::Value& document) const {
  std::set<Hash> found;
  if (document.is_string() && is_copy(json::string_of(document))) {
    found.insert(json::hash(document));
    document = erased;
  } else if (json::Array* elements = document.if_array()) {
    for (json::Value& element : *elements) found.merge(erase_in(element));
  } else if (json::Object* members = document.if_object()) {
    json::Object kept;
    for (auto& member : *members) {
      found.merge(erase_in(member.value()));
      std::string key = member.key();
      if (is_copy(key)) {
        found.insert(json::hash(json::Value(key)));
        for (std::size_t number = kept.size(); members->contains(key) || kept.contains(key); ++number)
          key = fmt::format("{} {}", erased, number);
      }
      kept.emplace(key, std::move(member.value()));
    }
    *members = std::move(kept);
  }
  return found;
}

Transaction without_copies(const Session& session, std::string_view state, const Copies& copies,
                           const Occasion& occasion) {
  json::Value document = read_part(state);
  if (copies.erase_in(document).empty()) return {};
  const Checkpoint cleaned{session.id, session.revision,
                           std::make_shared<const std::string>(json::write(document)), json::hash(document)};
  return {.session = *advance_session(session, cleaned, occasion)};
}

}  // namespace bailiff::rules
