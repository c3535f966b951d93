#include "persistence/sqlite/database.hpp"

#include <sqlite3.h>

#include "platform/text.hpp"

namespace bailiff::sqlite {
namespace {

/// Only someone else's tool can hold a lock: the folder's own lock keeps a second bailiff out.
constexpr int busy_timeout_ms = 2000;

int primary(int code) {
  return code & 0xFF;
}

StoreFault fault_of(int code) {
  // Our statements are sound, so a plain error means that a table or a column has gone.
  const bool damaged =
      primary(code) == SQLITE_CORRUPT || primary(code) == SQLITE_NOTADB || primary(code) == SQLITE_ERROR;
  return damaged ? StoreFault::damaged : StoreFault::unavailable;
}

[[noreturn]] void fail(sqlite3* connection) {
  throw Error(sqlite3_extended_errcode(connection), sqlite3_errmsg(connection));
}

void check(int code, sqlite3_stmt* statement) {
  if (code != SQLITE_OK) fail(sqlite3_db_handle(statement));
}

}  // namespace

Error::Error(int code, const std::string& message)
    : StoreError(fault_of(code), text::repaired(message)), code_(code) {}

bool Error::is_failed_write() const {
  return code_ == SQLITE_FULL || code_ == SQLITE_IOERR_WRITE;
}

Rows::~Rows() {
  sqlite3_reset(statement_);
}

void Rows::bind(std::int64_t value) {
  check(sqlite3_bind_int64(statement_, ++bound_, value), statement_);
}

void Rows::bind(std::string_view value) {
  check(sqlite3_bind_text64(statement_, ++bound_, value.empty() ? "" : value.data(), value.size(),
                            SQLITE_STATIC, SQLITE_UTF8),
        statement_);
}

void Rows::bind(Blob value) {
  check(sqlite3_bind_blob64(statement_, ++bound_, value.bytes.empty() ? "" : value.bytes.data(),
                            value.bytes.size(), SQLITE_STATIC),
        statement_);
}

bool Rows::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(sqlite3_db_handle(statement_));
  return code == SQLITE_ROW;
}

std::int64_t Rows::integer() {
  return sqlite3_column_int64(statement_, column_++);
}

std::string Rows::text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++));
  return size == 0 ? std::string() : std::string(bytes, size);
}

int Rows::columns() const {
  return sqlite3_column_count(statement_);
}

bool Rows::skip_null() {
  const bool is_null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  if (is_null) ++column_;
  return is_null;
}

void configure_library() {
  // Counting its memory takes a lock for each allocation.
  [[maybe_unused]] static const int once = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

Database::Database(const std::string& path, const std::string& vfs, Use use) {
  configure_library();
  const int flags = (use == Use::write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY) |
                    SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
  const int code = sqlite3_open_v2(path.c_str(), &connection_, flags, vfs.empty() ? nullptr : vfs.c_str());
  if (code != SQLITE_OK) {
    sqlite3_close(connection_);
    throw Error(code, sqlite3_errstr(code));
  }
  sqlite3_busy_timeout(connection_, busy_timeout_ms);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::execute(const std::string& script) {
  if (sqlite3_exec(connection_, script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(connection_);
}

std::int64_t Database::integer(std::string_view sql) {
  Rows rows = query(sql);
  return rows.next() ? rows.integer() : 0;
}

void Database::sync_log() {
  sqlite3_file* log = nullptr;
  int code =
      sqlite3_file_control(connection_, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  if (code == SQLITE_OK && log->pMethods != nullptr) code = log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
  if (code != SQLITE_OK) throw Error(code, sqlite3_errstr(code));
}

bool Database::empty_log() {
  const bool was_blocked = integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
  return !was_blocked;
}

void Database::leave_log_as_it_is() {
  sqlite3_file* log = nullptr;
  sqlite3_int64 size = 0;
  sqlite3_file_control(connection_, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  if (log != nullptr && log->pMethods != nullptr) log->pMethods->xFileSize(log, &size);
  // An empty one was made by opening, and closing removes it.
  if (size > 0) sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

std::int64_t Database::last_key() const {
  return sqlite3_last_insert_rowid(connection_);
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(connection_) == 0;
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(connection_, sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT,
                         &statement, nullptr) != SQLITE_OK) {
    fail(connection_);
  }
  return statements_.emplace(sqlite3_sql(statement), statement).first->second;
}

int Database::changes() const {
  return sqlite3_changes(connection_);
}

}  // namespace bailiff::sqlite
