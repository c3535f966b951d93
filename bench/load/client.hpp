#pragma once

#include <memory>

#include <boost/describe/enum.hpp>

#include "bench/load/workload.hpp"

namespace bailiff::bench {

BOOST_DEFINE_ENUM_CLASS(Step, submit, claim, complete, consume)

/// One connection to a system, with one request in flight. Every failure is thrown.
class Client {
 public:
  enum class Progress { waiting, done, found_no_work };

  virtual ~Client() = default;

  /// What to poll for a reply. Negative if `send` does all the work itself.
  [[nodiscard]] virtual int socket() const = 0;
  /// A completion and a consume are about what the last claim brought.
  virtual void send(Step step) = 0;
  /// Reads what has arrived.
  virtual Progress receive() = 0;
};

// `plan` is described in main.cpp.
std::unique_ptr<Client> bailiff_client(const json::Value& plan, Workload& workload);
std::unique_ptr<Client> redis_client(const json::Value& plan, Workload& workload);
std::unique_ptr<Client> postgres_client(const json::Value& plan, Workload& workload);
std::unique_ptr<Client> sqlite_client(const json::Value& plan, Workload& workload);

}  // namespace bailiff::bench
