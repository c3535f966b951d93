#pragma once

#include <memory>

#include "messages/route.hpp"
#include "messages/work.hpp"
#include "platform/processes.hpp"

namespace bailiff {

/// Carries a packet over one route. It adds nothing to the question, and judges nothing in the reply.
class Adapter {
 public:
  using Done = std::function<void(Outcome)>;

  virtual ~Adapter() = default;

  /// Starts one fresh call, without blocking. Callable from any thread.
  /// `done` is called once, from any thread, and soon after a `stop`.
  virtual void call(const Packet& packet, std::stop_token stop, Done done) const = 0;
};

/// `variables` is our own environment, from which the route takes what it names.
[[nodiscard]] std::unique_ptr<Adapter> make_adapter(const Route& route, Processes& processes,
                                                    const Variables& variables);

}  // namespace bailiff
