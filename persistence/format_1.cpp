#include "persistence/format_1.hpp"

#include <charconv>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/rows.hpp"
#include "rules/intake/evening.hpp"
#include "rules/intake/parts.hpp"
#include "rules/standing/items.hpp"
#include "state/draft.hpp"
#include "state/packing.hpp"

namespace bailiff {
namespace {

using namespace state;

constexpr std::int64_t keys_in_a_page = 2000;

/// Each function reads the next column, so a braced list reads them in its own order.
class Row {
 public:
  explicit Row(const Format1Rows::value_type& columns) : next_(columns.begin()) {}

  std::optional<std::string> optional_text() { return *next_++; }
  std::string text() { return optional_text().value_or(""); }
  std::optional<std::int64_t> optional_integer() {
    const auto digits = optional_text();
    std::int64_t number = 0;
    if (digits) std::from_chars(digits->data(), digits->data() + digits->size(), number);
    return digits ? std::optional(number) : std::nullopt;
  }
  std::int64_t integer() { return optional_integer().value_or(0); }
  WallTime time() { return WallTime(Millis(integer())); }
  std::optional<WallTime> optional_time() {
    const auto millis = optional_integer();
    return millis ? std::optional(WallTime(Millis(*millis))) : std::nullopt;
  }
  json::Value document() {
    auto value = json::parse(text(), json::max_wrapped_depth);
    if (!value) throw StoreError(StoreFault::damaged, "a row holds JSON that does not parse");
    return std::move(*value);
  }

 private:
  Format1Rows::value_type::const_iterator next_;
};

WallTime time_at(const json::Value& stored, std::string_view name) {
  return WallTime(Millis(json::integer_at(stored, name)));
}

Attempt attempt_from(const json::Value& stored) {
  const auto given = [&](std::string_view name) { return !json::member(stored, name).is_null(); };
  Attempt attempt{.id = json::string_at(stored, "id"),
                  .number = json::integer_at(stored, "number"),
                  .owner = json::string_at(stored, "owner"),
                  .status = word_in<AttemptStatus>(json::string_at(stored, "status")),
                  .code = json::string_at(stored, "code"),
                  .provenance = provenance_from(json::member(stored, "provenance")),
                  .usage = json::member(stored, "usage"),
                  .lease = Millis(json::integer_at(stored, "lease_ms")),
                  .in_grace = json::member(stored, "in_grace") == true,
                  .claimed_at = time_at(stored, "claimed_at"),
                  .expires_at = time_at(stored, "expires_at"),
                  .is_handed_over = json::member(stored, "handed_over") == true};
  if (given("claim_key"))
    attempt.claim_key =
        RequestKey{json::string_at(stored, "claim_key"), json::string_at(stored, "claim_request")};
  if (given("ended_at")) attempt.ended_at = time_at(stored, "ended_at");
  if (given("answer")) attempt.answer = answer_note_from(stored.at("answer"));
  if (given("late_answer")) attempt.late_answer = answer_note_from(stored.at("late_answer"));
  if (given("cost")) attempt.cost = cost_from(stored.at("cost"));
  return attempt;
}

Record handoff_in(Row& row) {
  Handoff handoff{
      .key = row.integer(),
      .revision = row.integer(),
      .id = row.text(),
      .job_id = row.text(),
      .resource_id = row.text(),
      .gate = row.text(),
      .fingerprint = row.text(),
      .semantic = row.integer() != 0,
      .independent = row.integer() != 0,
      .trace = json::members(row.document()),
      .created_at = row.time(),
      .question_bytes = row.integer(),
      .state = word_in<State>(row.text()),
      .filing = {
          .question_id = row.optional_text(), .has_words = row.integer() != 0, .event = row.integer()}};
  const json::Value rest = row.document();
  handoff.worker_class = json::string_at(rest, "worker_class");
  handoff.policy = policy_from(json::member(rest, "policy"));
  handoff.queued_at = time_at(rest, "queued_at");
  handoff.rest = Millis(json::integer_at(rest, "rest_ms"));
  handoff.forgiven_attempts = json::integer_at(rest, "forgiven_attempts");
  handoff.payer = json::integer_at(rest, "payer");
  handoff.owed = json::strings_of(json::member(rest, "owed"));
  handoff.journal_head = json::string_at(rest, "journal_head");
  handoff.pruned = pruning_from(json::member(rest, "pruned"));
  if (const json::Value& ties = json::member(rest, "ties"); !ties.is_null())
    handoff.ties = std::make_shared<const Ties>(ties_from(ties));
  for (const json::Value& attempt : json::elements(json::member(rest, "attempts")))
    handoff.attempts.push_back(attempt_from(attempt));
  if (const json::Value& result = json::member(rest, "result"); !result.is_null()) {
    handoff.result = {json::integer_at(result, "attempt"), json::string_at(result, "hash"),
                      json::member(result, "verdict"), word_in<Polarity>(json::string_at(result, "polarity")),
                      json::string_at(result, "seal")};
  }
  return handoff;
}

struct Table {
  SubjectKind kind;
  std::string_view name;
  std::string_view columns;
  Record (*read)(Row&);
};

constexpr std::array<Table, 5> tables{{
    {SubjectKind::handoff, "handoffs_1",
     "key, revision, id, job_id, resource_id, gate, fingerprint, semantic, independent, trace, created_at, "
     "question_bytes, state, question_id, "
     "(SELECT count(*) FROM texts WHERE place = key AND part > 'attempt ' AND part < 'attempt!'), event, "
     "standing",
     handoff_in},
    {SubjectKind::event, "events",
     "key, revision, id, type, session_id, resource_id, caller, payload_hash, created_at, handoff, "
     "journal_head, "
     "owed, pruned_at",
     [](Row& row) -> Record {
       return Event{row.integer(),       row.integer(),          row.text(), row.text(),
                    row.optional_text(), row.optional_text(),    row.text(), row.text(),
                    row.time(),          row.optional_integer(), row.text(), json::strings_of(row.document()),
                    row.optional_time()};
     }},
    {SubjectKind::session, "sessions", "key, revision, id, state_hash, journal_head",
     [](Row& row) -> Record {
       return Session{row.integer(), row.integer(), row.text(), row.text(), row.text()};
     }},
    {SubjectKind::token, "tokens",
     "key, revision, id, secret_hash, scopes, limits, created_at, revoked_at, journal_head",
     [](Row& row) -> Record {
       return Token{row.integer(),
                    row.integer(),
                    row.text(),
                    row.text(),
                    json::strings_of(row.document()),
                    limits_from(row.document()),
                    row.time(),
                    row.optional_time(),
                    row.text()};
     }},
    {SubjectKind::budget, "budgets", "key, revision, id, micros, tokens, journal_head",
     [](Row& row) -> Record {
       return Budget{row.integer(),
                     row.integer(),
                     row.text(),
                     {row.optional_integer(), row.optional_integer()},
                     row.text()};
     }},
}};

struct Conversion {
  /// Those of `rest` whose `key` is in the page. It returns those that it has passed over.
  Format1Rows each(std::string_view columns, std::string_view rest, std::string_view key,
                   const std::function<void(Row&)>& read) {
    const std::string sql =
        fmt::format("SELECT {} FROM {} {} BETWEEN $1 AND $2 ORDER BY 1, 2", columns, rest, key);
    Format1Rows damaged;
    for (const auto& values : select(sql, from, from + keys_in_a_page - 1)) {
      Row row(values);
      const auto damage = damage_in([&] { read(row); });
      if (!damage) continue;
      const std::string loss = fmt::format("{}: number {} in `{}`", damage->what(), Row(values).integer(),
                                           rest.substr(0, rest.find_first_of(" _")));
      if (losses == nullptr) throw StoreError::salvageable("it was left in format 1, as " + loss);
      losses->push_back(loss);
      damaged.push_back(values);
    }
    return damaged;
  }

