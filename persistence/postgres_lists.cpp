// The lists that have filters. A page of one costs the same however large the store is.
//
// PostgreSQL takes no hints, so each query leaves its planner one choice. A subquery that gives one value, or
// that has an OFFSET, is run for each row, and is never turned into a join.

#include <fmt/format.h>

#include "persistence/paging.hpp"
#include "persistence/postgres_store.hpp"

namespace bailiff {
namespace {

using postgres::Connection;

/// Some keys of a table, among which are all that a filter lets through.
struct Candidates {
  /// A table or a subquery, and its column that has the keys.
  std::string_view source;
  std::string_view key;
  /// If it has an index on `column` and the key, only the rows that have `value` there.
  std::string_view column;
  std::string_view value;
};

struct List {
  void require(bool applies, std::string_view condition) {
    if (applies) conditions.append(" AND ").append(condition);
  }

  void try_every_row() { ways.push_back({table, key}); }

  std::string_view table;
  std::string_view key;
  /// They may use the filter's values, as $1 and on. The table is called `t`.
  std::string conditions;
  /// Those that cost least to try come first.
  std::vector<Candidates> ways;
};

/// Gives the keys as `k`, in order, from parameter number `from`.
std::string in_order(const Candidates& candidates, bool backwards, std::size_t from) {
  const std::string_view onwards = backwards ? "<=" : ">=";
  const std::string_view direction = backwards ? "DESC" : "ASC";
  if (candidates.column.empty()) {
    return fmt::format("SELECT {0} AS k FROM {1} WHERE {0} {2} ${3} ORDER BY {0} {4}", candidates.key,
                       candidates.source, onwards, from, direction);
  }
  // With `column = value`, the primary key would give the right order too, through any number of rows.
  return fmt::format(
      "SELECT DISTINCT ON ({0}, {1}) {1} AS k FROM {2} WHERE ({0}, {1}) {3} ({4}, ${5}) AND {4} {3} {0} "
      "ORDER BY {0} {6}, {1} {6}",
      candidates.column, candidates.key, candidates.source, onwards, candidates.value, from, direction);
}

template <class... Values>
Listed read_page(Connection& connection, const List& list, Stretch stretch, const Values&... values) {
  constexpr std::size_t n = sizeof...(Values);
  std::vector<Way> ways;
  for (const Candidates& candidates : list.ways) {
    const std::string keys = in_order(candidates, stretch.backwards, n + 1);
    Way& way = ways.emplace_back();
    // A filter over a subquery keeps its order. To ask for that again would have every candidate examined.
    way.keys = [&, keys](std::int64_t from, std::int64_t until) {
      return keys_of(
          connection.query(fmt::format("SELECT k FROM ({} LIMIT {}) candidates WHERE k {} ${} AND "
                                       "(SELECT true FROM {} t WHERE t.{} = k{}) LIMIT ${}",
                                       keys, most_rows_examined + 1, stretch.backwards ? ">=" : "<=", n + 2,
                                       list.table, list.key, list.conditions, n + 3),
                           values..., from, until, stretch.limit));
    };
    if (candidates.source == list.table && candidates.column.empty()) continue;
    way.stop = [&, keys](std::int64_t from, std::int64_t /*the table's end*/) {
      return first(
          connection.query(fmt::format("{} LIMIT 1 OFFSET {}", keys, most_rows_examined), values..., from),
          read_integer);
    };
  }
  return bailiff::read_page(ways, stretch,
                            connection.integer(fmt::format("SELECT max({}) FROM {}", list.key, list.table)));
}

/// A session's events and receipts are not in the order of its handoffs, so all of them must be read to find
/// the next.
bool is_small(Connection& connection, const std::optional<std::string>& session_id) {
  return session_id && !connection
                            .query(R"sql(
    SELECT FROM askers WHERE session_id = $1 UNION ALL SELECT FROM events WHERE session_id = $1 AND handoff IS NULL
    LIMIT 1 OFFSET $2)sql",
                                   *session_id, most_rows_examined / 4)
                            .next();
}

/// Whether the handoff with the key `handoff` has an asker for which `condition` holds.
std::string has_asker(std::string_view handoff, std::string_view condition) {
  return fmt::format(
      "EXISTS (SELECT FROM (SELECT session_id FROM askers a WHERE a.handoff = {} OFFSET 0) own "
      "WHERE {} OFFSET 0)",
      handoff, condition);
}

/// Whether a receipt's source meets the condition for its kind.
std::string source_is(std::string_view of_handoff, std::string_view of_event) {
  return fmt::format("CASE kind WHEN 'handoff' THEN {} ELSE (SELECT {} FROM events WHERE key = source) END",
                     of_handoff, of_event);
}

}  // namespace

