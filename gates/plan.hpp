#pragma once

#include "gates/gate_file.hpp"

namespace bailiff::gates {

/// The fields of a gate that say where its items are, and what goes with each. They have passed its schema.
struct PlanFields {
  json::Value texts;
  json::Value context;
  json::Value rows;
  json::Value labels;
  /// Its `job.input`.
  json::Value input;
};

/// Those of one gate.
struct FieldMistakes {
  std::function<void(const std::string& pointer, std::string_view demand)> note;
  /// Whether one that has been noted has these words.
  std::function<bool(std::string_view)> mentions;
};

/// Whether its items are read from files.
[[nodiscard]] bool is_template(const PlanFields& fields, const Request& request);

/// It goes on after a mistake, so that all are found.
[[nodiscard]] TextsPlan read_plan(const PlanFields& fields, const Request& request,
                                  const FieldMistakes& mistakes);

}  // namespace bailiff::gates
