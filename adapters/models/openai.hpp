#pragma once

#include "adapters/batches/desks.hpp"
#include "adapters/models/model_adapter.hpp"

namespace bailiff {

/// What OpenAI's two APIs have in common.
class OpenAiAdapter : public ModelAdapter {
 public:
  using ModelAdapter::ModelAdapter;

  void examine(Examined examined) const final;
  [[nodiscard]] const BatchDesk* batch_desk() const final { return desk_.get(); }
  [[nodiscard]] std::vector<std::string> headers() const final;

 protected:
  /// Their blocks are of this type.
  [[nodiscard]] json::Array messages_of(const Draft& draft, std::string_view type) const;

 private:
  /// In either format, as a batch may be collected after its route's `api` has changed.
  [[nodiscard]] std::optional<Outcome> read(const json::Value& body) const final;
  [[nodiscard]] Checkup judge_list(const HttpResult& result) const;

  std::unique_ptr<BatchDesk> desk_ = make_openai_desk(*this);
};

/// Nothing if the reply is not in that API's format.
[[nodiscard]] std::optional<Outcome> read_completion(const json::Value& body, const Route& route);
[[nodiscard]] std::optional<Outcome> read_response(const json::Value& body);

}  // namespace bailiff
