#pragma once

#include <memory>

#include "persistence/helm.hpp"

namespace bailiff {

/// The helm of the store at `url`, which a PostgresStore must have created. It connects when it is first
/// used, and again on the call after one that lost the connection. A call waits two seconds for its reply,
/// and if it must connect, two for each host that does not answer.
[[nodiscard]] std::unique_ptr<Helm> make_postgres_helm(std::string url);

/// For a command that needs the store to itself: the helm, once any occupant has had its tenure in which to
/// show that it lives. Nothing if it does.
[[nodiscard]] std::optional<HelmState> watch_until_vacant(Helm& helm);

}  // namespace bailiff
