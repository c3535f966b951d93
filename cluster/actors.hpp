#pragma once

#include "cluster/membership.hpp"
#include "cluster/node.hpp"
#include "messages/actors/interfaces.hpp"

// The cluster's actors, which are private to their files, and their messages.
namespace bailiff::cluster {

/// How often a member looks at its connection.
inline constexpr Millis pulse = 250ms;

/// To itself, at a steady beat.
struct Pulse {};

// To the deputy.

/// Which server is active, if it is another.
struct Follow {
  std::optional<Occupant> active;
};
struct Pass {
  /// The deputy gives it its number.
  std::variant<frame::Forward, frame::Identify, frame::Probe> request;
  Responder<frame::Answered> respond;
};
using DeputyHandle =
    caf::typed_actor<Takes<Follow>, Takes<Pass>, Takes<WireNews>, Takes<EndWaits>, Takes<Pulse>>;

/// On a standby, it keeps a connection to the active server, and passes calls over it.
DeputyHandle spawn_deputy(caf::actor_system& system, const Clock& clock, Dialler* dialler);

// To the steward.

/// From the helm's thread. A call that failed brings nothing but its problem.
struct HelmAnswered {
  std::optional<HelmState> seen;
  bool succeeded = false;
  std::optional<std::string> problem;
};
using StewardHandle = caf::typed_actor<Takes<Pulse>, Takes<HelmAnswered>>;

/// Watches the helm of a shared store, takes it when it may, and then keeps confirming it. It appoints `root`
/// for each tenure, and leaves the helm when that has stopped.
StewardHandle spawn_steward(caf::actor_system& system, const Candidacy& candidacy, Role& role,
                            const RootHandle& root, const DeputyHandle& deputy);

// To a worker node's one long-lived actor.

using NodeHandle =
    caf::typed_actor<Takes<WireNews>, Takes<Heartbeat>, Takes<Report>, Takes<Pulse>, Takes<Stop>>;

/// Keeps a connection to the active server, and runs a worker actor for each attempt that it is assigned.
/// It ends after `Stop`, or with an error if every server refuses it before it has ever joined.
NodeHandle spawn_node(caf::actor_system& system, const NodeSetup& setup);

template <class T>
concept ClusterMessage =
    boost::mp11::mp_contains<boost::mp11::mp_list<Pulse, Follow, Pass, HelmAnswered>, T>::value;

}  // namespace bailiff::cluster

template <class T>
  requires(bailiff::cluster::ClusterMessage<T> && !bailiff::LocalMessage<T>)
struct caf::allowed_unsafe_message_type<T> : std::true_type {};
