#pragma once

#include <map>
#include <set>

#include "messages/calls.hpp"

namespace bailiff {

/// The claims that have yet to be answered. Each is either parked, waiting for work, or waiting for the lease
/// actors that it has been promised.
class Claims {
 public:
  using Id = std::uint64_t;

  struct Open {
    Claim call;
    Instant until;
    /// How many lease actors have yet to report.
    std::size_t awaited = 0;
    std::vector<Grant> grants;
    std::vector<HandoffKey> keys;
    bool store_failed = false;
    /// Its leases were first granted to an earlier claim.
    bool is_repeat = false;
  };

  /// A parked claim with the same request key is one whose client has come back. It is answered with nothing.
  Id open(Claim call, Instant until);
  Open& at(Id id) { return open_.at(id); }
  [[nodiscard]] bool is_open(Id id) const { return open_.contains(id); }
  Open close(Id id);

  void park(Id id);
  void unpark(Id id);

  /// The first that is parked for this class after `after`.
  [[nodiscard]] std::optional<Id> next_parked(const std::string& worker_class, Id after) const;
  [[nodiscard]] std::optional<std::pair<Instant, Id>> first_deadline() const;
  /// Those that are parked for a client who has gone.
  [[nodiscard]] std::vector<Id> abandoned() const;
  [[nodiscard]] bool has_key(const Hash& request_key) const { return by_key_.contains(request_key); }

 private:
  std::map<Id, Open> open_;
  std::set<std::pair<std::string, Id>> parked_;
  std::set<std::pair<Instant, Id>> deadlines_;
  /// The latest with each.
  std::map<Hash, Id> by_key_;
  Id last_id_ = 0;
};

}  // namespace bailiff
