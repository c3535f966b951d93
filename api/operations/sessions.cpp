#include "rules/intake/sessions.hpp"

#include "api/operations/handlers.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t default_list_limit = 10000;

/// Each list was read with room for one more than `limit`, to tell whether it is whole.
Response resume_view(const Resumption& read, std::size_t limit) {
  json::Object view{{"session_id", read.session.id}, {"version", read.session.revision}};
  view["state"] = read_part(read.state);
  bool more = false;
  const auto add = [&](std::string_view name, const auto& items, const auto& view_one) {
    json::Array& views = view[name].emplace_array();
    for (std::size_t i = 0; i < std::min(limit, items.size()); ++i) views.emplace_back(view_one(items[i]));
    more = more || items.size() > limit;
  };
  add("open", read.open, [](const Sighting& open) { return summary_of(open.dossier.handoff, open.waiting); });
  add("unconsumed", read.unconsumed,
      [](const Handoff& handoff) { return summary_of(handoff, std::nullopt); });
  add("unconfirmed", read.unconfirmed, [](const OpenEffect& effect) { return view_of(effect); });
  view["more"] = more;
  return {200, std::move(view)};
}

}  // namespace

void put_session(Exchange& exchange) {
  auto checkpoint = exchange.checkpoint(exchange.body, "");
  if (!checkpoint) return exchange.respond(refusal(checkpoint.error()));
  exchange.amend(std::move(checkpoint->value()));
}

void get_session(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "session_id");
  if (exchange.refuses(rules::check_session(exchange.caller, id))) return;
  const std::int64_t limit = json::integer_at(exchange.body, "limit", default_list_limit);
  exchange.send(GetSession{
      id, json::optional_string_at(exchange.body, "consumer"), exchange.caller, limit == 0 ? 0 : limit + 1,
      exchange.rendering<Resumption>([limit](const Resumption& read) { return resume_view(read, limit); })});
}

}  // namespace bailiff::api
