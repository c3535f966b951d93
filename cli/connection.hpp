#pragma once

#include "cli/commands.hpp"
#include "runtime/links/client.hpp"

// How a command reaches the operations.
namespace bailiff::cli {

/// A server, or else a data folder with its config.
struct Place {
  std::optional<ServerAddress> server;
  RuntimeOptions runtime_options;

  [[nodiscard]] bool has_store() const { return server || DataFolder::has_store(runtime_options.folder); }
};

/// Where the options and the current folder put them. Neither is read.
[[nodiscard]] std::optional<std::filesystem::path> config_file_of(const Options& options);
[[nodiscard]] std::filesystem::path data_folder_of(const Options& options);

/// Reads the options and the config. It touches neither the folder nor the network.
[[nodiscard]] Place find_place(const Options& options, Dispatch dispatch = Dispatch::none);

/// As `find_place`, for a command that has nothing to do without a store.
[[nodiscard]] Place find_existing_place(const Options& options);

/// From now on, the first Ctrl-C or TERM asks for a stop in good order. A second kills, which loses nothing
/// either.
void catch_stop_signals();
[[nodiscard]] bool is_stop_asked();
/// For work that must follow a stop. Another Ctrl-C ends that too.
void forget_stop_signal();
/// Calls `meanwhile` ten times a second until then.
void await_stop_signal(const std::function<void()>& meanwhile);

/// Runs `work`. A store or a folder that cannot be opened is thrown as Failure. `where` is the store's folder
/// or URL.
void explaining_failures(const std::string& where, const std::function<void()>& work);

[[nodiscard]] std::unique_ptr<Link> link_to(Place place, const LocalIdentity& identity);

/// Runs `work` with a client, and leaves the data folder before it returns. Ctrl-C is thrown as Failure.
void with_client(Place place, const LocalIdentity& identity, const std::function<void(Client&)>& work);

/// The body of a reply. A problem is thrown as Failure.
[[nodiscard]] json::Value body_of(api::Response response);

/// Makes one call, safe against a lost reply, and returns the body of the reply.
[[nodiscard]] json::Value call_once(Place place, std::string_view operation, json::Object body);

/// Hands each item of a list to `take`, page by page, until it returns false.
void for_each_listed(Client& client, std::string_view operation, std::string_view list, json::Object filter,
                     const std::function<bool(const json::Value&)>& take);

/// All of a list that is known to be short.
[[nodiscard]] json::Array whole_list(const Options& options, std::string_view operation,
                                     std::string_view list, const json::Object& filter = {});

/// What a command-line argument must be before it goes into JSON.
[[nodiscard]] std::string as_text(const std::string& argument);
[[nodiscard]] json::Value text_or_null(const std::optional<std::string>& argument);
[[nodiscard]] json::Array texts_of(const std::vector<std::string>& arguments);

/// The value of an option that takes JSON or YAML, or `@FILE`.
[[nodiscard]] json::Value value_of(const Options& options, std::string_view option,
                                   const std::string& argument);

/// The store is damaged so badly that it could not be opened.
class UnreadableStore : public Failure {
 public:
  explicit UnreadableStore(const std::string& message) : Failure(Exit::unfinished, message) {}
};

}  // namespace bailiff::cli
