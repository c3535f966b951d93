#include "json/parse.hpp"
#include "json/schema.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

/// One reply that a reviewer gave, whole or not.
struct Offer {
  /// Null for a route's.
  const CallRecord* call = nullptr;
  std::string text;
  std::optional<json::Value> output;
  bool is_addressed = true;
  json::Array permissions_used;
  bool read_only_a_part = false;
  bool is_stray = false;
};

bool rejects_in_prose(std::string_view text) {
  return text.starts_with("REJECT.") || text.starts_with("Verdict: reject") ||
         text.ends_with("I reject this chapter.");
}

/// The first JSON object after any thinking.
std::optional<json::Value> object_in(std::string_view text) {
  for (const std::string_view mark : {"</think>", "</thought>", "[/THINK]"}) {
    if (const auto thought = text.find(mark); thought != std::string_view::npos) text.remove_prefix(thought);
  }
  auto found = json::parse_prefix(text.substr(std::min(text.find('{'), text.size())));
  return found ? std::optional(std::move(found->value)) : std::nullopt;
}

std::vector<Offer> offers_in(const Trail& trail) {
  std::vector<Offer> offers;
  offers.reserve(trail.reviews.size() + trail.calls.size());
  for (const ReviewRecord* review : trail.reviews)
    offers.push_back({.text = review->reply,
                      .output = object_in(review->reply),
                      .read_only_a_part = review->read_only_a_part});
  for (const CallRecord* call : trail.strays) {
    const std::string text = text_at(call->request, "/text");
    offers.push_back({.call = call, .text = text, .output = object_in(text), .is_stray = true});
  }
  for (const CallRecord* call : trail.calls) {
    if (!trail.is_from_owner(*call) || call->operation == "heartbeat") continue;
    if (call->operation == "relay_import") {
      const std::string paste = text_at(call->request, "/text");
      const json::Value envelope = object_in(paste).value_or(nullptr);
      const json::Value* output = json::find(envelope, "output");
      offers.push_back(
          {call, paste, output != nullptr ? std::optional(*output) : std::nullopt,
           output == nullptr || at(envelope, "/fingerprint") == at(*trail.handoff, "/fingerprint")});
      continue;
    }
    if (!is_answer(*call)) {
      offers.push_back({call, text_at(call->request, "/partial_text")});
      continue;
    }
    const json::Value* output = json::find(call->request, "output");
    const std::string text = output != nullptr ? json::write(*output) : text_at(call->request, "/text");
    offers.push_back({call, text, output != nullptr ? *output : object_in(text),
                      at(call->request, "/fingerprint") == at(*trail.handoff, "/fingerprint"),
                      list_at(call->request, "/permissions_used")});
  }
  return offers;
}

/// The forbidden text of a handoff is shown only to its submitter, so it is taken from the submits.
class Examiner {
 public:
  explicit Examiner(const Observations& observed) {
    for (const CallRecord* call : observed.acknowledged("submit"))
      forbidden_.emplace(question_in(observed.source(text_at(call->reply, "/handoff_id"))),
                         json::strings_of(at(call->request, "/forbidden_text")));
  }

  /// Empty if the offer is valid.
  std::string fault_of(const Offer& offer, const json::Value& handoff) {
    if (!offer.output) return "holds no JSON";
    if (!offer.is_addressed) return "answers another fingerprint";
    if (at(*offer.output, "/verdict") == "pass" && rejects_in_prose(offer.text)) return "contradicts itself";
    if (at(*offer.output, "/verdict") == "pass" && offer.read_only_a_part)
      return "rests on a part of the text";
    for (const json::Value& used : offer.permissions_used) {
      if (!has(list_at(handoff, "/question/permissions"), used))
        return "used a permission that was not granted";
    }
    for (const std::string& text : forbidden_[question_in(handoff)]) {
      if (json::mentions(*offer.output, text)) return "holds forbidden text";
    }
    const json::Value& contract = at(handoff, "/question/return_contract");
    if (contract.is_null()) return {};
    if (contract != contract_) schema_ = json::Schema::built_in(contract_ = contract);
    return schema_.check(*offer.output, json::Quoting::schema_only).empty() ? "" : "breaks the contract";
  }

