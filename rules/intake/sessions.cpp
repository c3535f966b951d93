#include "rules/intake/sessions.hpp"

#include <fmt/core.h>

#include "json/write.hpp"

namespace bailiff::rules {

Expected<Step<Session>> advance_session(Session session, const Checkpoint& checkpoint,
                                        const Occasion& occasion) {
  if (session.revision != checkpoint.expected_version) {
    return Problem{
        .code = Code::version_conflict,
        .detail = fmt::format("Session '{}' is at version {}, not {}. Nothing was changed. Read the session "
                              "again, and decide anew.",
                              checkpoint.session_id, session.revision, checkpoint.expected_version),
        .extra = {{"session_id", checkpoint.session_id}, {"version", session.revision}}};
  }
  session.id = checkpoint.session_id;
  session.state_hash = checkpoint.state_hash;
  json::Object facts{{"version", session.revision + 1}, {"state_hash", session.state_hash}};
  auto step = step_to(std::move(session), "checkpointed", std::move(facts), occasion);
  step.text = checkpoint.state;
  return step;
}

Hash hash_of_checkpoint(const Checkpoint& checkpoint) {
  return json::hash(json::Array{checkpoint.session_id, checkpoint.expected_version, checkpoint.state_hash});
}

}  // namespace bailiff::rules
