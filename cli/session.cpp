#include "cli/session.hpp"

#include <csignal>

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "persistence/store.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> stop_asked = false;

/// The first signal asks for a stop in good order. A second one kills, which loses nothing either.
void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_asked = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A file size limit is then a full disk like any other.
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

Tenancy find_tenancy(const Options& options, Dispatch dispatch) {
  Tenancy tenancy{.dispatch = dispatch};
  std::optional<fs::path> file = options.config;
  if (options.config.empty()) {
    file = find_config(fs::current_path());
    if (file) file = file->lexically_proximate(fs::current_path());
  }
  if (file) {
    auto config = load_config(*file, options.encoding);
    if (!config) throw Failure(Exit::bad_input, config.error().message);
    tenancy.config = std::move(*config);
  }
  tenancy.folder =
      options.data.empty() ? file.value_or("").parent_path() / ".bailiff" : fs::path(options.data);
  return tenancy;
}

Tenancy find_existing_tenancy(const Options& options) {
  Tenancy tenancy = find_tenancy(options);
  if (DataFolder::has_store(tenancy.folder)) return tenancy;
  throw Failure(Exit::bad_input,
                fmt::format("There is no store in {}. `bailiff run` makes one; --data names another folder.",
                            tenancy.folder.string()));
}

void with_client(Tenancy tenancy, const std::vector<std::string>& grants,
                 const std::function<void(Client&)>& work, const std::function<void()>& tick) {
  catch_stop_signals();
  const std::string folder = tenancy.folder.string();
  const auto on_tick = [&] {
    if (stop_asked)
      throw Failure(Exit::interrupted,
                    "Stopped. Every answer so far is stored, and the same command goes on from here.");
    if (tick) tick();
  };
  for (const auto& grant : grants) (void)as_text(grant);
  try {
    Client client(std::move(tenancy), grants, {on_tick, notify});
    work(client);
  } catch (const StoreError& error) {
    const std::string message = fmt::format("The store in {} cannot be opened: {}.", folder, error.what());
    if (error.fault() == StoreFault::damaged)
      throw UnreadableStore(message + " Restore the folder from a backup, or name another with --data.");
    throw Failure(error.fault() == StoreFault::newer_format ? Exit::bad_input : Exit::unfinished, message);
  } catch (const std::system_error& error) {
    throw Failure(Exit::bad_input,
                  fmt::format("The data folder cannot be used: {}. Mend that, or name another with --data.",
                              error.what()));
  }
}

json::Value body_of(api::Response response) {
  if (response.ok()) return std::move(response.body);
  throw Failure(response.status < 500 ? Exit::bad_input : Exit::unfinished,
                json::string_at(response.body, "detail"));
}

const std::string& as_text(const std::string& argument) {
  if (text::first_invalid(argument))
    throw Failure(Exit::bad_input,
                  fmt::format("The argument {} is not UTF-8 text. Use a UTF-8 terminal.", argument));
  return argument;
}

}  // namespace bailiff::cli
