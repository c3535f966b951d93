#pragma once

#include <variant>

#include "messages/caller.hpp"
#include "messages/change.hpp"
#include "messages/responder.hpp"
#include "messages/submission.hpp"

// What the operations ask of the actors, once a request has been parsed and checked.
namespace bailiff {

class Store;

/// What every write carries.
struct Write {
  Caller caller;
  std::optional<RequestKey> request_key;
  Responder<Reply> respond;
};

struct Submit : Write {
  std::shared_ptr<const Submission> submission;
};

struct Cancel : Write {
  std::string handoff_id;
};

struct Rerouting {
  std::optional<std::string> worker_class;
  /// The members of the policy to replace.
  json::Object policy;
};

struct Retry : Write {
  std::string handoff_id;
  Rerouting rerouting;
};

struct ConsumeTerms {
  std::string consumer;
  /// What the caller expects, if it says.
  std::optional<Hash> fingerprint;
  std::optional<Hash> result_hash;
};

struct Consume : Write {
  std::string handoff_id;
  ConsumeTerms terms;
};

/// A handoff as it stood at one moment.
struct Sighting {
  Dossier dossier;
  std::optional<Waiting> waiting;
};

struct GetHandoff {
  std::string handoff_id;
  /// How long to wait for it to settle.
  Millis wait{};
  bool with_question = true;
  /// Stop waiting if nothing that is configured can carry it.
  bool unless_unavailable = false;
  Responder<Sighting> respond;
};

struct HandoffFilter {
  std::optional<State> state;
  std::optional<std::string> source_session_id;
  std::optional<std::string> gate;
  std::optional<std::string> resource_id;
  /// Only those after this one.
  HandoffKey after = 0;
  std::int64_t limit = 100;
};

struct ListHandoffs {
  HandoffFilter filter;
  Responder<std::vector<Sighting>> respond;
};

/// A short read of what is committed, for an operation that needs no actor's knowledge.
struct Inspect {
  std::function<void(Store&)> read;
  Responder<std::monostate> respond;
};

using Call = std::variant<Submit, Cancel, Retry, Consume, GetHandoff, ListHandoffs, Inspect>;

/// The door to the actors.
class ControlPlane {
 public:
  virtual ~ControlPlane() = default;

  /// Never blocks. Callable from any thread.
  virtual void send(Call call) = 0;

  [[nodiscard]] virtual const StoreIdentity& identity() const = 0;
};

}  // namespace bailiff
