#pragma once

#include <variant>

#include "json/value.hpp"
#include "messages/caller.hpp"
#include "messages/handoff.hpp"
#include "platform/clock.hpp"
#include "platform/crypto.hpp"

// What goes to a worker, and what comes back.
namespace bailiff {

/// All that a worker gets.
struct Packet {
  std::string handoff_id;
  std::string job_id;
  std::string attempt_id;
  std::int64_t attempt_number = 0;
  std::string source_session_id;
  std::string resource_id;
  std::string gate;
  json::Object relay_or_native_refs;
  Hash fingerprint;
  /// A JSON document, with its members in the author's order.
  std::string question;
};

/// Who gives an answer by hand, and how that is known.
struct Signer {
  std::string reviewer;
  std::string session_id;
  Attestation attested_by = Attestation::declared;
};

/// As JSON.
inline constexpr std::size_t max_usage_bytes = 2048;

struct Answer {
  /// The reply as it came, still to be unwrapped.
  std::string text;
  /// What it says that it answers. For a route, the runtime fills these in from the packet.
  Hash fingerprint;
  std::optional<std::string> job_id;
  std::optional<std::string> subject_id;
  std::vector<std::string> permissions_used;
  std::optional<std::string> provider;
  std::optional<std::string> model;
  json::Value usage;
  /// It is refused for its size and ends nothing, but it may still be legibly negative.
  bool is_oversized = false;
  std::optional<std::string> response_id;
  /// What its worker said first and then replaced. It is never stored, but it may be legibly negative.
  std::string superseded;
  std::optional<Signer> signer;
  /// Why it is invalid whatever its text holds: what came around that was not as it must be.
  std::optional<std::string> flaw;
};

/// The call failed, the route cannot make any call, we stopped it, or its terms did not suit. Only the first
/// counts against the job.
BOOST_DEFINE_ENUM_CLASS(Blame, call, route, runtime, terms)

/// An attempt that brought no answer.
struct Failure {
  Blame blame = Blame::call;
  std::string code;
  /// Any bytes. They are cleaned and cut before they are stored.
  std::string detail;
  std::string diagnostics;
  /// What had arrived of the reply. It is never stored.
  std::string partial_reply;
  /// The least time before the next attempt.
  Millis retry_after{};
  /// If a model did answer, though not usably.
  std::optional<std::string> model;
  json::Value usage;
  /// The provider turned the call away, or never got it, so it cost nothing.
  bool is_free = false;
  /// If the route is to blame: how many times in a row it may fail like this before it needs mending.
  std::int64_t patience = 0;
  /// The reply does not tell whether the route or the question is to blame, so other calls must show.
  bool is_doubtful = false;
  /// The server does not take the limit on the output, which is the route's fault unless we have raised it.
  bool is_about_the_limit = false;
  /// The features that the reply points to, the likeliest first.
  std::vector<Feature> suspects;
  /// No route is left that would take the question.
  bool is_final = false;
};

using Outcome = std::variant<Answer, Failure>;

/// Why a route can make no call now.
struct Trouble {
  std::string reason;
  Millis retry_after{};
  std::int64_t patience = 0;
  /// It is the route's only if calls for other questions meet it too.
  bool needs_witnesses = false;
};

/// What one call has shown of its route's model.
struct Lesson {
  std::optional<Feature> refused;
  /// The model has read the question, so its opening may be in the cache.
  bool was_read = false;
  /// Its handoff, if it was turned away as if for the key.
  std::optional<HandoffKey> forbidden;
  /// When it began, if it was answered.
  std::optional<WallTime> answered;
  /// The limit that it had, if its answer needed more than the route's own.
  std::int64_t output_limit = 0;
  /// Its question's opening has at most this many tokens; 0 if that is not known.
  std::int64_t opening = 0;
  std::int64_t opening_tokens = 0;
};

/// Someone outside who claims work.
struct Claimant {
  Caller caller;
  std::string session_id;
  std::string worker_class;
  std::vector<std::string> capabilities;
};

/// A lease, as its outside worker gets it.
struct Grant {
  Packet packet;
  std::string lease_token;
  Millis lease{};
  WallTime expires_at;
};

}  // namespace bailiff
