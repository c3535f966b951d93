// This runs in a fork of a threaded process: system calls only, with no allocation and no locks.

#include "platform/keeper.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string_view>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace bailiff {
namespace {

using namespace std::chrono_literals;

constexpr int control = 3;
/// Lets a filter that the child left on its stdout finish writing.
constexpr auto time_to_flush = 250ms;
constexpr auto time_to_obey_term = 2000ms;

void report(KeeperReport news) {
  send(control, &news, sizeof news, MSG_NOSIGNAL);
}

// Above all the folder's lock and other children's pipes must not stay open here.
void keep_only_own_descriptors(const KeeperOrders& orders) {
  std::array wanted{orders.input, orders.output, orders.errors, orders.control};
  for (int& descriptor : wanted) descriptor = fcntl(descriptor, F_DUPFD, control + 1);
  for (int target = 0; target <= control; ++target) dup2(wanted[target], target);
  closefrom(control + 1);
  fcntl(control, F_SETFD, FD_CLOEXEC);
}

[[noreturn]] void become_child(const KeeperOrders& orders) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (chdir(orders.folder) == 0) execve(orders.program, orders.arguments, orders.environment);
  report({.start_error = errno});
  _exit(127);
}

pid_t number_at(std::string_view text) {
  pid_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

pid_t parent_of(int proc, const char* process) {
  const int folder = openat(proc, process, O_RDONLY | O_DIRECTORY);
  if (folder < 0) return 0;
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 256> buffer{};
  const auto size = file < 0 ? 0 : read(file, buffer.data(), buffer.size());
  if (file >= 0) close(file);
  close(folder);
  // The line reads "pid (name) state parent ...", and the name may hold anything.
  const std::string_view line(buffer.data(), size > 0 ? size : 0);
  const auto name_end = line.rfind(')');
  return name_end == std::string_view::npos || name_end + 4 > line.size()
             ? 0
             : number_at(line.substr(name_end + 4));
}

// Finds those that left the child's process group.
void signal_adopted(int signal, pid_t except) {
  const int proc = open("/proc", O_RDONLY | O_DIRECTORY);
  if (proc < 0) return;
  alignas(dirent64) std::array<char, 8192> entries{};
  for (ssize_t size = 0; (size = getdents64(proc, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      const pid_t pid = number_at(entry->d_name);
      if (pid > 0 && getpgid(pid) != except && parent_of(proc, entry->d_name) == getpid()) kill(pid, signal);
      at += entry->d_reclen;
    }
  }
  close(proc);
}

class Keeper {
 public:
  explicit Keeper(pid_t child) : child_(child) {
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    deaths_ = signalfd(-1, &deaths, SFD_NONBLOCK | SFD_CLOEXEC);
  }

  void see_out() {
    while (any_left() && !child_ended_ && !stop_asked_) await_news(1s);
    if (!stop_asked_) allow(time_to_flush);
    if (any_left() && !server_died_) {
      signal_all(SIGTERM);
      allow(time_to_obey_term);
    }
    // Each round of deaths hands us the next generation. One that we may not signal is given up on.
    for (int round = 0; round < 200 && any_left(); ++round) {
      signal_all(SIGKILL);
      await_news(10ms);
    }
  }

 private:
  bool any_left() {
    int status = 0;
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, &status, WNOHANG)) > 0) {
      if (reaped != child_) continue;
      child_ended_ = true;
      report({.wait_status = status, .was_told_to_stop = has_signalled_});
    }
    return reaped == 0;
  }

  void signal_all(int signal) {
    has_signalled_ = true;
    kill(-child_, signal);
    signal_adopted(signal, child_);
  }

  void allow(std::chrono::milliseconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    while (any_left() && !server_died_ && std::chrono::steady_clock::now() < end) await_news(20ms);
  }

  void await_news(std::chrono::milliseconds time) {
    std::array<pollfd, 2> watched{{{server_died_ ? -1 : control, POLLIN, 0}, {deaths_, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(time.count()));
    signalfd_siginfo death{};
    while (read(deaths_, &death, sizeof death) > 0) {
    }
    if (watched[0].revents != 0) {
      char byte = 0;
      stop_asked_ = true;
      server_died_ = read(control, &byte, 1) <= 0;
    }
  }

  pid_t child_;
  int deaths_;
  bool child_ended_ = false;
  bool stop_asked_ = false;
  bool has_signalled_ = false;
  bool server_died_ = false;
};

}  // namespace

void become_keeper(const KeeperOrders& orders) {
  // Its own session and name, so that a kill aimed at the server's group or name leaves it to clean up.
  setsid();
  prctl(PR_SET_NAME, "keeper");
  std::strncpy(program_invocation_name, "keeper", std::strlen(program_invocation_name));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  (void)std::signal(SIGCHLD, SIG_DFL);
  keep_only_own_descriptors(orders);

  const pid_t child = _Fork();
  if (child == 0) become_child(orders);
  if (child < 0) report({.start_error = errno});
  for (int stream = 0; stream < control; ++stream) close(stream);
  if (child > 0) Keeper(child).see_out();

  if (rmdir(orders.scratch) != 0) execl("/bin/rm", "rm", "-rf", "--", orders.scratch, nullptr);
  _exit(0);
}

}  // namespace bailiff
