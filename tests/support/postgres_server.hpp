#pragma once

#include <sys/types.h>

#include "tests/support/fixtures.hpp"

namespace bailiff::test {

/// A PostgreSQL of the test's own, with its data and its only socket in a scratch folder. It ends with this
/// object, or with the thread that started it.
class PostgresServer {
 public:
  /// Makes the data folder, and starts nothing.
  PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer() { crash(); }

  /// A running one, for the tests that neither stop it nor change its settings.
  static PostgresServer& shared();

  /// Returns once it takes connections. Each setting is `name=value`.
  void start(const std::vector<std::string>& settings = {});
  /// Ends it without a checkpoint, if it is running.
  void crash();
  /// From its next start it is a read-only replica, which has no primary.
  void make_replica();

  /// The role `owner` is a superuser. The password of `guarded` is checked, and no other role's is.
  [[nodiscard]] std::string url(std::string_view database = "postgres",
                                std::string_view credentials = "owner") const;
  /// Returns its name.
  std::string new_database();

 private:
  pid_t launch(std::string_view program, std::vector<std::string> arguments);

  TemporaryFolder folder_;
  pid_t process_ = 0;
  int databases_ = 0;
};

/// Throws if it has not held within a minute.
void wait_until(const std::function<bool()>& holds);

}  // namespace bailiff::test
