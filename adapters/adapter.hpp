#pragma once

#include <memory>

#include "messages/route.hpp"
#include "messages/work.hpp"
#include "platform/http.hpp"
#include "platform/processes.hpp"

namespace bailiff {

/// Room for an output of 1 MiB, and for thinking before it.
inline constexpr std::size_t max_reply_bytes = std::size_t{4} << 20;

/// What a route is given for one call.
struct Errand {
  Grant grant;
  WallTime now;
  /// For a model's API.
  Terms terms;
  /// If the answer may come later: the token to bring it with.
  std::optional<std::string> credential;
};

/// What a look at a route has found.
struct Checkup {
  bool is_sound = true;
  /// If it is not, with the remedy.
  std::string detail;
};

class BatchDesk;

/// Carries a packet over one route. It adds nothing to the question, and judges nothing in the reply.
/// Its functions never block, and are callable from any thread. Each callback is called once, from any
/// thread.
class Adapter {
 public:
  /// Gets nothing if the call was taken, and its answer will come later.
  using Done = std::function<void(std::optional<Outcome>)>;
  using Examined = std::function<void(Checkup)>;

  virtual ~Adapter() = default;

  /// Starts one fresh call. It ends soon after a `stop`.
  virtual void call(const Errand& errand, std::stop_token stop, Done done) const = 0;

  /// What `call` would send, without its secrets.
  [[nodiscard]] virtual json::Value preview(const Packet& packet, const Terms& terms) const = 0;

  /// Null unless its kind of provider takes batches.
  [[nodiscard]] virtual const BatchDesk* batch_desk() const { return nullptr; }

  /// Finds out what it can without asking a question or spending anything.
  virtual void examine(Examined examined) const = 0;

  /// Whether a call is running that nothing can break off.
  [[nodiscard]] virtual bool has_stragglers() const { return false; }

  /// Unlike the rest, this blocks: until any threads of its own have ended. Every call has been stopped.
  virtual void finish() {}
};

/// `variables` is our own environment, from which the route takes what it names.
[[nodiscard]] std::unique_ptr<Adapter> make_adapter(const Route& route, Processes& processes, Http& http,
                                                    const Variables& variables);

/// What keeps a process from using the route at all, with the remedy.
[[nodiscard]] std::optional<std::string> obstacle_to(const Route& route, const Variables& variables,
                                                     bool listens);

}  // namespace bailiff
