#include "sim/checks/expectations.hpp"

#include <fmt/core.h>

#include "json/write.hpp"

namespace bailiff::sim {
namespace {

void check_bounds(Findings& findings, std::string_view name, const json::Value& bounds, std::int64_t actual) {
  const bool is_exact = bounds.is_number();
  const bool fits = is_exact ? bounds == actual
                             : actual >= json::integer_at(bounds, "at_least", INT64_MIN) &&
                                   actual <= json::integer_at(bounds, "at_most", INT64_MAX);
  findings.require(fits, "{} is {}, not {}.", name, actual, json::write(bounds));
}

/// A handoff, in the words of an expectation.
json::Object outline_of(const json::Value& handoff) {
  const auto or_none = [&](std::string_view pointer) {
    return at(handoff, pointer).is_null() ? "none" : at(handoff, pointer);
  };
  json::Array attempts;
  json::Array carriers;
  for (const json::Value& attempt : list_at(handoff, "/attempts")) {
    attempts.push_back(at(attempt, "/status"));
    carriers.emplace_back(carrier_of(attempt));
  }
  std::vector<std::string> receipts;
  for (const json::Value& receipt : list_at(handoff, "/receipts"))
    receipts.push_back(text_at(receipt, "/consumer"));
  std::ranges::sort(receipts);
  return {{"state", at(handoff, "/state")},
          {"verdict", or_none("/result/verdict")},
          {"attempts", attempts},
          {"carriers", carriers},
          {"flags", at(handoff, "/flags")},
          {"waiting", or_none("/waiting/cause")},
          {"receipts", json::array_of(receipts)}};
}

void check_handoff(Findings& findings, const json::Value& handoff, const json::Value& expected) {
  const json::Object outline = outline_of(handoff);
  for (const auto& entry : json::members(expected)) {
    json::Value wanted = entry.value();
    if (entry.key() == "receipts") std::ranges::sort(wanted.as_array(), {}, json::string_of);
    findings.require(outline.at(entry.key()) == wanted, "For {}, {} is {}, not {}.", label_of(handoff),
                     std::string_view(entry.key()), json::write(outline.at(entry.key())),
                     json::write(wanted));
  }
}

}  // namespace

void check_expectations(const json::Value& expected, const Observations& observed, const Figures& figures,
                        Findings& findings) {
  const json::Value actual = to_json(figures);
  for (const auto& entry : json::members(at(expected, "/figures")))
    check_bounds(findings, entry.key(), entry.value(), json::integer_at(actual, entry.key()));
  for (const auto& entry : json::members(at(expected, "/refusals"))) {
    const auto has_code = [&](const CallRecord& call) { return text_at(call.reply, "/code") == entry.key(); };
    check_bounds(findings, fmt::format("The number of {} refusals", std::string_view(entry.key())),
                 entry.value(), std::ranges::count_if(observed.history.calls, has_code));
  }
  for (const json::Value& handoff : observed.stored.handoffs) {
    if (at(handoff, "/seat_of").is_null() && !is_aside(handoff))
      check_handoff(findings, handoff, json::member(at(expected, "/handoffs"), "*"));
    check_handoff(findings, handoff, json::member(at(expected, "/handoffs"), label_of(handoff)));
  }
  for (const auto& entry : json::members(at(expected, "/handoffs"))) {
    const auto is_it = [&](const json::Value& handoff) { return label_of(handoff) == entry.key(); };
    findings.require(entry.key() == "*" || std::ranges::any_of(observed.stored.handoffs, is_it),
                     "There is no {}.", std::string_view(entry.key()));
  }
}

}  // namespace bailiff::sim
