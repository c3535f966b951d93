#pragma once

#include "adapters/batches/batch_desk.hpp"
#include "adapters/models/model_adapter.hpp"

namespace bailiff {

// Each keeps a reference to its adapter.
[[nodiscard]] std::unique_ptr<BatchDesk> make_openai_desk(const ModelAdapter& adapter);
[[nodiscard]] std::unique_ptr<BatchDesk> make_anthropic_desk(const ModelAdapter& adapter);

}  // namespace bailiff
