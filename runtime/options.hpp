#pragma once

#include "cluster/certificates.hpp"
#include "rules/routing/cluster.hpp"
#include "runtime/config.hpp"
#include "runtime/planned_faults.hpp"

namespace bailiff {

/// How a server meets nodes and other servers.
struct ClusterPort {
  cluster::Credentials credentials;
  /// `HOST:PORT`. Port 0 takes a free one.
  std::string listen;
  /// Where others reach it; if empty, that follows from `listen`.
  std::string address;
};

/// A PostgreSQL store, which other servers may use too.
struct SharedStore {
  std::string url;
  Millis tenure = rules::usual_tenure;
};

/// What a command brings to a data folder.
struct RuntimeOptions {
  std::filesystem::path folder;
  Config config;
  Dispatch dispatch = Dispatch::none;
  std::optional<std::int64_t> max_calls;
  std::vector<PlannedFault> faults;
  /// It is going to answer over HTTP.
  bool listens = false;
  /// In place of the folder's own.
  std::optional<SharedStore> shared_store;
  std::optional<ClusterPort> cluster_port;
  /// It sends no text over a route that its config lacks, though another process holds the folder.
  bool keeps_to_its_routes = false;
};

}  // namespace bailiff
