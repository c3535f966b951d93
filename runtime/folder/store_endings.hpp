#pragma once

#include <array>

// What is added to the name of a store's file, to name the files beside it.
namespace bailiff {

/// SQLite's own.
inline constexpr std::array companion_endings{"-wal", "-shm", "-journal"};
inline constexpr const char* restoring_ending = ".restoring";

}  // namespace bailiff
