#pragma once

#include <filesystem>

#include "platform/descriptor.hpp"

// Files that must be private, or survive a power cut. What fails throws std::system_error, with the path.
namespace bailiff::files {

/// Throws with `errno` unless the call that was just made has `succeeded`.
void require(bool succeeded, const std::filesystem::path& path);

/// Creates it if need be, for its owner's eyes only.
Descriptor open_private(const std::filesystem::path& file);
/// The same, for one that will be written over. Nothing, if the name is a link to some other file.
[[nodiscard]] Descriptor open_draft(const std::filesystem::path& file);
[[nodiscard]] Descriptor open_folder(const std::filesystem::path& folder);

/// Gives a finished file its name, in place of any other. After a crash the name has one or the other, whole.
void publish(const std::filesystem::path& draft, const std::filesystem::path& file);

/// The same, but it fails if the name is taken.
void publish_new(const std::filesystem::path& draft, const std::filesystem::path& file);

/// Makes the names in it durable.
void sync_folder(const std::filesystem::path& folder);

/// False if it is empty, absent or out of reach.
[[nodiscard]] bool has_content(const std::filesystem::path& file);

}  // namespace bailiff::files
