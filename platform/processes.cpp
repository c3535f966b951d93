#include "platform/processes.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <ranges>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "platform/descriptor.hpp"
#include "platform/time_allowed.hpp"

namespace bailiff {
namespace {

constexpr std::size_t kept_error_bytes = 65536;

[[noreturn]] void fail_to_start(int error = errno) {
  throw std::system_error(error, std::generic_category());
}

/// A folder of one child's own. It is removed, unless a keeper has taken that on.
class Scratch {
 public:
  Scratch() {
    std::error_code no_such_folder;
    const auto parent = std::filesystem::temp_directory_path(no_such_folder);
    path_ = absolute(no_such_folder ? "/tmp" : parent) / "bailiff-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) fail_to_start();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (!is_kept_) std::filesystem::remove_all(path_, ignored);
  }

  /// Returns the child's working folder.
  std::string furnish(ProcessSpec& spec) const {
    if (spec.home_files.empty()) return path_;
    const std::filesystem::path root = path_;
    for (const auto* folder : {"work", "home", "tmp"}) create_directory(root / folder);
    spec.variables["HOME"] = root / "home";
    spec.variables["TMPDIR"] = root / "tmp";
    for (const auto& [name, content] : std::exchange(spec.home_files, {})) {
      create_directories((root / "home" / name).parent_path());
      if (!(std::ofstream(root / "home" / name, std::ios::binary) << content << std::flush)) fail_to_start();
    }
    return root / "work";
  }

  [[nodiscard]] const char* path() const { return path_.c_str(); }
  void leave_to_keeper() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

Descriptor non_blocking(Descriptor descriptor) {
  fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
  return descriptor;
}

/// One child, from the server's side.
class Child {
 public:
  Child(ProcessSpec spec, KeeperPool& keepers)
      : spec_(std::move(spec)), unsent_(spec_.input), keepers_(keepers) {
    const auto program = find_program(spec_.command.at(0), spec_.variables);
    if (!program) fail_to_start(ENOENT);
    Scratch scratch;
    const std::string folder = scratch.furnish(spec_);
    std::string strings = *program + '\0' + folder + '\0' + scratch.path() + '\0';
    // As in execve, a string ends at its first NUL.
    const auto add = [&](std::string_view one) {
      strings.append(one.substr(0, one.find('\0'))).push_back('\0');
    };
    std::ranges::for_each(spec_.command, add);
    for (const auto& [name, value] : spec_.variables) add(std::string(name).append("=").append(value));
    const Descriptor file(memfd_create("orders", MFD_CLOEXEC));
    if (!file || write(file.get(), strings.data(), strings.size()) != std::ssize(strings)) fail_to_start();

    Pipe input;
    Pipe output;
    Pipe errors;
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) fail_to_start();
    control_ = Descriptor(sockets[0]);
    const Descriptor keepers_end(sockets[1]);

    keeper_ = keepers_.give(
        {strings.size(), spec_.command.size(), spec_.variables.size()},
        {input.reader.get(), output.writer.get(), errors.writer.get(), keepers_end.get(), file.get()});
    scratch.leave_to_keeper();
    input_ = non_blocking(std::move(input.writer));
    output_ = non_blocking(std::move(output.reader));
    errors_ = non_blocking(std::move(errors.reader));
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Waits for the keeper, and so for all that the child started.
  ~Child() {
    output_.close();
    errors_.close();
    keepers_.take_back(std::move(keeper_));
  }

  /// Returns once the child has ended and its output is whole. What it left running cannot change the result.
  ProcessResult run_to_end(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { ask_to_stop(); });
    TimeAllowed time_allowed(spec_.timeout, SystemClock().now().steady);
    while (!keeper_gone_ && !(report_ && !output_)) {
      exchange(cut_short_ || report_ ? TimeAllowed::longest_wait : time_allowed.next_wait(), stop);
      time_allowed.count_up_to(SystemClock().now().steady);
      if (!report_ && time_allowed.is_up()) cut_short(ProcessEnd::timed_out);
    }
    // What the pipes still hold. A process that goes on writing to them does not keep us here.
    for (int round = 0; round < 16 && drain_once(); ++round) {
    }
    return conclude();
  }