  [[nodiscard]] std::int64_t last(std::string_view column, std::string_view table) const {
    return Row(select(fmt::format("SELECT max({}) FROM {} WHERE $1 = $2", column, table), 0, 0).at(0))
        .integer();
  }

  void by_pages(std::int64_t end, const std::function<void()>& convert) {
    for (from = 1; from <= end; from += keys_in_a_page) {
      convert();
      file();
    }
  }

  void file() {
    Writes writes = unfiled.writes();
    writes.memos = std::exchange(memos, {});
    write(writes);
    unfiled.clear();
  }

  template <class Source>
  void add_receipts(std::map<std::int64_t, Record>& page) {
    const std::string of_kind = fmt::format("WHERE kind = '{}' AND", name_of(SubjectKind{kind_of<Source>}));
    const auto for_source = [&](const auto& add) {
      return [&page, add](Row& row) {
        if (const auto source = page.find(row.integer()); source != page.end())
          add(std::get<Source>(source->second), row.integer(), row);
      };
    };
    each("source, number, id, consumer, result_hash, effect, recorded_at, detail", "receipts " + of_kind,
         "source", for_source([](Source& source, std::int64_t number, Row& row) {
           const Receipt& receipt = source.receipts.emplace_back(Receipt{
               row.text(), row.text(), row.text(), word_in<Effect>(row.text()), row.time(), row.text()});
           if (receipt.effect != Effect::done) source.filing.effects[receipt.consumer] = number;
         }));
    each("source, number, consumer", "deliveries " + of_kind, "source",
         for_source([](Source& source, std::int64_t number, Row& row) {
           source.filing.deliveries[row.text()] = number;
         }));
  }

