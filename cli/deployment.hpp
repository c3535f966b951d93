#pragma once

#include "cli/commands.hpp"
#include "runtime/data_folder.hpp"
#include "runtime/tenancy.hpp"

// What the commands that run or move a deployment share. Each mistake is thrown as Failure.
namespace bailiff::cli {

[[nodiscard]] cluster::Credentials credentials_in(const std::string& file, MemberKind kind);

/// `HOST:PORT`, without the space around it. Only a port to listen on may be 0.
[[nodiscard]] std::string address_in(std::string_view option, std::string_view argument,
                                     bool is_to_listen = false);

void check_store_url(std::string_view option, const std::string& url);

/// Has any command but a server hand the folder over, and keeps all others out.
struct FolderLocks {
  explicit FolderLocks(const DataFolder& folder);

  Descriptor as_server;
  Descriptor as_holder;
};

}  // namespace bailiff::cli
