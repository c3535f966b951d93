#include "persistence/postgres/connection.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include "persistence/postgres/url.hpp"
#include "platform/descriptor.hpp"
#include "platform/text.hpp"

namespace bailiff::postgres {
namespace {

constexpr int oldest_server = 140000;
constexpr int binary = 1;
/// Each mix of a list's filters is a statement of its own, whose plan takes the server's memory.
constexpr std::size_t most_prepared = 256;

struct Oids {
  Oid value;
  Oid array;
};

/// In the order of `Type`.
constexpr std::array<Oids, 3> oids{{{20, 1016}, {25, 1009}, {17, 1001}}};

/// An array starts with five words: its dimensions, whether it has a null, its type, its length and its
/// first index.
enum ArrayWord { dimensions, has_null, element_type, length, first_index, array_words };

void set_word(std::string& array, ArrayWord word, std::int32_t value) {
  boost::endian::store_big_s32(reinterpret_cast<unsigned char*>(&array[word * sizeof value]), value);
}

StoreFault fault_of(std::string_view sql_state) {
  // Our statements are sound, so class 42 means that a table or a column has gone, if not a privilege.
  const bool damaged = (sql_state.starts_with("42") && sql_state != "42501") || sql_state == "3F000" ||
                       sql_state == "XX001" || sql_state == "XX002";
  return damaged ? StoreFault::damaged : StoreFault::unavailable;
}

std::string field_of(const PGresult* result, int code) {
  const char* field = PQresultErrorField(result, code);
  return field != nullptr ? field : "";
}

/// libpq gives a line for each host that it tried, and indents its advice.
std::string causes_in(const char* message) {
  std::vector<std::string> lines = text::split(message, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line.starts_with('\t'); });
  return text::repaired(text::joined(lines, "; "));
}

PGconn* connect(const std::string& url, Patience patience) {
  if (!is_sound_postgres_url(url)) {
    throw StoreError(StoreFault::unavailable,
                     "its URL cannot be read. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, and "
                     "percent-encode any of @ / ? & % in a part of it");
  }
  const std::string seconds = std::to_string(patience.to_connect.count());
  const std::string own_url = for_libpq(url);
  // The URL overrides those before it, and not those after it.
  const std::array<std::pair<const char*, const char*>, 10> settings{{
      {"connect_timeout", seconds.c_str()},
      {"keepalives_idle", "2"},
      {"keepalives_interval", "1"},
      {"keepalives_count", "3"},
      {"tcp_user_timeout", "5000"},
      {"fallback_application_name", "bailiff"},
      {"dbname", own_url.c_str()},
      {"target_session_attrs", "read-write"},
      {"client_encoding", "SQL_ASCII"},
      {nullptr, nullptr},
  }};
  std::array<const char*, settings.size()> names{};
  std::array<const char*, settings.size()> values{};
  for (std::size_t i = 0; i < settings.size(); ++i) std::tie(names.at(i), values.at(i)) = settings.at(i);
  return PQconnectdbParams(names.data(), values.data(), 1);
}

/// A commit whose wait for a replica is cancelled is reported as a success, with only a warning.
void note_notice(void* replica_was_not_awaited, const PGresult* notice) {
  if (field_of(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN")
    *static_cast<bool*>(replica_was_not_awaited) = true;
}

}  // namespace

Refusal::Refusal(std::string sql_state, const std::string& message)
    : StoreError(fault_of(sql_state), "PostgreSQL says: " + text::repaired(message)),
      sql_state_(std::move(sql_state)) {}

Parameter::Parameter(Type type, bool is_array) : type_(type), is_array_(is_array) {
  if (!is_array) return;
  bytes_.reserve(256);
  bytes_.resize(array_words * sizeof(std::int32_t));
  set_word(bytes_, dimensions, 1);
  set_word(bytes_, element_type, static_cast<std::int32_t>(oids.at(static_cast<std::size_t>(type)).value));
  set_word(bytes_, first_index, 1);
}

void Parameter::begin_element(std::int32_t size) {
  set_word(bytes_, length, ++elements_);
  boost::endian::native_to_big_inplace(size);
  bytes_.append(reinterpret_cast<const char*>(&size), sizeof size);
}

void Parameter::add(std::string_view bytes) {
  if (is_array_) begin_element(static_cast<std::int32_t>(bytes.size()));
  bytes_ += bytes;
}

void Parameter::add(std::int64_t value) {
  boost::endian::native_to_big_inplace(value);
  add(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
}

void Parameter::add(std::nullopt_t /*null*/) {
  is_null_ = !is_array_;
  if (is_null_) return;
  set_word(bytes_, has_null, 1);
  begin_element(-1);
}

unsigned Parameter::oid() const {
  const Oids& own = oids.at(static_cast<std::size_t>(type_));
  return is_array_ ? own.array : own.value;
}

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

bool Rows::next() {
  column_ = 0;
  return ++row_ < PQntuples(result_.get());
}

std::string_view Rows::bytes() {
  const int column = column_++;
  return {PQgetvalue(result_.get(), row_, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
}

std::int64_t Rows::integer() {
  std::uint64_t value = 0;
  for (const char byte : bytes()) value = (value << 8) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

std::string Rows::text() {
  return std::string(bytes());
}

std::optional<std::string> Rows::as_text() {
  const bool is_number = PQftype(result_.get(), column_) == Parameter(Type::bigint, false).oid();
  if (skip_null()) return std::nullopt;
  return is_number ? std::to_string(integer()) : text();
}

int Rows::columns() const {
  return PQnfields(result_.get());
}

bool Rows::skip_null() {
  const bool is_null = PQgetisnull(result_.get(), row_, column_) != 0;
  if (is_null) ++column_;
  return is_null;
}

Connection::Connection(const std::string& url, Patience patience)
    : connection_(connect(url, patience), PQfinish), patience_(patience) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    const std::string causes = causes_in(PQerrorMessage(connection_.get()));
    throw StoreError(
        StoreFault::unavailable,
        fmt::format("no connection to PostgreSQL could be made ({}). {}", causes,
                    causes.find("read-only") != std::string::npos
                        ? "If that is a replica, name the primary in the URL, or every host that may become "
                          "it. If not, turn default_transaction_read_only off"
                        : "Check the URL, and that the server is running"));
  }
  if (PQserverVersion(connection_.get()) < oldest_server)
    throw StoreError(StoreFault::unavailable, "its PostgreSQL is too old. Use version 14 or later");
  PQsetNoticeReceiver(connection_.get(), note_notice, &replica_was_not_awaited_);
  check(PQsetnonblocking(connection_.get(), 1) == 0 ? 1 : 0);
  set_up_session(vouches_for_storage(url));
}

Connection::~Connection() = default;

void Connection::set_up_session(bool has_durable_storage) {
  // synchronous_commit is set even if it is right, so that no reload of the server's settings can lower it.
  // Every statement is written for one plan, through an index, which must not depend on statistics.
  const std::int64_t syncs = execute(fmt::format(R"sql(
    SET search_path = bailiff, pg_temp;
    SELECT set_config('synchronous_commit',
      CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = warning;
    SET statement_timeout = {0}; SET idle_in_transaction_session_timeout = {0};
    SET lock_timeout = 0; SET idle_session_timeout = 0;
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET plan_cache_mode = force_generic_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off;
    SET bailiff.durable_storage = {1};
    SELECT WHERE current_setting('fsync') = 'on' OR {1})sql",
                                                 patience_.for_reply.count() * 9 / 10, has_durable_storage));
  if (syncs == 0) {
    throw StoreError(StoreFault::unavailable,
                     "its PostgreSQL runs with fsync = off, so a power cut could take back what was "
                     "acknowledged. Set fsync = on. If it is a managed one that keeps data durable by its "
                     "own storage, add durable_storage=on to the URL's query");
  }
}

// Its last words come first, and the end of the stream only with the next read.
void Connection::notice_hang_up() {
  while (is_open()) {
    pollfd socket{PQsocket(connection_.get()), POLLIN};
    if (poll(&socket, 1, 0) <= 0) return;
    if (PQconsumeInput(connection_.get()) == 0) connection_.reset();
  }
}

std::vector<Rows> Connection::run(std::span<const Statement> statements) {
  if (statements.empty()) return {};
  if (prepared_.size() >= most_prepared) {
    prepared_.clear();
    execute("DEALLOCATE ALL");
  }
  const Deadline deadline = begin_round_trip();
  check(PQenterPipelineMode(connection_.get()));
  // For each result to come, the text that it prepares, if it does.
  std::vector<const std::string*> expected;
  for (const Statement& statement : statements) {
    const auto [known, is_new] = prepared_.try_emplace(statement.sql);
    if (is_new) {
      known->second = std::to_string(++names_given_);
      std::vector<Oid> types;
      types.reserve(statement.parameters.size());
      for (const Parameter& parameter : statement.parameters) types.push_back(parameter.oid());
      check(PQsendPrepare(connection_.get(), known->second.c_str(), statement.sql.c_str(),
                          static_cast<int>(types.size()), types.data()));
      expected.push_back(&statement.sql);
    }
    send(statement, known->second);
    expected.push_back(nullptr);
  }
  check(PQpipelineSync(connection_.get()));

  std::vector<Rows> results;
  for (std::size_t received = 0;;) {
    Rows result = next_result(deadline);
    if (!result.result_) continue;
    const ExecStatusType status = PQresultStatus(result.result_.get());
    if (status == PGRES_PIPELINE_SYNC) break;
    note_failure(result);
    // The commit itself may fail, after the last statement.
    const std::string* prepares = received < expected.size() ? expected[received++] : nullptr;
    if (prepares == nullptr) results.push_back(std::move(result));
    if (prepares != nullptr && status != PGRES_COMMAND_OK) prepared_.erase(*prepares);
  }
  check(PQexitPipelineMode(connection_.get()));
  end_round_trip();
  return results;
}

std::int64_t Connection::execute(const std::string& script) {
  const Deadline deadline = begin_round_trip();
  check(PQsendQuery(connection_.get(), script.c_str()));
  std::int64_t rows = 0;
  for (Rows result = next_result(deadline); result.result_; result = next_result(deadline)) {
    note_failure(result);
    rows = std::strtoll(PQcmdTuples(result.result_.get()), nullptr, 10);
  }
  end_round_trip();
  return rows;
}

Connection::Deadline Connection::begin_round_trip() {
  if (!is_open()) throw StoreError(StoreFault::unavailable, "the connection to PostgreSQL was lost");
  refusal_.reset();
  return std::chrono::steady_clock::now() + patience_.for_reply;
}

void Connection::send(const Statement& statement, const std::string& name) {
  const std::size_t count = statement.parameters.size();
  std::vector<const char*> values(count);
  std::vector<int> sizes(count);
  const std::vector<int> formats(count, binary);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = statement.parameters[i].data();
    sizes[i] = static_cast<int>(statement.parameters[i].size());
  }
  check(PQsendQueryPrepared(connection_.get(), name.c_str(), static_cast<int>(count), values.data(),
                            sizes.data(), formats.data(), binary));
}

Rows Connection::next_result(Deadline deadline) {
  PGconn* connection = connection_.get();
  while (PQisBusy(connection) != 0) {
    const int unsent = PQflush(connection);
    check(unsent >= 0 ? 1 : 0);
    // A flush may have read the reply.
    if (PQisBusy(connection) == 0) break;
    const Millis left = std::chrono::ceil<Millis>(deadline - std::chrono::steady_clock::now());
    pollfd socket{PQsocket(connection), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    const int ready = poll(&socket, 1, static_cast<int>(std::max(left, 0ms).count()));
    if (ready == 0) lose(fmt::format("no reply came within {} ms", patience_.for_reply.count()));
    if (ready < 0 && errno != EINTR) lose(system_message());
    check(PQconsumeInput(connection));
  }
  check(PQstatus(connection) == CONNECTION_OK ? 1 : 0);
  return Rows(PQgetResult(connection));
}

void Connection::note_failure(const Rows& result) {
  const PGresult* failure = result.result_.get();
  if (PQresultStatus(failure) != PGRES_FATAL_ERROR) return;
  // Its detail may quote a row, so only its first line is passed on.
  const std::string message = field_of(failure, PG_DIAG_MESSAGE_PRIMARY);
  if (field_of(failure, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR")
    lose(message.empty() ? causes_in(PQresultErrorMessage(failure)) : text::repaired(message));
  if (!refusal_) refusal_.emplace(field_of(failure, PG_DIAG_SQLSTATE), message);
}

void Connection::end_round_trip() {
  if (replica_was_not_awaited_) lose("a commit's wait for its replica was cancelled");
  if (refusal_) throw Refusal(*refusal_);
}

void Connection::check(int libpq_outcome) {
  if (libpq_outcome == 0) lose(causes_in(PQerrorMessage(connection_.get())));
}

void Connection::lose(std::string_view cause) {
  connection_.reset();
  throw StoreError(StoreFault::unavailable, fmt::format("the connection to PostgreSQL was lost ({})", cause));
}

}  // namespace bailiff::postgres
