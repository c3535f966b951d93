#pragma once

#include <unordered_map>

#include "persistence/rows.hpp"

struct pg_conn;
struct pg_result;

// A thin wrapper over libpq, in which no call waits for ever. Every failure is thrown.
namespace bailiff::postgres {

/// PostgreSQL said no and rolled back, and the connection lives. After any other StoreError, the outcome is
/// unknown and the connection is closed.
class Refusal : public StoreError {
 public:
  Refusal(std::string sql_state, const std::string& message);

  /// The schema's `advance` said no.
  [[nodiscard]] bool is_deposed() const { return sql_state_ == "BL001"; }

 private:
  std::string sql_state_;
};

/// Numbers and times are `bigint`, and the names of enumerators are `text`. Every string is `bytea`, so that
/// no encoding or locale has a say in it.
enum class Type { bigint, text, bytea };

template <class T>
inline constexpr Type type_of = std::is_enum_v<T>                                   ? Type::text
                                : std::is_convertible_v<const T&, std::string_view> ? Type::bytea
                                                                                    : Type::bigint;

template <class T>
inline constexpr Type type_of<std::optional<T>> = type_of<T>;

/// A value, or an array of values, in PostgreSQL's binary form.
class Parameter {
 public:
  template <class T>
  static Parameter of(const T& value) {
    Parameter parameter(type_of<T>, false);
    parameter.add(value);
    return parameter;
  }

  template <class T>
  static Parameter of(const std::vector<T>& values) {
    Parameter array(type_of<T>, true);
    for (const T& value : values) array.add(value);
    return array;
  }

  Parameter(Type type, bool is_array);

  void add(std::string_view bytes);
  void add(std::int64_t value);
  void add(std::nullopt_t);
  void add(const std::string& bytes) { add(std::string_view(bytes)); }
  void add(Millis value) { add(value.count()); }
  void add(WallTime value) { add(value.time_since_epoch()); }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void add(Enum value) {
    add(name_of(value));
  }
  template <class T>
  void add(const std::optional<T>& value) {
    value ? add(*value) : add(std::nullopt);
  }

  [[nodiscard]] unsigned oid() const;
  /// Null for SQL's null.
  [[nodiscard]] const char* data() const { return is_null_ ? nullptr : bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  void begin_element(std::int32_t size);

  Type type_;
  bool is_array_;
  bool is_null_ = false;
  std::int32_t elements_ = 0;
  std::string bytes_;
};

/// Its text is prepared once for each connection, so its parameters must always have the same types.
struct Statement {
  std::string sql;
  std::vector<Parameter> parameters;
};

template <class... Values>
Statement statement(std::string_view sql, const Values&... values) {
  Statement made{std::string(sql)};
  made.parameters.reserve(sizeof...(values));
  (made.parameters.push_back(Parameter::of(values)), ...);
  return made;
}

/// All that one statement gave.
class Rows {
 public:
  explicit Rows(pg_result* result);

  /// Moves to the next row, if there is one.
  bool next();

  // Each of these reads the next column of the row.
  /// Also for a boolean. Null is 0.
  std::int64_t integer();
  std::string text();
  std::optional<std::string> optional_text() { return skip_null() ? std::nullopt : std::optional(text()); }
  /// A number comes as its digits.
  std::optional<std::string> as_text();
  [[nodiscard]] int columns() const;

  /// Passes over the next column if it is null.
  bool skip_null();

 private:
  friend class Connection;

  std::string_view bytes();

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
  int row_ = -1;
  int column_ = 0;
};

/// How long to wait.
struct Patience {
  /// For each host of the URL. libpq makes it at least two seconds.
  std::chrono::seconds to_connect = 5s;
  /// For each round trip. The server is told to give up a little sooner, so that it can say why.
  Millis for_reply = 15s;
};

/// One session on the primary, whose commits are synchronous. It never connects again by itself.
class Connection {
 public:
  /// Refuses a server that could lose what it has committed.
  explicit Connection(const std::string& url, Patience patience = {});
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] bool is_open() const { return connection_ != nullptr; }

  /// Finds out, without a round trip, whether the server has hung up since the last one.
  void notice_hang_up();

  /// In one round trip and, unless one is open already, as one transaction.
  std::vector<Rows> run(std::span<const Statement> statements);

  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) {
    const Statement one = statement(sql, values...);
    return std::move(run({&one, 1}).front());
  }

  template <class... Values>
  std::int64_t integer(std::string_view sql, const Values&... values) {
    return first(query(sql, values...), read_integer).value_or(0);
  }

  /// Statements with no parameters, in one message: the server needs nothing more of us to finish them.
  /// Returns how many rows the last one gave or changed.
  std::int64_t execute(const std::string& script);

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  void set_up_session(bool has_durable_storage);
  Deadline begin_round_trip();
  void send(const Statement& statement, const std::string& name);
  /// Holds null between one statement's results and the next's.
  Rows next_result(Deadline deadline);
  void note_failure(const Rows& result);
  void end_round_trip();
  void check(int libpq_outcome);
  [[noreturn]] void lose(std::string_view cause);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  Patience patience_;
  /// The name of each statement that is prepared, by its text.
  std::unordered_map<std::string, std::string> prepared_;
  std::int64_t names_given_ = 0;
  /// The first of this round trip.
  std::optional<Refusal> refusal_;
  bool replica_was_not_awaited_ = false;
};

}  // namespace bailiff::postgres