 private:
  /// A seat or an appeal has the text of the handoff that it comes from.
  static std::string question_in(const json::Value& handoff) {
    const json::Value& gate = at(handoff, "/task_or_gate");
    if (at(handoff, "/semantic") != true) return text_at(handoff, "/handoff_id");
    return fmt::format("{} {} {}", text_at(handoff, "/fingerprint"), text_at(handoff, "/resource_id"),
                       json::string_of(gate).substr(0, json::string_of(gate).find('#')));
  }

  std::map<std::string, std::vector<std::string>> forbidden_;
  json::Value contract_;
  json::Schema schema_;
};

std::string polarity_of(const json::Value& output, const json::Value& handoff) {
  const json::Value* verdict = json::resolve(output, text_at(handoff, "/policy/verdict_pointer"));
  const json::Array& positive = list_at(handoff, "/policy/positive");
  if (verdict == nullptr || positive.empty()) return "neutral";
  const auto is_same = [&](const json::Value& good) {
    return text::ascii_lower(json::write(good)) == text::ascii_lower(json::write(*verdict));
  };
  return std::ranges::any_of(positive, is_same) ? "positive" : "negative";
}

bool is_negative(const Offer& offer, const json::Value& handoff) {
  // A reply that broke off after a whole member is closed here, to read that member.
  const auto output =
      offer.output ? offer.output : object_in(offer.text.substr(0, offer.text.find(',')) + "}");
  return offer.is_addressed &&
         (rejects_in_prose(offer.text) || (output && polarity_of(*output, handoff) == "negative"));
}

void check_result(Findings& findings, Examiner& examiner, const Trail& trail) {
  const json::Value& handoff = *trail.handoff;
  const std::string name = text_at(handoff, "/resource_id");
  const json::Value& output = at(handoff, "/result/output");
  findings.require(json::hash(output) == text_at(handoff, "/result/result_hash"),
                   "The result of {} does not have its hash.", name);
  findings.require(polarity_of(output, handoff) == text_at(handoff, "/result/polarity"),
                   "The result of {} has the wrong polarity.", name);
  std::string fault = "no reviewer gave";
  for (const Offer& offer : offers_in(trail)) {
    if (offer.output == output && !fault.empty()) fault = examiner.fault_of(offer, handoff);
  }
  findings.require(fault.empty(), "The result of {} is an answer that {}.", name, fault);
}

void check_attempt_limit(const Observations& observed, Findings& findings, const json::Value& handoff) {
  const std::string id = text_at(handoff, "/handoff_id");
  const std::int64_t limit = json::integer_at(at(handoff, "/policy"), "max_attempts");
  std::int64_t counted = 0;
  std::int64_t released = 0;
  for (const json::Value* entry : observed.entries(id)) {
    // The limit that held before is not known.
    if (at(*entry, "/action") == "rerouted") return;
    if (at(*entry, "/action") == "retried") counted = released = 0;
    if (at(*entry, "/action") == "attempt_ended")
      ++(at(*entry, "/facts/status") == "released" ? released : counted);
  }
  findings.require(counted <= limit, "{} had {} failed attempts, and its limit is {}.", observed.name(id),
                   counted, limit);
  const json::Array& attempts = list_at(handoff, "/attempts");
  const bool was_rejected =
      !attempts.empty() && (has({"request_rejected", "prompt_dropped"}, at(attempts.back(), "/code")) ||
                            was_cut_at_the_highest_limit(attempts.back()));
  findings.require(at(handoff, "/state") != "failed" || counted == limit || released >= 100 || was_rejected,
                   "{} has failed after {} of its {} attempts.", observed.name(id), counted, limit);
}

}  // namespace

