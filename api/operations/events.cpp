#include "api/operations/handlers.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

struct FeedPage {
  json::Array items;
  /// How far it has looked, so that a wait for a rare kind does not look again.
  std::int64_t last = 0;
  /// It found nothing, and stopped looking before the end.
  bool is_cut_short = false;
  /// How far the journal went when it was read.
  std::int64_t journal_sequence = 0;
};

/// A list that only grows, and that a caller can follow by long polls.
struct Feed {
  std::string_view name;
  std::optional<std::string> event_type;
  std::function<FeedPage(Store&, std::int64_t after)> read;
};

void follow(const Exchange& exchange, const Feed& feed, std::int64_t after, std::optional<Instant> until) {
  const auto query = [read = feed.read, after](Store& store) {
    FeedPage page = read(store, after);
    page.last = std::max(page.last, after);
    page.journal_sequence = store.journal_head().sequence;
    return page;
  };
  exchange.read(query, [exchange, feed, after, until](FeedPage page) {
    if (page.is_cut_short && until && exchange.services().clock.now().steady < *until)
      return follow(exchange, feed, page.last, until);
    if (page.items.empty() && !page.is_cut_short && until) {
      return exchange.send(
          AwaitNews{page.journal_sequence, feed.event_type, *until,
                    exchange.continuing<bool>([=, last = page.last](bool news) {
                      follow(exchange, feed, last,
                             news && !(exchange.hang_up && *exchange.hang_up) ? until : std::nullopt);
                    })});
    }
    // One who is following keeps their place; one who is paging is told that this is the end.
    const bool is_end =
        page.items.empty() && !page.is_cut_short && json::integer_at(exchange.body, "wait_ms") == 0;
    json::Object reply{{"next_cursor", is_end ? json::Value() : exchange.cursor_after(page.last)}};
    reply[feed.name] = std::move(page.items);
    exchange.respond({200, std::move(reply)});
  });
}

void start_following(const Exchange& exchange, const Feed& feed) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const Millis wait(json::integer_at(exchange.body, "wait_ms"));
  follow(exchange, feed, *after,
         wait > 0ms ? std::optional(exchange.services().clock.now().steady + wait) : std::nullopt);
}

FeedPage read_events(Store& store, const EventFilter& filter) {
  const Listed listed = store.list_events(filter);
  if (listed.keys.empty())
    return {.last = listed.resume_after.value_or(store.last_event()),
            .is_cut_short = listed.resume_after.has_value()};
  FeedPage page;
  std::size_t bytes = 0;
  for (const std::int64_t key : listed.keys) {
    const Event event = store.event(key);
    const auto announced = event.handoff ? std::optional(store.handoff(*event.handoff)) : std::nullopt;
    json::Object& view =
        page.items.emplace_back(view_of(event, announced ? &*announced : nullptr)).as_object();
    page.last = key;
    if (announced) continue;
    const std::string payload = store.payload(key);
    view["payload"] = read_part(payload);
    bytes += payload.size();
    if (bytes > max_page_bytes) break;
  }
  return page;
}

}  // namespace

void post_event(Exchange& exchange) {
  auto posting =
      rules::intake_event(exchange.body, exchange.services().event_types, exchange.services().consumers);
  if (!posting) return exchange.respond(refusal(posting.error()));
  if (exchange.refuses(rules::check_reach(exchange.caller, posting->event))) return;
  exchange.amend(std::move(*posting));
}

void list_events(Exchange& exchange) {
  const EventFilter filter{.type = json::optional_string_at(exchange.body, "type"),
                           .session_id = json::optional_string_at(exchange.body, "session_id"),
                           .limits = exchange.caller.limits,
                           .limit = exchange.limit()};
  if (filter.type && exchange.refuses(rules::check_event_type(*filter.type, exchange.services().event_types)))
    return;
  start_following(exchange, {"events", filter.type.value_or(""), [filter](Store& store, std::int64_t after) {
                               EventFilter from_there = filter;
                               from_there.after = after;
                               return read_events(store, from_there);
                             }});
}

void journal(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  start_following(exchange,
                  {"entries", std::nullopt, [limit = exchange.limit()](Store& store, std::int64_t after) {
                     FeedPage page;
                     for (const JournalRow& row : store.journal(after, limit)) {
                       page.items.emplace_back(view_of(row.entry));
                       page.last = row.entry.sequence;
                     }
                     return page;
                   }});
}

}  // namespace bailiff::api
