#pragma once

#include "cli/commands.hpp"
#include "json/value.hpp"
#include "platform/crypto.hpp"

namespace bailiff::cli {

/// One handoff from the command line's files, checked as the runtime will check it.
struct Input {
  json::Value handoff;
  /// Where it came from, for messages: "gate.yaml:1".
  std::string origin;
  std::string resource_id;
  Hash fingerprint;
  std::int64_t priority = 0;
  std::string session_id;
  std::string gate;
  /// Empty if the gate file had the whole handoff.
  std::string text_file;
};

/// Reads FILE, and with TEXT files makes one handoff of each template for each. The first mistake in any of
/// them is thrown as Failure, before anything can have been submitted.
/// With `check_grants`, a permission that no --grant allows is such a mistake.
[[nodiscard]] std::vector<Input> read_inputs(const Options& options, const InputOptions& input,
                                             bool check_grants);

}  // namespace bailiff::cli
