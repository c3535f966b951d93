#pragma once

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "messages/actors/interfaces.hpp"
#include "platform/log.hpp"

namespace bailiff {

/// Sends with no sender, so that nothing can bounce back: CAF kills the sender of a message that fails.
template <class Handle, class Message>
void tell(const Handle& receiver, Message message) {
  if (receiver) caf::anon_send(receiver, std::move(message));
}

template <class Handle>
void kill(const Handle& actor) {
  if (actor) caf::anon_send_exit(actor, caf::exit_reason::kill);
}

/// What every actor shares. It replaces CAF's handlers, which print to stdout.
///
/// An actor's members live as long as any handle to it, so each drops the handles that it holds in `on_exit`.
template <class Handle>
class Actor : public Handle::base {
 public:
  using Behavior = typename Handle::behavior_type;

  Actor(caf::actor_config& config, const char* role) : Handle::base(config), role_(role) {
    this->set_default_handler(caf::drop);
    this->set_error_handler([this](caf::error& error) { this->quit(error); });
    this->set_exception_handler([this](std::exception_ptr& thrown) {
      try {
        std::rethrow_exception(thrown);
      } catch (const std::exception& error) {
        log::error("the {} actor died: {}", role_, error.what());
      }
      return caf::make_error(caf::exit_reason::unhandled_exception);
    });
  }

  const char* name() const override { return role_; }

 protected:
  Handle handle() { return Handle(this); }

  /// For what only a rebuild from the store can mend.
  void die(const Problem& problem) {
    log::error("{}", problem.detail);
    this->quit(caf::make_error(caf::sec::runtime_error));
  }

  /// For a short, fixed pause. It cannot be cancelled, so deadlines go to the expiry supervisor.
  template <class Receiver, class Message>
  void tell_later(const Receiver& receiver, Millis delay, Message message) {
    this->delayed_anon_send(receiver, delay, std::move(message));
  }

 private:
  const char* role_;
};

}  // namespace bailiff
