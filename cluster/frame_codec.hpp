#pragma once

#include "messages/frames.hpp"

namespace bailiff::cluster {

/// In CAF's binary format, which is never stored. Of a route, only what routing needs is written: no command,
/// address or name of a secret leaves its node.
[[nodiscard]] std::string encode(const Frame& frame);

/// Nothing if the bytes are not exactly one frame.
[[nodiscard]] std::optional<Frame> decode(std::string_view bytes);

}  // namespace bailiff::cluster
