#pragma once

#include <memory>

#include "sim/cast/conduct.hpp"
#include "sim/cast/player.hpp"

// How each client is made. The clients themselves are private to their files.

namespace bailiff::sim {

/// Claims, sends heartbeats and answers. Once it has begun a review, it answers even if its lease is lost.
[[nodiscard]] std::unique_ptr<Player> make_worker(World& world, Network& network, Identity identity,
                                                  const WorkerPlan& plan);

/// Asks the questions and posts the events. It takes each result with a checkpoint that counts it, applies an
/// effect and confirms that. Across a restart it remembers only which of its planned requests were answered.
[[nodiscard]] std::unique_ptr<Player> make_pipeline(World& world, Network& network, Identity identity);

/// Settles each effect in doubt, as a person would who looked at what the consumer has done.
[[nodiscard]] std::unique_ptr<Player> make_operator(World& world, Network& network, Identity identity,
                                                    const Deployment& deployment);

/// Forgets the resource, or without one prunes all that is finished. It then compacts the store, and is done.
[[nodiscard]] std::unique_ptr<Player> make_eraser(World& world, Network& network,
                                                  std::optional<std::string> resource);

/// Answers what is in the inbox, relays the handoffs that are planned for that, and corrects what is refused.
/// One of a team takes a review at a time, and first looks for the others' votes.
[[nodiscard]] std::unique_ptr<Player> make_person(World& world, Network& network, Identity identity);

/// A service's one call about a packet that it took with 202. The packet outlives it.
[[nodiscard]] std::unique_ptr<Player> make_later_answer(World& world, Network& network,
                                                        const std::string& route, const json::Value& packet,
                                                        Conduct conduct);

/// Where the intruder's token lets it go, and no planned handoff is.
inline constexpr const char* intruders_corner = "intruder's corner/";

/// Tries every way that it knows past the limits of two tokens: one for its corner, and one that only reads.
void trespass(World& world, Network& network, const Identity& intruder, const Identity& reader);

}  // namespace bailiff::sim