void check_validity(const Observations& observed, Findings& findings) {
  Examiner examiner(observed);
  for (const json::Value& handoff : observed.stored.handoffs) {
    const json::Value& result = at(handoff, "/result");
    if (!result.is_null() && at(handoff, "/panel").is_null() && !is_carried(handoff))
      check_result(findings, examiner, observed.trails().at(text_at(result, "/attempt_id")));
    for (const json::Value& receipt : list_at(handoff, "/receipts")) {
      findings.require(at(receipt, "/result_hash") == at(result, "/result_hash"),
                       "{} has a receipt for something that is not its result.",
                       text_at(handoff, "/resource_id"));
    }
  }
  for (const CallRecord* call : observed.acknowledged("consume")) {
    const std::string id = text_at(call->reply, "/handoff_id");
    if (!at(call->reply, "/pruned_at").is_null()) continue;
    findings.require(at(call->reply, "/result/output") == at(observed.source(id), "/result/output"),
                     "{} was given another output than the result of {}.", call->caller, observed.name(id));
  }
}

void check_finality(const Observations& observed, Findings& findings) {
  Examiner examiner(observed);
  for (const auto& [id, trail] : observed.trails()) {
    // Two can rest on a submit whose reply was lost, and the others are for the checker of panels.
    const json::Value& code = at(*trail.attempt, "/code");
    if (trail.status() != "invalid" ||
        has({"not_independent", "forbidden_text", "second_vote", "same_judge"}, code))
      continue;
    const auto offers = offers_in(trail);
    const auto is_valid = [&](const Offer& offer) {
      return examiner.fault_of(offer, *trail.handoff).empty();
    };
    findings.require(offers.empty() || !std::ranges::all_of(offers, is_valid),
                     "The valid answer of {} was thrown away as invalid.", title_of(trail));
  }
  for (const json::Value& handoff : observed.stored.handoffs) {
    const std::string id = text_at(handoff, "/handoff_id");
    bool has_result = false;
    for (const json::Value* entry : observed.entries(id)) {
      const json::Value& action = at(*entry, "/action");
      findings.require(!has_result || !has({"claimed", "validated", "cancelled", "retried"}, action),
                       "{} was {} after it had a valid result.", observed.name(id), json::string_of(action));
      has_result = has_result || action == "validated";
    }
    if (at(handoff, "/panel").is_null() && at(handoff, "/follows").is_null())
      check_attempt_limit(observed, findings, handoff);
  }
}

void check_flagging(const Observations& observed, Findings& findings) {
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (at(handoff, "/result/polarity") != "positive" || !at(handoff, "/panel").is_null() ||
        is_carried(handoff))
      continue;
    bool was_heard = false;
    bool was_possible = false;
    for (const json::Value& attempt : list_at(handoff, "/attempts")) {
      const Trail& trail = observed.trails().at(text_at(attempt, "/attempt_id"));
      for (const Offer& offer : offers_in(trail)) {
        const bool negative = is_negative(offer, handoff);
        const bool arrived =
            offer.call != nullptr ? offer.call->is_conclusive() : !at(attempt, "/answer").is_null();
        // A voter for whom no seat was left has not answered another's.
        const bool had_no_seat = offer.call != nullptr && !at(handoff, "/seat_of").is_null() &&
                                 offer.call->caller != text_at(handoff, "/result/provenance/reviewer") &&
                                 has({"decided", "answered"}, at(offer.call->reply, "/ending"));
        was_heard = was_heard || (negative && arrived && !offer.is_stray && !had_no_seat);
        was_possible = was_possible || negative || (!offer.output && !offer.text.empty());
      }
    }
    const bool is_flagged = has(list_at(handoff, "/flags"), "discarded_negative");
    const std::string name = text_at(handoff, "/resource_id");
    findings.require(is_flagged || !was_heard,
                     "{} passed with no flag, though a discarded answer was negative.", name);
    findings.require(!is_flagged || was_possible, "{} is flagged, though no answer to it was negative.",
                     name);
  }
}

}  // namespace bailiff::sim
