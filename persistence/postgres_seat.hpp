#pragma once

#include <memory>

#include "persistence/seat.hpp"

namespace bailiff {

/// The seat of the store at `url`, which a PostgresStore must have created. It connects when it is first
/// used, and again on the call after one that lost the connection. A call waits two seconds for its reply,
/// and if it must connect, two for each host that does not answer.
[[nodiscard]] std::unique_ptr<Seat> make_postgres_seat(std::string url);

}  // namespace bailiff
