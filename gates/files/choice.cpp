#include "gates/files/choice.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

/// Past this many files, a message names only the first, and its options go by endings.
constexpr std::size_t most_named = 8;

enum class Fate { taken, unsettled, left_out, deselected };

Fit closest(const std::vector<Pattern>& patterns, const Entry& entry) {
  Fit best = Fit::none;
  for (const Pattern& pattern : patterns) best = std::max(best, pattern.fit(entry.spellings));
  return best;
}

bool is_plain_prose(const Entry& entry) {
  return entry.kind == FileKind::prose && entry.link == Link::none;
}

Fate fate_of(const Entry& entry, const Selection& selection, bool narrows) {
  if (selection.excludes(entry)) return Fate::deselected;
  const Fit fit = selection.closest_include(entry);
  if (entry.is_named || fit == Fit::name) return Fate::taken;
  if (entry.kind != FileKind::prose && entry.kind != FileKind::other_text) return Fate::left_out;
  if (narrows && fit == Fit::none) return Fate::deselected;
  if (is_plain_prose(entry)) return Fate::taken;
  return (fit == Fit::wildcard || entry.is_globbed) && entry.link != Link::to_other ? Fate::taken
                                                                                    : Fate::unsettled;
}

std::string_view words_for(FileKind kind, bool is_one) {
  switch (kind) {
    case FileKind::hidden: return "hidden";
    case FileKind::backup: return is_one ? "backup or lock file" : "backups or lock files";
    case FileKind::litter: return is_one ? "system file" : "system files";
    case FileKind::binary: return "binary";
    default: return "of bailiff's own";
  }
}

std::string options_for(std::string_view option, const std::vector<const Entry*>& entries) {
  std::vector<std::string> words;
  std::set<std::string> given;
  for (const Entry* entry : entries) {
    const std::filesystem::path path = entry->spellings.typed;
    const bool by_ending = entries.size() > most_named && path.has_extension() && entry->link == Link::none &&
                           entry->kind == FileKind::other_text;
    const std::string pattern =
        by_ending ? "*" + path.extension().string() : path.lexically_normal().string();
    if (given.insert(pattern).second)
      words.push_back(fmt::format("{} {}", option,
                                  text::shell_word(pattern.starts_with('-') ? "./" + pattern : pattern)));
  }
  return text::joined(words, " ");
}

}  // namespace

Selection::Selection(const Patterns& of_command, const Patterns& of_gate)
    : all_(of_command), typed_excludes_(of_command.exclude) {
  std::ranges::copy(of_gate.include, std::back_inserter(all_.include));
  std::ranges::copy(of_gate.exclude, std::back_inserter(all_.exclude));
}

// To name a file outranks the gate file. It does not outrank --exclude, as the shell may have named it.
bool Selection::excludes(const Entry& entry) const {
  return closest(entry.is_named ? typed_excludes_ : all_.exclude, entry) != Fit::none;
}

Fit Selection::closest_include(const Entry& entry) const {
  return closest(all_.include, entry);
}

Choice choose(const std::vector<Entry>& entries, const Selection& selection) {
  const bool narrows = std::ranges::any_of(entries, [&](const Entry& entry) {
    return is_plain_prose(entry) && !entry.is_extra && selection.closest_include(entry) != Fit::none;
  });
  Choice choice;
  for (const Entry& entry : entries) {
    switch (fate_of(entry, selection, narrows)) {
      case Fate::taken: choice.taken.push_back(&entry); break;
      case Fate::unsettled: choice.unsettled.push_back(&entry); break;
      case Fate::left_out: ++choice.left_out[entry.kind]; break;
      case Fate::deselected: ++choice.deselected; break;
    }
  }
  return choice;
}

std::string left_out_of(const Choice& choice) {
  std::vector<std::string> counts;
  counts.reserve(choice.left_out.size() + 1);
  for (const auto& [kind, count] : choice.left_out)
    counts.push_back(fmt::format("{} {}", count, words_for(kind, count == 1)));
  if (choice.deselected > 0) counts.push_back(fmt::format("{} by include or exclude", choice.deselected));
  return text::joined(counts, ", ");
}

std::string how_to_settle(const Choice& choice) {
  const std::size_t count = choice.unsettled.size();
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count; ++i) {
    const Entry& entry = *choice.unsettled[i];
    names.push_back(std::filesystem::path(entry.spellings.typed).lexically_normal().string() +
                    (entry.link == Link::none ? "" : " (a link to " + entry.target + ")"));
  }
  return fmt::format(
      "Nothing was sent, as {0} not among the folder's prose, and may hold a secret: {1}.\n"
      "To leave {2} out, add: {3}\n"
      "To judge {2} too, add: {4}",
      count == 1 ? "1 file is" : fmt::format("{} files are", count),
      text::first_few(std::move(names), most_named), count == 1 ? "it" : "them",
      options_for("--exclude", choice.unsettled), options_for("--include", choice.unsettled));
}

}  // namespace bailiff::gates
