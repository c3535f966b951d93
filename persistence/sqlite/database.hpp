#pragma once

#include <unordered_map>

#include "persistence/rows.hpp"

struct sqlite3;
struct sqlite3_stmt;

// A thin wrapper over SQLite's C interface. Every failure is thrown.
namespace bailiff::sqlite {

class Error : public StoreError {
 public:
  Error(int code, const std::string& message);

  /// A commit that failed like this wrote no commit record, so it cannot turn up later.
  [[nodiscard]] bool is_failed_write() const;

 private:
  int code_;
};

/// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

/// One use of a prepared statement. Text is bound without a copy, so it must outlive the last `next`.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  Rows(Rows&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)) {}
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  void bind(std::int64_t value);
  void bind(std::string_view value);
  void bind(Blob value);

  /// Moves to the next row, if there is one.
  bool next();

  // Each of these reads the next column of the row.
  std::int64_t integer();
  std::string text();
  std::optional<std::string> optional_text() { return skip_null() ? std::nullopt : std::optional(text()); }
  [[nodiscard]] int columns() const;

  /// Passes over the next column if it is null.
  bool skip_null();

 private:
  sqlite3_stmt* statement_;
  int bound_ = 0;
  int column_ = 0;
};

/// Before any other use of SQLite. A repeat does nothing.
void configure_library();

class Database {
 public:
  enum class Use { write, read };

  /// `vfs` names SQLite's way to the disk; empty for the real one.
  Database(const std::string& path, const std::string& vfs, Use use = Use::write);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Several statements, with no parameters.
  void execute(const std::string& script);

  /// `sql` is prepared once. It must not be in use already.
  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(prepared(sql));
    (rows.bind(values), ...);
    return rows;
  }

  /// Returns how many rows it changed.
  template <class... Values>
  int run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
    return changes();
  }

  std::int64_t integer(std::string_view sql);
  /// Syncs the write-ahead log, which must have been read from.
  void sync_log();
  /// Moves all of that log into the database, and empties it. False if a reader is in the way.
  [[nodiscard]] bool empty_log();
  /// Closing would otherwise move it too.
  void leave_log_as_it_is();
  [[nodiscard]] std::int64_t last_key() const;
  [[nodiscard]] bool in_transaction() const;

 private:
  sqlite3_stmt* prepared(std::string_view sql);
  [[nodiscard]] int changes() const;

  sqlite3* connection_ = nullptr;
  /// The keys are the statements' own copies of their text.
  std::unordered_map<std::string_view, sqlite3_stmt*> statements_;
};

}  // namespace bailiff::sqlite
