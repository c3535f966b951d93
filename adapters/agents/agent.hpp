#pragma once

#include "adapters/models/model_reply.hpp"
#include "adapters/models/output_schema.hpp"
#include "adapters/program.hpp"
#include "adapters/prompt.hpp"

namespace bailiff {

/// An agent's program, used as a model: it gets the subject on stdin, and prints events as JSON Lines.
/// Its exit status proves nothing, so those decide.
class AgentAdapter : public Adapter {
 public:
  AgentAdapter(const Route& route, Processes& processes, const Variables& variables);

  void call(const Errand& errand, std::stop_token stop, Done done) const final;
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& terms) const final;
  void examine(Examined examined) const final;

 protected:
  /// What a run's events come to.
  struct Transcript {
    ModelReply reply;
    /// It reached its own last event.
    bool is_concluded = false;
    /// How the provider failed it, if it did.
    std::optional<HttpResult> error;
  };

  [[nodiscard]] const Route& route() const { return program_.route(); }

  /// Adds the arguments, variables and files. The key goes into `key_variable`.
  virtual void equip(ProcessSpec& spec, const std::optional<OutputSchema>& output) const = 0;
  [[nodiscard]] virtual std::string key_variable() const = 0;
  [[nodiscard]] virtual Transcript read(const json::Array& events) const = 0;

 private:
  [[nodiscard]] ProcessSpec spec_for(const json::Value& question, const Prompt& prompt) const;
  [[nodiscard]] Outcome outcome_of(ProcessResult result) const;

  Program program_;
  std::string key_;
};

}  // namespace bailiff
