#include "rules/answers/upshot.hpp"

#include <algorithm>

namespace bailiff::rules {

Upshot upshot_of(const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  if (result.is_null()) {
    const std::string state = json::string_at(view, "state");
    if (state == "cancelled") return Upshot::cancelled;
    return state == "failed" ? Upshot::failed : Upshot::waiting;
  }
  const std::string polarity = json::string_at(result, "polarity");
  if (polarity == "negative") return Upshot::rejected;
  if (polarity == "positive") {
    // A store may hold a pass from when an invented quote only flagged it. A tally is flagged for any vote's.
    const bool rests_on_invented_quote =
        has_flag(view, "unverified_quote") && json::member(view, "panel").is_null();
    return has_flag(view, "discarded_negative") || rests_on_invented_quote ? Upshot::flagged : Upshot::passed;
  }
  const bool owes_verdict = json::member(view, "semantic") == true &&
                            !json::elements(json::member(json::member(view, "policy"), "positive")).empty();
  return owes_verdict ? Upshot::lacks_verdict : Upshot::done;
}

bool has_flag(const json::Value& view, std::string_view flag) {
  return std::ranges::count(json::strings_of(json::member(view, "flags")), flag) > 0;
}

}  // namespace bailiff::rules
