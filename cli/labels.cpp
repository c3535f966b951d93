#include "cli/labels.hpp"

#include "cli/connection.hpp"

namespace bailiff::cli {

void bind_labels(Client& client, gates::Questions& questions, bool records) {
  for (const gates::Gate& gate : questions.gates()) {
    if (!gate.texts || gate.texts->labels.empty()) continue;
    std::string id = gate.name + "#labels";
    const auto read_session = [&] {
      return client.call("get_session", json::Object{{"session_id", id}, {"limit", 0}});
    };
    api::Response read = read_session();
    // A limited token keeps them under the session that it asks in.
    if (read.status == http_status(Code::forbidden)) {
      id.insert(0, gate.session_id + "#");
      read = read_session();
    }
    json::Value session;
    if (read.status != http_status(Code::not_found)) session = body_of(read);
    const json::Value& before = json::member(session, "state");
    json::Object bound = questions.bind_labels(gate, before);
    if (!records || bound == json::members(before)) continue;
    json::Object request{{"session_id", id}, {"expected_version", json::integer_at(session, "version")}};
    request["state"] = std::move(bound);
    api::Response written = client.call("put_session", client.keyed("put_session", std::move(request)));
    // Another command has just read the same labels.
    if (written.status != http_status(Code::version_conflict)) (void)body_of(std::move(written));
  }
}

}  // namespace bailiff::cli
