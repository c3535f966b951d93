#pragma once

#include "messages/handoff.hpp"
#include "messages/work.hpp"

namespace bailiff {

[[nodiscard]] json::Object to_json(const Policy& policy);

/// `base`, with the members that `given` has. `given` has passed the handoff's schema.
[[nodiscard]] Policy policy_from(const json::Value& given, Policy base = {});

[[nodiscard]] json::Object to_json(const Provenance& provenance);
[[nodiscard]] Provenance provenance_from(const json::Value& given);

[[nodiscard]] json::Object to_json(const AnswerNote& note);
[[nodiscard]] AnswerNote answer_note_from(const json::Value& given);

[[nodiscard]] json::Object to_json(const Pruning& pruning);
/// Nothing for a JSON null.
[[nodiscard]] std::optional<Pruning> pruning_from(const json::Value& stored);

[[nodiscard]] json::Object to_json(const Limits& limits);
[[nodiscard]] Limits limits_from(const json::Value& given);

/// One line of JSON.
[[nodiscard]] std::string to_text(const Packet& packet);
/// All of a packet but its question.
[[nodiscard]] json::Object head_of(const Packet& packet);
/// From a packet's own JSON, or from a handoff's view.
[[nodiscard]] Packet packet_from(const json::Value& given);

/// A part of `Texts`; null if it is empty or damaged.
[[nodiscard]] json::Value read_part(std::string_view part);

}  // namespace bailiff