 private:
  void exchange(Millis wait, const std::stop_token& stop) {
    std::array<pollfd, 4> watched{{{control_.get(), POLLIN, 0},
                                   {input_.get(), POLLOUT, 0},
                                   {output_.get(), POLLIN, 0},
                                   {errors_.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    if (watched[1].revents != 0) feed();
    drain_once();
    if (!report_ && stop.stop_requested()) cut_short(ProcessEnd::stopped);
    if (watched[0].revents == 0) return;
    KeeperReport news;
    // A stop that the keeper never read comes back as an error, once, ahead of its report.
    const auto size = recv(control_.get(), &news, sizeof news, 0);
    if (size > 0 && !report_) report_ = news;
    keeper_gone_ = size == 0;
  }

  void feed() {
    const auto count = write(input_.get(), unsent_.data(), unsent_.size());
    if (count > 0) unsent_.remove_prefix(count);
    // A child need not read its input.
    if (unsent_.empty() || (count < 0 && errno != EAGAIN)) input_.close();
  }

  bool drain_once() {
    const bool had_output = read_into(output_, result_.output);
    if (result_.output.size() > spec_.max_output_bytes) {
      result_.output.resize(spec_.max_output_bytes);
      cut_short(ProcessEnd::flooded);
      output_.close();
    }
    const bool had_errors = read_into(errors_, result_.errors);
    if (result_.errors.size() > kept_error_bytes)
      result_.errors.erase(kept_error_bytes / 2, result_.errors.size() - kept_error_bytes);
    return had_output || had_errors;
  }

  bool read_into(Descriptor& pipe, std::string& bytes) {
    if (!pipe) return false;
    const auto count = read(pipe.get(), chunk_.data(), chunk_.size());
    if (count > 0) bytes.append(chunk_.data(), count);
    if (count == 0) pipe.close();
    return count > 0;
  }

  void ask_to_stop() const { send(control_.get(), "x", 1, MSG_NOSIGNAL); }

  void cut_short(ProcessEnd why) {
    if (cut_short_) return;
    cut_short_ = why;
    ask_to_stop();
  }

  ProcessResult conclude() {
    const KeeperReport report =
        report_.value_or(KeeperReport{.wait_status = SIGKILL, .was_told_to_stop = true});
    if (report.start_error != 0) return {.end = ProcessEnd::not_started, .status = report.start_error};
    const bool exited = WIFEXITED(report.wait_status);
    result_.status = exited ? WEXITSTATUS(report.wait_status) : WTERMSIG(report.wait_status);
    // It ended by itself before our word reached it, so its reply is whole.
    if (!report.was_told_to_stop && cut_short_ != ProcessEnd::flooded) cut_short_.reset();
    result_.end = cut_short_.value_or(exited ? ProcessEnd::exited : ProcessEnd::signalled);
    return std::move(result_);
  }

  ProcessSpec spec_;
  std::string_view unsent_;
  KeeperPool& keepers_;
  KeeperPool::Member keeper_;
  Descriptor control_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::array<char, 65536> chunk_{};
  std::optional<ProcessEnd> cut_short_;
  std::optional<KeeperReport> report_;
  bool keeper_gone_ = false;
  ProcessResult result_;
};

void run_here(ProcessSpec spec, KeeperPool& keepers, const std::stop_token& stop,
              const Processes::Done& done) {
  // The keeper inherits this, and a child that closes its stdin raises no SIGPIPE.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  if (stop.stop_requested()) return done({.end = ProcessEnd::stopped});
  try {
    Child child(std::move(spec), keepers);
    done(child.run_to_end(stop));
  } catch (const std::system_error& error) {
    done({.end = ProcessEnd::not_started, .status = error.code().value()});
  }
}

}  // namespace

std::optional<std::string> find_program(const std::string& name, const Variables& variables) {
  if (name.find('/') != std::string::npos) return name;
  const auto path = variables.find("PATH");
  const std::string_view folders = path == variables.end() ? std::string_view("/usr/bin:/bin") : path->second;
  for (const auto folder : std::views::split(folders, ':')) {
    const auto candidate = std::filesystem::path(folder.begin(), folder.end()) / name;
    std::error_code unreadable;
    if (candidate.is_absolute() && is_regular_file(candidate, unreadable) &&
        access(candidate.c_str(), X_OK) == 0)
      return candidate.string();
  }
  return std::nullopt;
}

void raise_descriptor_limit() {
  constexpr rlim_t plenty = 65536;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, plenty));
  setrlimit(RLIMIT_NOFILE, &limit);
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

// A thread costs little beside the two processes that it tends.
void SystemProcesses::run(ProcessSpec spec, std::stop_token stop, Done done) {
  count(+1);
  try {
    std::thread([this, spec = std::move(spec), stop = std::move(stop), done]() mutable {
      run_here(std::move(spec), keepers_, stop, std::exchange(done, nullptr));
      count(-1);
    }).detach();
  } catch (const std::system_error& error) {
    done({.end = ProcessEnd::not_started, .status = error.code().value()});
    count(-1);
  }
}

void SystemProcesses::count(int change) {
  const std::lock_guard lock(mutex_);
  running_ += change;
  idle_.notify_all();
}

void SystemProcesses::wait_until_idle() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return running_ == 0; });
  keepers_.dismiss_all();
}

}  // namespace bailiff
