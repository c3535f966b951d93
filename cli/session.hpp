#pragma once

#include "cli/commands.hpp"
#include "runtime/client.hpp"

namespace bailiff::cli {

/// Finds the config and the data folder. It touches neither the folder nor the store.
[[nodiscard]] Tenancy find_tenancy(const Options& options, Dispatch dispatch = Dispatch::none);

/// As `find_tenancy`, for a command that has nothing to do without a store.
[[nodiscard]] Tenancy find_existing_tenancy(const Options& options);

/// Runs `work` with a client, and leaves the data folder before it returns.
/// Ctrl-C, and a store or a folder that cannot be opened, are thrown as Failure.
void with_client(Tenancy tenancy, const std::vector<std::string>& grants,
                 const std::function<void(Client&)>& work, const std::function<void()>& tick = {});

/// The body of a reply. A problem is thrown as Failure.
[[nodiscard]] json::Value body_of(api::Response response);

/// What a command-line argument must be before it goes into JSON.
[[nodiscard]] const std::string& as_text(const std::string& argument);

/// The store is damaged so badly that it could not be opened.
class UnreadableStore : public Failure {
 public:
  explicit UnreadableStore(const std::string& message) : Failure(Exit::unfinished, message) {}
};

}  // namespace bailiff::cli