  void read_question(Handoff& handoff) const {
    if (!handoff.semantic) return;
    const Format1Rows rows =
        select("SELECT body FROM texts WHERE place = $1 AND place = $2 AND part = 'question'", handoff.key,
               handoff.key);
    json::Value question = rows.empty() ? json::Value() : read_part(Row(rows.front()).text());
    handoff.has_context = rules::has_context(json::member(question, "input"));
    handoff.outline = rules::outline_of(question, handoff.question_bytes, std::nullopt);
    handoff.filing.aliases = aliases_for(handoff, std::move(question));
  }

  void convert_page(const Table& table) {
    std::map<std::int64_t, Record> page;
    const auto lost = each(table.columns, fmt::format("{} WHERE", table.name), "key", [&](Row& row) {
      Record record = table.read(row);
      const std::int64_t key = subject_at(place_of(record)).key;
      page.emplace(key, std::move(record));
    });
    for (const auto& values : lost) {
      const auto id_in = [&](std::string_view column) {
        const auto before = table.columns.substr(0, table.columns.find(column));
        return before == table.columns ? "" : values.at(std::ranges::count(before, ',')).value_or("");
      };
      unfiled.put_lost(place_of({table.kind, Row(values).integer()}),
                       {id_in(" id,"), id_in(" question_id,")});
    }
    if (table.name == "events") add_receipts<Event>(page);
    if (table.name == "handoffs_1") {
      add_receipts<Handoff>(page);
      for (auto& [key, record] : page) read_question(std::get<Handoff>(record));
      each("handoff, number, session_id, caller", "askers WHERE", "handoff", [&](Row& row) {
        if (const auto asked = page.find(row.integer()); asked != page.end() && row.integer() > 0)
          std::get<Handoff>(asked->second).askers.push_back({row.text(), row.text()});
      });
      each("handoff, hash", "submitted_checkpoints WHERE", "handoff", [&](Row& row) {
        const HandoffKey handoff = row.integer();
        const Hash key = submitted_checkpoint_key(handoff, row.text());
        memos.push_back({++unfiled.totals.last_memo, packed(key), "", 0, 0, "{}"});
        unfiled.add({term_for(Of::request_key, key), memos.back().number});
      });
    }
    for (auto& [key, record] : page) unfiled.put(nullptr, std::make_shared<const Record>(std::move(record)));
  }

  void run() {
    Totals& totals = unfiled.totals;
    totals.last_receipt = last("number", "receipts");
    totals.last_delivery = last("number", "deliveries");
    totals.last_memo = last("number", "memos");
    by_pages(totals.last_memo, [this] {
      each("request_key, number", "memos WHERE", "number",
           [this](Row& row) { unfiled.add({term_for(Of::request_key, row.text()), row.integer()}); });
    });
    for (const Table& table : tables) by_pages(last("key", table.name), [&] { convert_page(table); });
    for (const auto& values :
         select("SELECT session_id, micros, tokens, held_micros, held_tokens, unpriced_calls "
                "FROM spend WHERE $1 = $2 ORDER BY 1",
                0, 0)) {
      Row row(values);
      unfiled.put(nullptr, std::make_shared<const Record>(Spend{totals.last_keys[kind_of<Spend>] + 1,
                                                                row.text(),
                                                                {row.integer(), row.integer()},
                                                                {row.integer(), row.integer()},
                                                                row.integer()}));
    }
    for (const auto& values :
         select("SELECT route, at, status, code, model FROM observations WHERE $1 = $2 ORDER BY 1", 0, 0)) {
      Row row(values);
      totals.observations.push_back({row.text(), row.time(), row.text(), row.text(), row.optional_text()});
    }
    file();
  }

  const std::function<Format1Rows(std::string_view, std::int64_t, std::int64_t)>& select;
  const std::function<void(const Writes&)>& write;
  Losses* losses;
  Unfiled unfiled;
  std::vector<MemoRow> memos;
  /// The page's first key.
  std::int64_t from = 0;
};

}  // namespace

std::vector<Hash> aliases_for(const Handoff& handoff, json::Value question) {
  const bool is_reject =
      handoff.result && handoff.result->polarity == Polarity::negative && !handoff.is_seat();
  if (handoff.pruned && is_reject) return {rules::erased_mark(handoff.base_gate(), handoff.resource_id)};
  if (!json::member(json::member(question, "input"), "text").is_string() ||
      json::hash(question) != handoff.fingerprint)
    return {};
  json::Object& members = question.get_object();
  if (json::string_at(question, "subject_id") == handoff.resource_id) members.erase("subject_id");
  std::vector<Hash> aliases{json::hash(question)};
  rules::even_strings(members);
  if (json::member(question, "instructions") == "") members.erase("instructions");
  if (const Hash evened = json::hash(question); evened != aliases.front()) aliases.push_back(evened);
  std::erase(aliases, handoff.fingerprint);
  return aliases;
}

void convert_format_1(
    const std::function<Format1Rows(std::string_view sql, std::int64_t, std::int64_t)>& select,
    const std::function<void(const Writes&)>& write, const JournalHead& head, Losses* losses) {
  Conversion{select, write, losses, Unfiled({.head = head})}.run();
}

}  // namespace bailiff
