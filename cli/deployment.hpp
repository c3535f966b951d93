#pragma once

#include "cli/commands.hpp"
#include "runtime/folder/folder_locks.hpp"
#include "runtime/options.hpp"

// What the commands that run or move a deployment share. Each mistake is thrown as Failure.
namespace bailiff::cli {

[[nodiscard]] cluster::Credentials credentials_in(const std::string& file, MemberKind kind);

/// `HOST:PORT`, without the space around it. Only a port to listen on may be 0.
[[nodiscard]] std::string address_in(std::string_view option, std::string_view argument,
                                     bool is_to_listen = false);

void check_store_url(std::string_view option, const std::string& url);

[[nodiscard]] FolderLocks lock_folder(const DataFolder& folder);

}  // namespace bailiff::cli
