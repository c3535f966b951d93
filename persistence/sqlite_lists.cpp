// The lists that have filters. A page of one costs the same however large the store is.

#include <fmt/format.h>

#include "persistence/sqlite_store.hpp"

namespace bailiff {
namespace {

using sqlite::Database;

/// A query for some keys of a table, as `k`, among which are all that a filter lets through.
using Candidates = std::string_view;
constexpr Candidates whole_table;

struct List {
  std::string_view table;
  std::string_view key;
  /// They may use the filter's values, as ?1 and on. The table is called `t`.
  std::string_view conditions;
  /// Those that cost least to try come first.
  std::vector<Candidates> ways;
};

template <class... Values>
Listed read_page(Database& database, const List& list, Stretch stretch, const Values&... values) {
  const auto keys_between = [&](std::string_view select, std::string_view tail, std::int64_t from,
                                std::int64_t until, std::int64_t count) {
    constexpr std::size_t n = sizeof...(Values);
    const std::string sql = fmt::format("{} k BETWEEN ?{} AND ?{} ORDER BY k {} {} ?{}", select, n + 1, n + 2,
                                        stretch.backwards ? "DESC" : "ASC", tail, n + 3);
    return keys_of(database.query(sql, values..., stretch.backwards ? until : from,
                                  stretch.backwards ? from : until, count));
  };
  std::vector<Way> ways;
  for (const Candidates candidates : list.ways) {
    Way& way = ways.emplace_back();
    way.keys = [&, candidates](std::int64_t from, std::int64_t until) {
      const std::string select =
          candidates == whole_table
              ? fmt::format("SELECT t.{} AS k FROM {} t NOT INDEXED WHERE {} AND", list.key, list.table,
                            list.conditions)
              : fmt::format(
                    "SELECT DISTINCT k FROM ({}) CROSS JOIN {} t NOT INDEXED ON t.{} = k WHERE {} AND",
                    candidates, list.table, list.key, list.conditions);
      return keys_between(select, "LIMIT", from, until, stretch.limit);
    };
    if (candidates == whole_table) continue;
    way.stop = [&, candidates](std::int64_t from, std::int64_t until) {
      const auto stop = keys_between(fmt::format("SELECT k FROM ({}) WHERE", candidates), "LIMIT 1 OFFSET",
                                     from, until, most_rows_examined);
      return stop.empty() ? std::nullopt : std::optional(stop.front());
    };
  }
  return bailiff::read_page(ways, stretch,
                            database.integer(fmt::format("SELECT max({}) FROM {}", list.key, list.table)));
}

/// A session's events and receipts are not in the order of its handoffs, so all of them must be read to find
/// the next.
bool is_small(Database& database, const std::optional<std::string>& session_id) {
  return session_id && !database
                            .query(R"sql(
    SELECT 1 FROM askers WHERE session_id = ?1 UNION ALL SELECT 1 FROM events WHERE session_id = ?1 AND handoff IS NULL
    LIMIT 1 OFFSET ?2)sql",
                                   *session_id, most_rows_examined / 4)
                            .next();
}

}  // namespace

Listed SqliteStore::list(const HandoffFilter& filter) {
  List list{"handoffs", "key", R"sql(
    (?1 IS NULL OR state = ?1) AND (?2 IS NULL OR gate = ?2) AND (?3 IS NULL OR resource_id = ?3)
    AND instr(resource_id, ?4) = 1 AND instr(resource_id, ?5) = 1
    AND (?6 IS NULL OR EXISTS (SELECT 1 FROM askers WHERE handoff = t.key AND session_id = ?6))
    AND (?7 = '' OR EXISTS (SELECT 1 FROM askers WHERE handoff = t.key AND instr(session_id, ?7) = 1))
    AND (?8 IS NULL OR NOT EXISTS
      (SELECT 1 FROM receipts WHERE kind = 'handoff' AND source = t.key AND consumer = ?8))
    AND (?9 IS NULL OR EXISTS
      (SELECT 1 FROM attempts WHERE handoff = t.key AND status = 'active' AND provenance ->> '$.transport' = ?9))
    AND (?11 = 0 OR ties ->> '$.seat_of' IS NULL) AND (?12 = 0 OR pruned IS NULL))sql"};
  std::vector<HandoffKey> of_resource;
  if (filter.resource_id) {
    const HandoffKey after = filter.newest_first && filter.after == 0 ? INT64_MAX : filter.after;
    of_resource = index_.find_all(database(), sqlite::HashIndex::Of::resource, *filter.resource_id,
                                  {after, most_rows_examined / 4, filter.newest_first});
    if (std::ssize(of_resource) < most_rows_examined / 4)
      list.ways.emplace_back("SELECT value AS k FROM json_each(?10)");
  }
  if (filter.state)
    list.ways.emplace_back("SELECT key AS k FROM handoffs INDEXED BY handoffs_by_state WHERE state = ?1");
  if (filter.source_session_id)
    list.ways.emplace_back(
        "SELECT handoff AS k FROM askers INDEXED BY askers_by_session WHERE session_id = ?6");
  if (filter.gate)
    list.ways.emplace_back("SELECT key AS k FROM handoffs INDEXED BY handoffs_by_gate WHERE gate = ?2");
  list.ways.push_back(whole_table);
  const std::string resource_keys = fmt::format("[{}]", fmt::join(of_resource, ","));
  return read_page(database(), list, {filter.after, filter.limit, filter.newest_first}, filter.state,
                   filter.gate, filter.resource_id, filter.resource_prefix, filter.limits.resource_prefix,
                   filter.source_session_id, filter.limits.session_prefix, filter.unconsumed_by,
                   filter.transport, resource_keys, std::int64_t{filter.without_seats},
                   std::int64_t{filter.without_pruned});
}

