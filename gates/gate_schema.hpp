#pragma once

#include "messages/request_schema.hpp"

namespace bailiff::gates {

/// A gate file's own fields. Of a handoff's it checks only the names, as intake checks the rest.
[[nodiscard]] const RequestSchema& gate_schema();

/// Of a whole file, with a handoff's fields in full: for an editor.
[[nodiscard]] json::Value gate_file_schema();

}  // namespace bailiff::gates
