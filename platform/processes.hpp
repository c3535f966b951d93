#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "platform/clock.hpp"
#include "platform/keeper_pool.hpp"

namespace bailiff {

using Variables = std::map<std::string, std::string>;

/// This process's environment variables.
[[nodiscard]] Variables own_variables();

/// Each child and each connection takes descriptors, and the usual soft limit is a mere 1024.
void raise_descriptor_limit();

/// Where a command's program is, as a child with these variables would find it; nothing if it is not there.
[[nodiscard]] std::optional<std::string> find_program(const std::string& name, const Variables& variables);

struct ProcessSpec {
  /// The program is found on the PATH of `variables`.
  std::vector<std::string> command;
  /// The child's whole environment.
  Variables variables;
  std::string input;
  Millis timeout{};
  std::size_t max_output_bytes = 0;
  /// If there are any, the child gets a fresh HOME with these files, by path. It is `../home` to the child.
  std::map<std::string, std::string> home_files;
};

enum class ProcessEnd { exited, signalled, timed_out, flooded, stopped, not_started };

struct ProcessResult {
  ProcessEnd end = ProcessEnd::exited;
  /// The exit status, the signal, or for `not_started` the `errno`.
  int status = 0;
  std::string output;
  /// The first and the last 32 KiB of stderr, as raw bytes.
  std::string errors;
};

class Processes {
 public:
  using Done = std::function<void(ProcessResult)>;

  virtual ~Processes() = default;

  /// Runs a program in an empty folder and a session of its own, without blocking.
  ///
  /// `done` is called once, from any thread, when the child has ended. It and all that it started get TERM
  /// and then KILL at the timeout or on `stop`, what it leaves behind does too, and all get KILL if this
  /// process dies.
  virtual void run(ProcessSpec spec, std::stop_token stop, Done done) = 0;
};

class SystemProcesses final : public Processes {
 public:
  ~SystemProcesses() override { wait_until_idle(); }

  void run(ProcessSpec spec, std::stop_token stop, Done done) override;

  /// Returns once every child and all that it started are gone.
  void wait_until_idle();

 private:
  void count(int change);

  std::mutex mutex_;
  std::condition_variable idle_;
  int running_ = 0;
  KeeperPool keepers_;
};

}  // namespace bailiff
