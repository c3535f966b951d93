#include "sim/record/story.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"
#include "sim/world/network.hpp"

namespace bailiff::sim {
namespace {

std::string plain_words(std::string_view code) {
  return text::replaced(code, "_", " ");
}

Note tell_of_attempt(const Trail& trail, const json::Value& entry) {
  const std::string action = text_at(entry, "/action");
  const std::int64_t number = json::integer_at(*trail.attempt, "number");
  const std::string carrier = carrier_of(*trail.attempt);
  if (action == "claimed") return {.who = carrier, .text = fmt::format("gets attempt {}", number)};
  if (action == "handed_over") return {.who = carrier, .text = "has taken it, and will answer later"};
  if (action == "answer_refused")
    return {.who = "server", .text = "notes an invalid answer, and keeps the attempt open"};
  if (action == "extended") return {.who = carrier, .text = "has a heartbeat stored"};
  if (action == "given_grace")
    return {.who = "server", .text = fmt::format("gives {} time to show a sign of life", carrier)};
  if (action == "validated" && carrier == "panel") {
    return {.who = "server",
            .text = "counts the votes: " + text_at(*trail.handoff, "/result/verdict"),
            .tone = Tone::good};
  }
  if (action == "validated" && carrier == "carried") {
    return {.who = "server",
            .text = fmt::format("carries the {} that its question has got",
                                text_at(*trail.handoff, "/result/verdict")),
            .tone = Tone::good};
  }
  if (action == "validated") {
    return {.who = carrier,
            .text = fmt::format("answers {}, which is stored as the result",
                                text_at(*trail.handoff, "/result/verdict")),
            .tone = Tone::good};
  }
  if (action == "answered_late") {
    return {.who = "server",
            .text = fmt::format("notes a {} answer of {}, which does not count",
                                text_at(entry, "/facts/late_answer/polarity"), carrier)};
  }
  return {.who = "server",
          .text = fmt::format("ends attempt {} of {} as {} ({}){}", number, carrier, trail.status(),
                              plain_words(text_at(entry, "/facts/code")),
                              at(entry, "/facts/state") == "failed" ? "; that was the last" : ""),
          .tone = Tone::bad};
}

Note tell_of(const Observations& observed, const json::Value& entry) {
  if (const auto trail = observed.trails().find(text_at(entry, "/facts/attempt_id"));
      trail != observed.trails().end())
    return tell_of_attempt(trail->second, entry);
  static const std::map<std::string, std::string> words{
      {"submitted", "submits it"},
      {"item_asked", "records which question it stands by"},
      {"item_gone", "finds it gone"},
      {"cancelled", "cancels it"},
      {"retried", "retries it"},
      {"appealed", "appeals against its verdict"},
      {"tie_break_opened", "finds it undecided, and opens the tie-break"},
      {"rung_opened", "finds that its rung cannot decide, and opens the next"},
      {"undecided", "has too few votes, and fails it"},
      {"reopened", "opens it again"},
      {"pruned", "erases its text"},
      {"event_posted", "posts it"},
      {"budget_set", "sets the cap of this session"},
      {"consumed", "gets its receipt"},
      {"acknowledged", "confirms its effect"},
      {"effect_started", "is called again"},
      {"effect_deferred", "is still owed it"},
      {"effect_in_doubt", "has its effect in doubt"},
      {"token_created", "makes this token"},
      {"token_revoked", "revokes this token"}};
  const std::string action = text_at(entry, "/action");
  const std::string caller = text_at(entry, "/caller");
  const std::string consumer = text_at(entry, "/facts/consumer");
  if (action == "checkpointed")
    return {.who = caller,
            .text = fmt::format("moves its session to version {}",
                                json::integer_at(at(entry, "/facts"), "version"))};
  if (action == "settled") {
    return {.who = caller,
            .text = fmt::format("finds that {} {} its effect", consumer,
                                at(entry, "/facts/effect") == "done" ? "did apply" : "did not apply")};
  }
  return {.who = consumer.empty() ? caller : consumer,
          .text = words.contains(action) ? words.at(action) : plain_words(action),
          .tone = action == "effect_in_doubt" ? Tone::bad : Tone::plain};
}

/// Empty for a call that went as usual.
std::string news_of(const CallRecord& call, bool is_repeat) {
  if (call.status >= 400 && call.is_conclusive() && call.operation != "get_session")
    return fmt::format("has its {} refused: {}", call.operation, text_at(call.reply, "/code"));
  if (at(call.reply, "/status") == "already_consumed") return "finds it already consumed";
  const bool is_write = call.operation != "claim" || !list_at(call.reply, "/attempts").empty();
  if (call.status == 200 && (call.operation == "submit" || call.operation == "post_event"))
    return fmt::format("repeats its {}, which changes nothing", call.operation);
  if (is_repeat && call.succeeded() && is_write && !call.operation.starts_with("get_") &&
      !call.operation.starts_with("list_"))
    return fmt::format("repeats its {}, and this time hears that it succeeded", call.operation);
  return {};
}

void add_replies(std::vector<Note>& story, const Observations& observed) {
  std::vector<const CallRecord*> unanswered;
  std::set<std::string> told;
  for (const CallRecord& call : observed.history.calls) {
    const auto is_earlier_try = [&](const CallRecord* other) {
      return other->operation == call.operation && other->caller == call.caller &&
             other->request == call.request;
    };
    const bool is_repeat = std::erase_if(unanswered, is_earlier_try) > 0;
    if (!call.is_conclusive() && call.operation != "heartbeat") unanswered.push_back(&call);
    const std::string news = news_of(call, is_repeat);
    // A worker goes on sending heartbeats, and one refusal tells it all.
    if (news.empty() || (call.operation == "heartbeat" && !told.insert(subject_of(call)).second)) continue;
    story.push_back({call.ended, call.caller, observed.name(subject_of(call)), news,
                     call.succeeded() ? Tone::plain : Tone::bad});
  }
}

}  // namespace

std::vector<Note> story_of(const Run& run) {
  const Observations observed(run.history, run.stored);
  const auto commits = commit_notes(run.notes);
  std::vector<Note> story;
  std::size_t told = 0;
  for (const Note& note : run.notes) {
    if (!note.text.empty()) {
      story.push_back(note);
      story.back().about = observed.name(note.about);
    }
    for (; told < std::min(commits.size(), run.stored.journal.size()) && commits[told] == &note; ++told) {
      const json::Value& entry = run.stored.journal[told];
      Note& line = story.emplace_back(tell_of(observed, entry));
      line.at = note.at;
      if (at(entry, "/action") != "checkpointed") line.about = observed.name(text_at(entry, "/subject"));
      if (text_at(entry, "/action").starts_with("batch_")) line.about.clear();
      if (text_at(entry, "/action").starts_with("item_")) line.about = text_at(entry, "/facts/resource_id");
    }
  }
  add_replies(story, observed);
  std::erase_if(story, [](const Note& line) { return line.at < 0ms; });
  std::ranges::stable_sort(story, {}, &Note::at);
  return story;
}

std::string moment_text(Millis time) {
  return fmt::format("{}.{:03}", time / 1s, time.count() % 1000);
}

}  // namespace bailiff::sim