Listed PostgresStore::list(const HandoffFilter& filter) {
  List list{"handoffs", "key"};
  list.require(filter.state.has_value(), "(SELECT state = $1 FROM states WHERE key = t.key)");
  list.require(filter.gate.has_value(), "(gate = $2) IS TRUE");
  list.require(filter.resource_id.has_value(), "(resource_id = $3) IS TRUE");
  list.require(!filter.resource_prefix.empty(), "position($4 IN resource_id) = 1");
  list.require(!filter.limits.resource_prefix.empty(), "position($5 IN resource_id) = 1");
  list.require(filter.source_session_id.has_value(), has_asker("t.key", "session_id = $6"));
  list.require(!filter.limits.session_prefix.empty(), has_asker("t.key", "position($7 IN session_id) = 1"));
  list.require(filter.unconsumed_by.has_value(),
               "NOT EXISTS (SELECT FROM receipts WHERE source = t.key AND kind = 'handoff' AND consumer = $8 "
               "OFFSET 0)");
  list.require(filter.transport.has_value(), "(SELECT transport = $9 FROM states WHERE key = t.key)");
  list.require(filter.without_seats, "is_seat = 0");
  list.require(filter.without_pruned, "(SELECT true FROM texts WHERE handoff = t.key LIMIT 1)");
  if (filter.resource_id) list.ways.push_back({"handoffs", "key", "resource_id", "$3"});
  if (filter.state) list.ways.push_back({"states", "key", "state", "$1"});
  if (filter.source_session_id) list.ways.push_back({"askers", "handoff", "session_id", "$6"});
  if (filter.gate) list.ways.push_back({"handoffs", "key", "gate", "$2"});
  list.try_every_row();
  Listed listed = read_page(connection(), list, {filter.after, filter.limit, filter.newest_first},
                            filter.state, filter.gate, filter.resource_id, filter.resource_prefix,
                            filter.limits.resource_prefix, filter.source_session_id,
                            filter.limits.session_prefix, filter.unconsumed_by, filter.transport);
  // They are read next. With a round trip for each, a takeover would last as long as the queue is.
  std::vector<HandoffKey> unknown = listed.keys;
  std::erase_if(unknown, [this](HandoffKey key) { return cache_.handoff(key) != nullptr; });
  if (unknown.size() > 1) (void)read_handoffs(unknown);
  return listed;
}

// A result belongs to every session that asked for it.
Listed PostgresStore::list_events(const EventFilter& filter) {
  const auto any_session = [](std::string_view condition) {
    return fmt::format("({} OR {})", condition, has_asker("t.handoff", condition));
  };
  List list{"events", "key"};
  list.require(filter.with_payload, "(SELECT true FROM payloads WHERE event = t.key)");
  list.require(filter.type.has_value(), "(type = $1) IS TRUE");
  list.require(filter.session_id.has_value(), any_session("session_id = $2"));
  list.require(!filter.limits.resource_prefix.empty(), "position($3 IN resource_id) = 1");
  list.require(!filter.limits.session_prefix.empty(), any_session("position($4 IN session_id) = 1"));
  if (filter.type) list.ways.push_back({"events", "key", "type", "$1"});
  list.try_every_row();
  if (is_small(connection(), filter.session_id)) {
    list.ways.push_back({R"sql((
      SELECT (SELECT event FROM states WHERE key = handoff) AS key FROM askers WHERE session_id = $2
      UNION SELECT key FROM events WHERE session_id = $2 AND handoff IS NULL OFFSET 0) own)sql",
                         "key"});
  }
  return read_page(connection(), list, {filter.after, filter.limit}, filter.type, filter.session_id,
                   filter.limits.resource_prefix, filter.limits.session_prefix);
}

Listed PostgresStore::list_open_effects(const EffectFilter& filter) {
  List list{"receipts", "number", " AND effect != 'done'"};
  list.require(filter.effect.has_value(), "replace(effect, 'calling', 'pending') = $1");
  list.require(filter.consumer.has_value(), "consumer = $2");
  list.require(filter.session_id.has_value(),
               source_is(has_asker("source", "session_id = $3"), "session_id = $3"));
  list.require(!filter.limits.resource_prefix.empty(),
               source_is("(SELECT position($4 IN resource_id) = 1 FROM handoffs WHERE key = source)",
                         "position($4 IN resource_id) = 1"));
  list.require(
      !filter.limits.session_prefix.empty(),
      source_is(has_asker("source", "position($5 IN session_id) = 1"), "position($5 IN session_id) = 1"));
  list.ways.push_back({filter.effect == Effect::in_doubt
                           ? "(SELECT number FROM receipts WHERE effect = 'in_doubt') in_doubt"
                           : "(SELECT number FROM receipts WHERE effect != 'done') unconfirmed",
                       "number"});
  if (is_small(connection(), filter.session_id)) {
    list.ways.push_back({R"sql((
      SELECT number FROM (
        SELECT handoff AS subject, 'handoff' AS sort FROM askers WHERE session_id = $3
        UNION SELECT (SELECT event FROM states WHERE key = handoff), 'event' FROM askers WHERE session_id = $3
        UNION SELECT key, 'event' FROM events WHERE session_id = $3 AND handoff IS NULL) sources,
      LATERAL (SELECT number FROM receipts WHERE source = subject AND kind = sort OFFSET 0) r OFFSET 0) own)sql",
                         "number"});
  }
  return read_page(connection(), list, {filter.after, filter.limit}, filter.effect, filter.consumer,
                   filter.session_id, filter.limits.resource_prefix, filter.limits.session_prefix);
}

}  // namespace bailiff