// A result belongs to every session that asked for it.
Listed SqliteStore::list_events(const EventFilter& filter) {
  List list{"events", "key", R"sql(
    (?1 IS NULL OR type = ?1) AND instr(coalesce(resource_id, ''), ?3) = 1
    AND (?2 IS NULL OR session_id = ?2
      OR EXISTS (SELECT 1 FROM askers a WHERE a.handoff = t.handoff AND a.session_id = ?2))
    AND (instr(coalesce(session_id, ''), ?4) = 1
      OR EXISTS (SELECT 1 FROM askers a WHERE a.handoff = t.handoff AND instr(a.session_id, ?4) = 1))
    AND (?5 = 0 OR (t.handoff IS NULL AND pruned_at IS NULL)))sql"};
  if (filter.type)
    list.ways.emplace_back("SELECT key AS k FROM events INDEXED BY events_by_type WHERE type = ?1");
  list.ways.push_back(whole_table);
  if (is_small(database(), filter.session_id)) {
    list.ways.emplace_back(R"sql(
      SELECT event AS k FROM askers CROSS JOIN results USING (handoff) WHERE session_id = ?2
      UNION SELECT key FROM events INDEXED BY events_by_session WHERE session_id = ?2 AND handoff IS NULL)sql");
  }
  return read_page(database(), list, {filter.after, filter.limit}, filter.type, filter.session_id,
                   filter.limits.resource_prefix, filter.limits.session_prefix,
                   std::int64_t{filter.with_payload});
}

Listed SqliteStore::list_open_effects(const EffectFilter& filter) {
  List list{"receipts", "number", R"sql(
    effect != 'done' AND (?1 IS NULL OR replace(effect, 'calling', 'pending') = ?1) AND (?2 IS NULL OR consumer = ?2)
    AND CASE kind
      WHEN 'handoff' THEN
        (?4 = '' OR EXISTS (SELECT 1 FROM handoffs WHERE key = source AND instr(resource_id, ?4) = 1))
        AND (?3 IS NULL OR EXISTS (SELECT 1 FROM askers WHERE handoff = source AND session_id = ?3))
        AND (?5 = '' OR EXISTS (SELECT 1 FROM askers WHERE handoff = source AND instr(session_id, ?5) = 1))
      ELSE EXISTS (SELECT 1 FROM events WHERE key = source AND (?3 IS NULL OR session_id = ?3)
        AND instr(coalesce(resource_id, ''), ?4) = 1 AND instr(coalesce(session_id, ''), ?5) = 1)
    END)sql"};
  list.ways.emplace_back(
      filter.effect == Effect::in_doubt
          ? "SELECT number AS k FROM receipts INDEXED BY receipts_in_doubt WHERE effect = 'in_doubt'"
          : "SELECT number AS k FROM receipts INDEXED BY receipts_unconfirmed WHERE effect != 'done'");
  if (is_small(database(), filter.session_id)) {
    list.ways.emplace_back(R"sql(
      SELECT number AS k FROM (
        SELECT handoff AS subject, 'handoff' AS sort FROM askers WHERE session_id = ?3
        UNION SELECT event, 'event' FROM askers CROSS JOIN results USING (handoff) WHERE session_id = ?3
        UNION SELECT key, 'event' FROM events WHERE session_id = ?3 AND handoff IS NULL)
      CROSS JOIN receipts ON kind = sort AND source = subject)sql");
  }
  return read_page(database(), list, {filter.after, filter.limit}, filter.effect, filter.consumer,
                   filter.session_id, filter.limits.resource_prefix, filter.limits.session_prefix);
}

}  // namespace bailiff
