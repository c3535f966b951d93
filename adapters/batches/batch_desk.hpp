#pragma once

#include <map>
#include <set>
#include <stop_token>

#include "messages/batch.hpp"
#include "messages/tenure.hpp"
#include "messages/work.hpp"

namespace bailiff {

/// The requests of a batch, one to a line.
using BatchLines = std::shared_ptr<const std::vector<std::string>>;

/// What a provider has said in one step. Each step fills in its own members.
struct BatchNews {
  std::optional<Failure> failure;
  /// With a failure: it is not certain that the step had no effect.
  bool may_have_happened = false;
  /// With a failure: the provider knows no such batch.
  bool is_unknown = false;

  std::string clue;
  std::string provider_id;

  /// Of a search. A batch that may be ours cannot be told from another program's until it has ended.
  bool has_candidate = false;
  std::set<std::string> strangers;

  /// After the last two, none of it has run: the provider found fault with it, or had no room.
  enum class Progress { validating, running, ended, refused, overflowed };
  Progress progress = Progress::running;
  /// Once it has ended, by attempt id; and what ends those that have none.
  std::map<std::string, Outcome> outcomes;
  Failure for_the_rest;
  /// Fewer have come than the provider says that it has, as when a proxy answers with a page of its own.
  bool lacks_some = false;
};

/// One step may take several requests, and none is begun once the tenure is over.
struct Warrant {
  std::stop_token stop;
  std::shared_ptr<Tenure> tenure;
};

/// A provider's batch API. Its functions never block, and while the tenure lasts each calls `then` once, from
/// any thread.
class BatchDesk {
 public:
  using Then = std::function<void(BatchNews)>;

  virtual ~BatchDesk() = default;

  /// `request` is what the adapter would send in a call of its own.
  [[nodiscard]] virtual std::string line_for(const std::string& attempt_id, json::Value request) const = 0;

  /// Does what comes before the order, and buys nothing. It gives the clue.
  virtual void prepare(const Batch& batch, BatchLines lines, Warrant warrant, Then then) const = 0;
  /// Buys the batch, each time that it is called. It gives the provider's id.
  virtual void order(const Batch& batch, BatchLines lines, Warrant warrant, Then then) const = 0;
  /// Looks for one whose order had no reply. It is none of `others`.
  virtual void search(const Batch& batch, std::set<std::string> others, Warrant warrant, Then then) const = 0;
  /// Says how far it is, and brings its outcomes if it has ended.
  virtual void collect(const Batch& batch, Warrant warrant, Then then) const = 0;
  virtual void cancel(const Batch& batch, Warrant warrant, Then then) const = 0;
  /// Deletes the texts that the provider holds of it. It can be repeated.
  virtual void clear(const Batch& batch, Warrant warrant, Then then) const = 0;
};

}  // namespace bailiff
