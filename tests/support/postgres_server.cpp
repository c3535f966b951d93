#include "tests/support/postgres_server.hpp"

#include <csignal>
#include <fstream>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "persistence/postgres/connection.hpp"
#include "platform/descriptor.hpp"
#include "platform/ensure.hpp"

namespace bailiff::test {
namespace {

/// PostgreSQL refuses to run as root.
constexpr uid_t nobody = 65534;

/// Debian keeps the server's programs off the PATH, in a folder for each version.
std::string path_of(std::string_view program) {
  std::filesystem::path newest;
  std::error_code absent;
  for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", absent)) {
    if (exists(version.path() / "bin" / program)) newest = std::max(newest, version.path() / "bin");
  }
  return newest / program;
}

/// Memory, if there is room: to sync and then remove PostgreSQL's many files takes longer than the tests do.
std::filesystem::path scratch_space() {
  constexpr std::uintmax_t room = std::uintmax_t{2} << 30;
  std::error_code absent;
  const bool fits = std::filesystem::space("/dev/shm", absent).available > room && !absent;
  return fits ? "/dev/shm" : std::filesystem::temp_directory_path();
}

}  // namespace

PostgresServer::PostgresServer() : folder_(scratch_space()) {
  if (geteuid() == 0)
    ensure(chown((folder_ / "").c_str(), nobody, nobody) == 0, "root can give a folder away");
  const pid_t initdb = launch("initdb", {"-D", "data", "-U", "owner", "-A", "trust", "--no-sync",
                                         "--no-locale", "--encoding", "UTF8"});
  if (int status = 0; waitpid(initdb, &status, 0) != initdb || status != 0)
    throw std::runtime_error("initdb failed. Is PostgreSQL installed? " + read_file(folder_ / "log"));
  std::ofstream(folder_ / "data/pg_hba.conf") << "local all guarded scram-sha-256\nlocal all all trust\n";
}

PostgresServer& PostgresServer::shared() {
  static PostgresServer server;
  if (server.process_ == 0) server.start();
  return server;
}

pid_t PostgresServer::launch(std::string_view program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), path_of(program));
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  const std::string folder = folder_ / "";
  const Descriptor log(open((folder_ / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const pid_t child = fork();
  ensure(child >= 0, "a test can start a process");
  if (child > 0) return child;
  // A change of user clears the signal for the parent's death, so that is set last.
  if (log && chdir(folder.c_str()) == 0 && dup2(log.get(), STDOUT_FILENO) >= 0 &&
      dup2(log.get(), STDERR_FILENO) >= 0 &&
      (geteuid() != 0 || (setgid(nobody) == 0 && setuid(nobody) == 0)) &&
      prctl(PR_SET_PDEATHSIG, SIGQUIT) == 0)
    execvp(pointers.front(), pointers.data());
  _exit(127);
}

void PostgresServer::start(const std::vector<std::string>& settings) {
  std::vector<std::string> arguments{"-D", "data", "-h", "", "-p", "5432", "-k", folder_ / ""};
  for (const std::string& setting : settings) arguments.push_back("--" + setting);
  process_ = launch("postgres", arguments);
  wait_until([this] {
    if (waitpid(process_, nullptr, WNOHANG) == 0) return PQping(url().c_str()) == PQPING_OK;
    process_ = 0;
    throw std::runtime_error("PostgreSQL did not start: " + read_file(folder_ / "log"));
  });
}

void PostgresServer::crash() {
  if (process_ == 0) return;
  kill(process_, SIGQUIT);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void PostgresServer::make_replica() {
  std::ofstream(folder_ / "data/standby.signal").close();
}

std::string PostgresServer::url(std::string_view database, std::string_view credentials) const {
  return fmt::format("postgres://{}@/{}?host={}&port=5432", credentials, database, folder_ / "");
}

std::string PostgresServer::new_database() {
  std::string name = fmt::format("test{}", ++databases_);
  postgres::Connection(url()).execute("CREATE DATABASE " + name);
  return name;
}

void wait_until(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("a condition never came to hold");
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace bailiff::test
