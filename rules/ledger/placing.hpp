#pragma once

#include "messages/submission.hpp"

namespace bailiff::rules {

/// Adds the verdicts and appeals that the docket lacks, each as if another name had been given it at a gate
/// that is free. They have the key 0. The usual rules of carrying then choose among them all.
void add_to_docket(Docket& docket, const std::vector<Recorded>& recorded);

}  // namespace bailiff::rules
