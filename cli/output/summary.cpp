#include "cli/output/summary.hpp"

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_named_items = 3;
constexpr std::int64_t max_listed_passes = 20;
constexpr std::size_t max_listed_flips = 100;

void print_list(std::string_view heading, Tone tone, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  print_line(heading, tone);
  for (const std::string& line : lines) print_line("  " + line);
  print_line();
}

}  // namespace

void Summary::Mentions::add(const Row& row, std::string more, std::size_t most) {
  if (++count <= most) first.push_back({row.name, row.gate, std::move(more)});
}

void Summary::add(std::size_t place, Row row, const json::Value& standing, gates::Label label) {
  trust_.add(standing, label);
  ++count_;
  accepted_ += row.exit == Exit::ok ? 1 : 0;
  exit_ = std::max(exit_, row.exit);
  ++standings_[row.awaits_acceptance ? Standing::reject : row.standing];
  ++answered_[row.answered];
  gates_.insert(row.gate);
  folded_ += row.is_folded ? 1 : 0;
  has_flagged_ = has_flagged_ || row.standing == Standing::flagged;
  can_be_retried_ = can_be_retried_ || row.can_be_retried;
  awaits_acceptance_ = awaits_acceptance_ || row.awaits_acceptance;
  if (!story_ && !row.story.empty()) story_ = Mention{row.name, row.gate, row.story};
  if (!row.flip.empty()) flips_.add(row, ": " + row.flip, max_listed_flips);
  if (row.standing == Standing::pass && row.concerns.empty() && ++clean_passes_ <= max_listed_passes)
    passes_.emplace(place, Mention{row.name, row.gate});
  for (auto& [suffix, concern] : row.concerns) {
    if (concern.heading == "Rejected") {
      rejects_.emplace_back(std::move(concern), Mentions()).second.add(row, std::move(suffix), 1);
      continue;
    }
    const auto [group, is_new] = concerns_.try_emplace(std::move(concern));
    if (is_new) order_of_concerns_.push_back(&group->first);
    group->second.add(row, std::move(suffix), max_named_items);
  }
}

std::vector<std::string> Summary::words_for(const Mentions& some) const {
  std::vector<std::string> words;
  words.reserve(some.first.size() + 1);
  for (const Mention& one : some.first)
    words.push_back(one.name + (gates_.size() > 1 ? " at " + one.gate : "") + one.more);
  return words;
}

void Summary::print_concern(const Concern& concern, const Mentions& about) const {
  const std::size_t more = about.count - about.first.size();
  print_line(fmt::format("{}: {}{}", concern.heading, text::joined(words_for(about), ", "),
                         more > 0 ? fmt::format(" and {} more", more) : ""),
             concern.heading == "Rejected" ? Tone::bad : Tone::warning);
  print_paragraph(concern.why, "  ");
  print_line();
}

void Summary::print() const {
  for (const auto& [concern, about] : rejects_) print_concern(concern, about);
  if (folded_ > 0)
    print_list("Rejected:", Tone::bad,
               {count_of(folded_, "more row") + ". --report FILE.csv gives the reasons."});
  for (const Concern* concern : order_of_concerns_) print_concern(*concern, concerns_.at(*concern));
  std::vector<std::string> flips = words_for(flips_);
  if (flips_.count > flips.size()) flips.push_back(fmt::format("and {} more", flips_.count - flips.size()));
  print_list("Flipped:", Tone::warning, flips);
  Mentions passes;
  for (const auto& pass : passes_) passes.first.push_back(pass.second);
  print_list(
      "Passed:", Tone::good,
      clean_passes_ > max_listed_passes ? std::vector{count_of(clean_passes_, "item")} : words_for(passes));
  print_advice();
}

void Summary::print_advice() const {
  if (has_flagged_ && !accepts_.flagged)
    print_line("Look at the flagged ones, and then change their text or add --accept-flagged.");
  if (can_be_retried_)
    print_line("Once the cause is mended, run it with --retry-failed to ask the failed ones again.");
  if (awaits_acceptance_)
    print_line("A reject stands although its appeal passed. To go by the appeal, add --accept-appeals.");
  if (story_)
    print_line(fmt::format("More about {}: bailiff show {}", story_->name, text::shell_word(story_->more)));
}

std::vector<std::string> Summary::remarks() const {
  std::vector<std::string> all = trust_.sentences();
  if (!accepts_.min_pass || is_empty()) return all;
  // Rounded down, or a share that falls just short would look like enough.
  all.push_back(fmt::format("{} of the items pass, which {} --min-pass {}.{}",
                            gates::percent(gates::ratio(accepted_ * 1000 / count_, 1000)),
                            accepts_.min_pass->is_reached_by(accepted_, count_) ? "meets" : "is short of",
                            accepts_.min_pass->text(),
                            exit_ == Exit::unfinished ? " That counts once every item has a verdict." : ""));
  return all;
}

void Summary::print_remarks(bool as_json) const {
  for (const std::string& remark : remarks()) as_json ? notify(remark) : print_line(remark);
}

std::string Summary::totals(bool is_of_a_run) const {
  auto counts = standings_;
  auto answered = answered_;
  const auto more = [](std::int64_t count, std::string_view label) {
    return count > 0 ? fmt::format(", {} {}", count, label) : "";
  };
  std::string standings =
      fmt::format("{} passed, {} rejected{}{}{}{}{}.", counts[Standing::pass], counts[Standing::reject],
                  more(counts[Standing::flagged], "passed but flagged"),
                  more(counts[Standing::neutral], "done"), more(counts[Standing::waiting], "waiting"),
                  more(counts[Standing::failed], "failed"), more(counts[Standing::unasked], "not asked yet"));
  if (!is_of_a_run) return standings;
  return fmt::format("{} {} asked now{}, {} answered before.", standings, answered[Answered::now],
                     more(answered[Answered::carried], "reused"), answered[Answered::before]);
}

std::vector<std::string> Summary::sentences() const {
  std::vector<std::string> all = remarks();
  all.insert(all.begin(), totals(false));
  return all;
}

Exit Summary::exit() const {
  const bool is_enough = accepts_.min_pass && accepts_.min_pass->is_reached_by(accepted_, count_);
  return exit_ == Exit::negative && is_enough ? Exit::ok : exit_;
}

}  // namespace bailiff::cli
