#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bailiff::cli {

enum class Exit {
  ok = 0,
  /// `run`: a verdict is not a clean pass. `check`: the store is damaged.
  negative = 1,
  bad_input = 2,
  /// `run`: some handoff has no result. Any command: the store could not be used.
  unfinished = 3,
  interrupted = 130
};

/// Ends a command, with a message that says what happened and what to do.
class Failure : public std::runtime_error {
 public:
  Failure(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

/// Those that every command takes.
struct Options {
  std::string config;
  std::string data;
  std::string encoding;
  bool json = false;
};

struct InputOptions {
  std::string file;
  std::vector<std::string> texts;
  std::vector<std::string> grants;
};

struct RunOptions {
  std::string consumer = "cli";
  bool wait = false;
  bool retry_failed = false;
  bool accept_flagged = false;
};

struct ListOptions {
  std::optional<std::string> state;
  std::optional<std::string> session;
  std::optional<std::string> gate;
  std::optional<std::string> resource;
  /// 0 for all.
  std::size_t limit = 0;
};

struct RetryOptions {
  std::optional<std::string> worker_class;
  std::optional<std::string> policy;
};

Exit init(const Options& options, const std::string& folder);
Exit run(const Options& options, const InputOptions& input, const RunOptions& how);
Exit submit(const Options& options, const InputOptions& input);
Exit fingerprint(const Options& options, const InputOptions& input);
Exit show(const Options& options, const std::string& id);
Exit list(const Options& options, const ListOptions& which);
Exit retry(const Options& options, const std::string& id, const RetryOptions& how);
Exit cancel(const Options& options, const std::string& id);
Exit check(const Options& options);

}  // namespace bailiff::cli
