#include "rules/attempts/blame.hpp"

#include <cstring>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "rules/answers/reading.hpp"
#include "rules/attempts/lease.hpp"

namespace bailiff::rules {
namespace {

/// With pauses that double from a second, half a minute.
constexpr std::int64_t patience_with_errors = 5;

void blame_the_terms(Failure& failure, std::string code, std::string detail) {
  failure.blame = Blame::terms;
  failure.code = std::move(code);
  failure.detail = std::move(detail);
  failure.is_doubtful = false;
}

void hold_against(const Terms& terms, Failure& failure) {
  const auto sent = std::ranges::find_if(failure.suspects, [&](Feature one) { return !terms.lacks(one); });
  if (sent != failure.suspects.end()) {
    // A server may say so with a 500, but no model has run.
    failure.is_free = failure.is_free || failure.code == "server_error";
    return blame_the_terms(failure, code_for(*sent), std::string(way_around(*sent)));
  }
  if (failure.code != "truncated") return;
  if (terms.limit_kind == LimitKind::lowered) {
    return blame_the_terms(failure, "cut_at_cap",
                           fmt::format("The reply was cut off at {} tokens, which was all that the cap left.",
                                       terms.output_limit));
  }
  failure.detail =
      fmt::format("The reply was cut off, under a limit of {} tokens. {}", terms.output_limit,
                  terms.limit_kind == LimitKind::highest
                      ? "Raise the judge's max_output_tokens or the model's context, or have it think less."
                      : "The next call has a higher one.");
}

// A limit that we have raised may be more than the model gives, or than its context has room for.
void hold_against_the_raise(const Handoff& handoff, const Attempt& attempt, Failure& failure) {
  if (failure.code != "request_rejected" && !failure.is_about_the_limit) return;
  failure.is_about_the_limit = false;
  if (attempt.terms.value().output_limit >
      2 * cuts_of(handoff).longest_on(attempt.provenance.route.value_or("")))
    return blame_the_terms(
        failure, "limit_too_high",
        "The server refused a call whose limit had been raised, so the next has a lower one.");
  failure.blame = Blame::call;
  failure.code = "request_rejected";
  failure.detail =
      "The reply was cut off, and the server refuses twice that limit. Set the judge's max_output_tokens to "
      "the most that it takes.";
}

/// Some servers quote the request that they refuse, perhaps with its letters escaped.
bool may_echo(std::string_view words, std::string_view question) {
  constexpr std::size_t telling_bytes = 16;
  for (std::size_t start = 0; start + telling_bytes <= words.size(); ++start) {
    if (memmem(question.data(), question.size(), &words[start], telling_bytes) != nullptr) return true;
  }
  return words.find("\\u") != std::string_view::npos || words.find("<subject-") != std::string_view::npos;
}

}  // namespace

bool is_singled_out(const Handoff& handoff, std::string_view route, const Witness& witness) {
  std::vector<const Attempt*> in_a_row;
  for (const Attempt& attempt : handoff.attempts) {
    if (attempt.provenance.route == route)
      attempt.code == "bad_key" ? in_a_row.push_back(&attempt) : in_a_row.clear();
  }
  return !in_a_row.empty() && (in_a_row.back()->ended_at <= witness.last_answered ||
                               (in_a_row.size() >= 2 && witness.blames_no_other));
}

Outcome vetted(const Dossier& dossier, std::int64_t number, Outcome outcome, Circumstances circumstances) {
  const Attempt& attempt = dossier.handoff.attempt(number);
  auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr && failure->blame == Blame::runtime) {
    if (!circumstances.is_stopping) return outcome;
    const Ending ending = ending_for(Loss::shutdown);
    failure->code = ending.code;
    failure->detail = ending.detail;
    return outcome;
  }
  if (auto dropped = dropped_prompt(dossier, attempt, outcome)) return std::move(*dropped);
  if (failure == nullptr) return outcome;
  if (attempt.terms) hold_against(*attempt.terms, *failure);
  if (attempt.terms && attempt.terms->is_raised) hold_against_the_raise(dossier.handoff, attempt, *failure);
  if (failure->blame == Blame::route && failure->is_doubtful && circumstances.is_singled_out) {
    return Failure{.code = "request_rejected",
                   .detail =
                       "The server answered 403 again, though it takes other questions. A filter may be "
                       "blocking this text.",
                   .partial_reply = std::move(failure->partial_reply),
                   .is_free = true};
  }
  return outcome;
}

std::optional<Trouble> trouble_in(const Failure& failure, std::string_view question) {
  if (failure.blame == Blame::route) {
    // Only the provider's words say what to mend here.
    const std::string words = text::head(text::repaired(failure.diagnostics), 300);
    const bool tells_them =
        (failure.code == "account_held" || failure.code == "bad_setting" || failure.code == "not_found") &&
        !words.empty() && !words.starts_with('<') && !may_echo(words, question);
    return Trouble{failure.detail + (tells_them ? " It says: " + text::printable(words) : ""),
                   failure.retry_after, failure.patience};
  }
  if (!failure.is_doubtful) return std::nullopt;
  return Trouble{"It fails whatever it is asked. " + failure.detail, 0ms, patience_with_errors, true};
}

}  // namespace bailiff::rules
