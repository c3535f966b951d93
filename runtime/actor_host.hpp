#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <sysexits.h>

#include "platform/log.hpp"
#include "runtime/scheduler.hpp"

namespace bailiff {

/// An actor system on real threads.
struct ActorHost {
  // Never parsed, or CAF would read a caf-application.ini from the working folder.
  struct Config : caf::actor_system_config {
    Config() {
      use_thrifty_scheduler(*this);
      set("logger.inline-output", true);
    }
  };

  Config config;
  caf::actor_system actors{config};
};

/// Nothing supervises the topmost actor, and a process without one would refuse every call for ever.
template <class Handle>
void end_process_if_it_dies(const Handle& topmost) {
  topmost->attach_functor([](const caf::error& reason) {
    if (!reason) return;
    log::error("the root supervisor has died, so this process ends. Nothing stored is lost: start it again");
    std::_Exit(EX_SOFTWARE);
  });
}

}  // namespace bailiff
