#include "gates/labels_file.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"
#include "platform/unicode.hpp"

namespace bailiff::gates {
namespace {

/// Short, as all of a gate's bindings share one checkpoint.
std::string short_mark(std::string_view prefix, const Hash& hash) {
  return id_from(prefix, hash).substr(0, prefix.size() + 16);
}

}  // namespace

LabelsFile::LabelsFile(const Request& request, const TextsPlan& plan, const Collection& texts)
    : request_(&request),
      texts_(&texts),
      file_(plan.labels),
      labels_(read_labels({.file = file_, .encoding = request.encoding, .notify = request.notify},
                          plan.label_words)) {
  auto idle = labels_;
  for (const Text& text : texts.texts()) idle.erase(text::composed(text.name));
  if (idle.empty() || (!texts.is_all_of_gate() && idle.size() < labels_.size())) return;
  std::vector<std::string> names;
  names.reserve(idle.size());
  for (const auto& label : idle) names.push_back(label.first);
  std::vector<std::string> unlabelled;
  for (const Text& text : texts.texts()) {
    if (!of(text)) unlabelled.push_back(text.name);
  }
  const auto meant = text::likely_meant(names.front(), unlabelled);
  request.notify(fmt::format("{}: these labels are not used, as no item has the name: {}. {}", file_,
                             text::first_few(std::move(names), 3),
                             meant ? fmt::format("Did you mean {}?", *meant)
                                   : fmt::format("Items are named like {}.", texts.texts().back().name)));
}

Label LabelsFile::of(const Text& text) const {
  const auto label = labels_.find(text::composed(text.name));
  return label != labels_.end() ? Label(label->second) : std::nullopt;
}

json::Object LabelsFile::bind(const json::Value& bound) {
  json::Object bindings;
  for (const auto& [name, passes] : labels_) {
    const std::string key = short_mark("", hash_of(name));
    const json::Value& before = json::member(bound, key);
    if (json::string_of(before).starts_with(passes ? '+' : '-')) bindings[key] = before;
  }
  std::vector<std::string> outdated;
  for (const Text& text : texts_->texts()) {
    const auto label = labels_.find(text::composed(text.name));
    if (label == labels_.end()) continue;
    const json::Value now(short_mark(label->second ? "+" : "-", text.hash.text()));
    if (bindings.emplace(short_mark("", hash_of(label->first)), now).first->value() == now) continue;
    outdated.push_back(text.name);
    labels_.erase(label);
  }
  if (outdated.empty()) return bindings;
  request_->notify(
      fmt::format("{}: these labels are outdated, and not used, as the text has changed since: {}. "
                  "Change each to the right label for the new text. To keep one as it is, delete its line, "
                  "repeat this command, and add the line again.",
                  file_, text::first_few(std::move(outdated), 3)));
  return bindings;
}

}  // namespace bailiff::gates
