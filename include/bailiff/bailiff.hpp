#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

/// The runtime, inside your own program. Documents go in and come out as JSON text, so that you can use any
/// JSON library. The names of members are those of the HTTP interface.
namespace bailiff::inline v1 {

/// A refusal. `what()` says what happened and what to do.
class Problem : public std::runtime_error {
 public:
  Problem(std::string_view code, const std::string& detail, std::string_view json);

  /// A stable word, such as `version_conflict` or `pruned`.
  [[nodiscard]] const std::string& code() const noexcept;
  /// The whole problem, as the server would send it.
  [[nodiscard]] const std::string& json() const noexcept;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// All that a route's function gets.
struct Packet {
  std::string handoff_id;
  std::string attempt_id;
  std::int64_t attempt_number = 0;
  std::string resource_id;
  std::string task_or_gate;
  std::string fingerprint;
  /// JSON: `input`, `rubric`, `return_contract` and the rest.
  std::string question;
  /// The whole packet.
  std::string json;
  /// Requested once no answer can count: the attempt was cancelled, ran out of time, or the runtime is
  /// closing.
  std::stop_token stop;
};

/// A function of yours that answers questions.
struct Route {
  std::string name{};
  /// The worker classes that it serves.
  std::vector<std::string> classes{};
  /// Returns the reply, which is validated like any other. An exception is a failed attempt, and never a
  /// verdict. Each call has a thread of its own. After a crash, a question that was in hand is asked again.
  std::function<std::string(const Packet&)> answer{};
  std::vector<std::string> capabilities{};
  /// How many calls may run at once.
  std::int64_t concurrency = 4;
  /// These two go into provenance.
  std::optional<std::string> provider{};
  std::optional<std::string> model{};
};

struct Options {
  /// In order of preference, and before those of the config.
  std::vector<Route> routes{};
  /// A `bailiff.yaml` with more routes, and consumers. None is looked for.
  std::filesystem::path config{};
  /// The permissions that this program's handoffs may set.
  std::vector<std::string> grants{};
};

struct Result {
  /// JSON; `null` once it has been pruned.
  std::string output;
  std::string result_hash;
  /// A string as it is, and any other value as JSON. Empty if the output has none.
  std::string verdict;
  /// `positive`, `negative` or `neutral`.
  std::string polarity;
  /// Such as `discarded_negative`.
  std::vector<std::string> flags;

  /// It is positive, and no negative reply was discarded on the way to it.
  [[nodiscard]] bool passed() const;
};

/// A handoff as it stood at one moment.
struct Handoff {
  std::string handoff_id;
  std::string fingerprint;
  /// `queued`, `leased`, `validated`, `consumed`, `failed` or `cancelled`.
  std::string state;
  /// Why it waits, in a sentence; empty if it does not.
  std::string waiting;
  std::optional<Result> result;
  /// The whole view, without the question.
  std::string json;
};

/// A request to move a session on, which commits together with a submit or a receipt.
struct Checkpoint {
  std::string session_id{};
  /// 0 for a new session.
  std::int64_t expected_version = 0;
  /// JSON.
  std::string state{};
};

struct Receipt {
  /// The idempotency key for any effect outside the store.
  std::string receipt_id;
  /// The consumer had taken the result before, so act on it only if this is false.
  bool already_consumed = false;
  Result result;
  /// The whole reply.
  std::string json;
};

/// Holds a data folder as a server does: it runs the routes and the consumers for every handoff there, and
/// answers commands such as `bailiff show`.
///
/// Its functions are callable from any thread, a route's too, and throw Problem. What they report is on disk.
/// Do not move one that a route refers to. Destroy it before `main` returns, and never from a route.
class Runtime {
 public:
  /// Creates the folder and its store if need be, and takes up what an earlier run left unfinished.
  explicit Runtime(const std::filesystem::path& folder, Options options = {});
  Runtime(Runtime&& other) noexcept;
  Runtime& operator=(Runtime&& other) noexcept;
  /// Asks the running functions to stop, and waits for them. Their questions are asked again next time.
  ~Runtime();

  /// Stores a handoff, given as JSON or YAML, and returns its id. The same question gets the same id again.
  std::string submit(std::string_view handoff, const std::optional<Checkpoint>& checkpoint = {});

  /// Returns once it has a result, has failed or was cancelled, or else after `timeout`. A timeout is no
  /// verdict.
  [[nodiscard]] Handoff wait(std::string_view handoff_id, std::chrono::milliseconds timeout);

  /// Takes the result, once for each consumer. The checkpoint commits with the receipt, or not at all.
  [[nodiscard]] Receipt consume(std::string_view handoff_id, std::string_view consumer,
                                const std::optional<Checkpoint>& checkpoint = {});

  /// Any operation of the HTTP interface, by its name, such as `get_session`. The id in its path is a member
  /// of `request`, which is JSON or YAML. Returns the reply's JSON.
  std::string call(std::string_view operation, std::string_view request = "{}");

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::inline v1
