// This runs in a fork of a threaded process: system calls only, with no allocation and no locks.

#include "platform/keeper.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string_view>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace bailiff {
namespace {

using namespace std::chrono_literals;

constexpr int control = 3;
constexpr int order_desk = 4;
/// To fork a large process costs more than a short call does, so a keeper waits a little for another call.
/// But it holds on to the server's memory as it was at the fork, so none stays for long.
constexpr auto longest_idle = 500ms;
constexpr auto longest_service = 10s;
/// Lets a filter that the child left on its stdout finish writing.
constexpr auto time_to_flush = 250ms;
constexpr auto time_to_obey_term = 2000ms;

void report(KeeperReport news) {
  send(control, &news, sizeof news, MSG_NOSIGNAL);
}

/// The strings of one call, as execve wants them.
class Command {
 public:
  Command(const KeeperOrders& orders, int file)
      : size_(orders.bytes),
        table_size_((own_strings + orders.arguments + orders.variables + 2) * sizeof(char*)),
        strings_(mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0)),
        table_(static_cast<char**>(
            mmap(nullptr, table_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        first_variable_(own_strings + orders.arguments + 1) {
    if (strings_ == MAP_FAILED || static_cast<void*>(table_) == MAP_FAILED) _exit(1);
    char* next = static_cast<char*>(strings_);
    for (std::size_t i = 0; i < first_variable_ + orders.variables; ++i) {
      if (i + 1 != first_variable_) table_[i] = std::exchange(next, next + std::strlen(next) + 1);
    }
  }
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command() {
    munmap(strings_, size_);
    munmap(static_cast<void*>(table_), table_size_);
  }

  [[noreturn]] void execute() const {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    if (chdir(table_[1]) == 0) execve(table_[0], table_ + own_strings, table_ + first_variable_);
    report({.start_error = errno});
    _exit(127);
  }

  [[nodiscard]] const char* scratch() const { return table_[2]; }

 private:
  static constexpr std::size_t own_strings = 3;

  std::size_t size_;
  std::size_t table_size_;
  void* strings_;
  char** table_;
  std::size_t first_variable_;
};

pid_t start_child(const Command& command) {
#ifdef __SANITIZE_THREAD__
  // The sanitizer would make a vfork a fork, which takes locks.
  const pid_t child = _Fork();
#else
  // A fork would copy the server's page tables for each call, and posix_spawn sets no parent-death signal.
  const pid_t child = vfork();  // NOLINT(*vfork,bugprone-unsafe-functions)
#endif
  if (child == 0) command.execute();  // NOLINT(*Vfork): it writes to nothing but its own frames and errno.
  return child;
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

  /// False if any process is left.
  bool see_out() {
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
    close(deaths_);
    return !any_left();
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

/// False if there are none, and will be none.
bool receive(KeeperOrders& orders, KeeperOrders::Descriptors& descriptors) {
  // Orders that were sent just before this are still read, and later ones are refused.
  if (pollfd desk{order_desk, POLLIN, 0}; poll(&desk, 1, longest_idle.count()) <= 0)
    shutdown(order_desk, SHUT_RD);
  iovec body{&orders, sizeof orders};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> enclosed{};
  msghdr message{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = enclosed.data(), .msg_controllen = enclosed.size()};
  if (recvmsg(order_desk, &message, 0) <= 0 || (message.msg_flags & MSG_CTRUNC) != 0) return false;
  std::memcpy(descriptors.data(), enclosed.data() + CMSG_LEN(0), sizeof descriptors);
  return true;
}

/// False if it can take no other call.
bool keep(const KeeperOrders& orders, KeeperOrders::Descriptors descriptors) {
  const Command command(orders, descriptors.back());
  for (int& descriptor : descriptors) descriptor = fcntl(descriptor, F_DUPFD, order_desk + 1);
  for (int target = 0; target <= control; ++target) dup2(descriptors[target], target);
  closefrom(order_desk + 1);
  fcntl(control, F_SETFD, FD_CLOEXEC);

  const pid_t child = start_child(command);
  if (child < 0) report({.start_error = errno});
  for (int stream = 0; stream < control; ++stream) close(stream);
  const bool is_alone = child < 0 || Keeper(child).see_out();
  close(control);
  if (rmdir(command.scratch()) == 0) return is_alone;
  // The server waits for this process to end, so it waits for rm.
  execl("/bin/rm", "rm", "-rf", "--", command.scratch(), nullptr);
  return false;
}

}  // namespace

void become_keeper(int socket) {
  // Its own session and name, so that a kill aimed at the server's group or name leaves it to clean up.
  setsid();
  prctl(PR_SET_NAME, "keeper");
  std::strncpy(program_invocation_name, "keeper", std::strlen(program_invocation_name));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  // Above all the folder's lock and other children's pipes must not stay open here.
  dup2(socket, order_desk);
  fcntl(order_desk, F_SETFD, FD_CLOEXEC);
  closefrom(order_desk + 1);
  for (int other = 0; other < order_desk; ++other) close(other);

  const auto retirement = std::chrono::steady_clock::now() + longest_service;
  KeeperOrders orders;
  KeeperOrders::Descriptors descriptors{};
  while (receive(orders, descriptors) && keep(orders, descriptors) &&
         std::chrono::steady_clock::now() < retirement)
    send(order_desk, "x", 1, MSG_NOSIGNAL);
  _exit(0);
}

}  // namespace bailiff
