#pragma once

#include <map>
#include <set>

#include "platform/random.hpp"
#include "runtime/holder.hpp"

namespace bailiff {

/// A command's way to the operations on a data folder. For one thread.
///
/// It talks to the process that holds the folder, and becomes that process if there is none or if it leaves.
/// Whatever is unanswered at that moment is sent again, so every write needs an id of its own or a request
/// key.
class Client {
 public:
  using Callback = std::function<void(api::Response)>;

  struct Hooks {
    /// Called several times a second while waiting. It may throw, to give up.
    std::function<void()> tick;
    /// Something that a person would want to know.
    std::function<void(const std::string&)> notice;
  };

  Client(Tenancy tenancy, const std::vector<std::string>& grants, Hooks hooks);

  /// Queues a call. `then` is called from `finish`, and may queue more. A call that is answered with 503 is
  /// repeated for some seconds first.
  void send(std::string_view operation, const json::Value& body, Callback then);

  /// Returns when every call has been answered. Throws StoreError if the store cannot be opened, and
  /// std::system_error if the folder cannot.
  void finish();

  api::Response call(std::string_view operation, const json::Value& body);

  /// `body`, with a new request key if the operation is a write.
  [[nodiscard]] json::Object keyed(std::string_view operation, json::Object body);

  /// If this process holds the folder, calls that it is making for other commands get this long to finish
  /// when it leaves, so that they need not be paid for twice.
  void linger_on_leaving(Millis patience);

 private:
  struct Pending {
    std::string line;
    Callback then;
    /// A long poll, which takes up no place in the window.
    bool waits = false;
    std::size_t refusals = 0;
  };

  void connect();
  bool accepts(const json::Value& greeting);
  void fill_window();
  void exchange();
  void take_line(std::string_view line);
  void disconnect();
  void mention_delay();

  Tenancy tenancy_;
  json::Array grants_;
  Hooks hooks_;
  SystemClock clock_;
  SystemRandom random_;
  DataFolder folder_;
  std::unique_ptr<Holder> holder_;

  Descriptor socket_;
  bool greeted_ = false;
  std::optional<Instant> seeking_since_;
  bool delay_mentioned_ = false;
  std::string received_;
  std::string unsent_;

  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Pending> pending_;
  std::set<std::int64_t> queued_;
  std::size_t in_window_ = 0;
  Instant not_before_;
};

}  // namespace bailiff
