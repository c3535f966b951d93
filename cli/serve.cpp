#include <csignal>

#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "adapters/secrets.hpp"
#include "cli/connection.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis glance = 100ms;
/// Long enough for a server that has just been killed to let go.
constexpr Millis patience_with_server = 2s;
/// Long enough for any other holder to finish its calls, and leave.
constexpr Millis patience_with_holder = 40s;
constexpr Millis patience_with_calls = 10s;

void check_secrets(const Config& config) {
  const Variables variables = own_variables();
  for (const Consumer& consumer : config.consumers) {
    if (const auto obstacle = why_cannot_sign(consumer.secret_env, variables))
      throw Failure(Exit::bad_input, fmt::format("Consumer '{}': {}", consumer.name, *obstacle));
  }
  for (const Webhook& webhook : config.webhooks) {
    if (const auto obstacle = why_no_secret(webhook, variables))
      throw Failure(Exit::bad_input, fmt::format("Webhook '{}': {}", webhook.name, *obstacle));
  }
  // The other routes can work without it.
  for (const Route& route : config.routes) {
    if (const auto obstacle = obstacle_to(route, variables, true))
      log::warn("route {} cannot be used. {}", route.name, *obstacle);
  }
}

std::vector<PlannedFault> planned_faults(const std::vector<std::string>& arguments) {
  std::vector<PlannedFault> plan;
  for (const std::string& argument : arguments) {
    const auto fault = parse_fault(as_text(argument));
    if (!fault) throw Failure(Exit::bad_input, fmt::format("--fault {}: {}", argument, fault.error().detail));
    log::write(log::Level::warn, "a fault will be injected; this is for testing", {{"fault", argument}});
    plan.push_back(*fault);
  }
  return plan;
}

Descriptor lock(const DataFolder& folder, Descriptor (DataFolder::*try_once)() const, Millis patience) {
  for (Millis waited{}; waited < patience && !is_stop_asked(); waited += glance) {
    if (Descriptor held = (folder.*try_once)()) return held;
    if (waited == patience_with_server)
      log::info("waiting for {} to hand the data folder over", folder.holder());
    std::this_thread::sleep_for(glance);
  }
  throw Failure(Exit::bad_input, fmt::format("{} is held by {}, and a data folder has one server. Stop that, "
                                             "or name another folder with --data.",
                                             folder.path().string(), folder.holder()));
}

void announce(const Options& options, const std::string& url, const DataFolder& folder) {
  const std::string token_file = text::repaired(folder.admin_token_file().string());
  log::write(log::Level::info, "listening", {{"url", url}});
  options.json ? print_json(json::write(json::Object{{"url", url}, {"admin_token_file", token_file}}))
               : print_line(fmt::format("Listening on {} with the first admin token in {}", url, token_file));
  (void)std::fflush(stdout);
}

}  // namespace

Exit serve(const Options& options, const ServeOptions& how) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input,
                  "serve is the server, so it takes no --server. Give its address with --listen.");
  Tenancy tenancy = find_place(options, Dispatch::all).tenancy;
  tenancy.max_calls = how.max_calls;
  tenancy.listens = true;
  tenancy.faults = planned_faults(how.faults);
  check_secrets(tenancy.config);
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  explaining_failures(tenancy.folder, [&] {
    const DataFolder folder(tenancy.folder);
    const Descriptor as_server = lock(folder, &DataFolder::try_server_lock, patience_with_server);
    Holder holder(folder, lock(folder, &DataFolder::try_lock, patience_with_holder), tenancy);
    try {
      announce(options,
               holder.serve_http({how.listen, how.certificate, how.key, how.allow_plain, how.hosts,
                                  Millis(how.client_timeout_ms)},
                                 folder),
               folder);
    } catch (const api::CannotListen& error) {
      throw Failure(Exit::bad_input, error.what());
    }
    while (!is_stop_asked()) std::this_thread::sleep_for(glance);
    log::info("stopping");
    holder.linger_on_leaving(patience_with_calls);
  });
  log::info("stopped");
  return Exit::ok;
}

}  // namespace bailiff::cli
