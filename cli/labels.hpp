#pragma once

#include "gates/questions.hpp"
#include "runtime/links/client.hpp"

namespace bailiff::cli {

/// Sets aside the labels whose texts have changed. Which text each was first read with is kept as the
/// checkpoint of the session `GATE#labels`, and with `records` that is brought up to date.
void bind_labels(Client& client, gates::Questions& questions, bool records);

}  // namespace bailiff::cli
