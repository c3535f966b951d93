#include <csignal>

#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "adapters/secrets.hpp"
#include "cli/connection.hpp"
#include "cli/deployment.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "persistence/postgres/url.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis patience_with_calls = 10s;

void check_secrets(const Config& config) {
  const Variables variables = own_variables();
  for (const Consumer& consumer : config.consumers) {
    if (const auto obstacle = why_cannot_sign(consumer.secret_env, variables))
      throw Failure(Exit::bad_input, fmt::format("Consumer '{}': {}", consumer.name, *obstacle));
  }
  for (const Notice& notice : config.notices) {
    if (const auto obstacle = why_cannot_sign(notice.recipient.secret_env, variables))
      throw Failure(Exit::bad_input, fmt::format("The notify of route '{}': {}", notice.route, *obstacle));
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

std::optional<ClusterPort> cluster_port_in(const ServeOptions& how) {
  if (!how.cluster_certificate) return std::nullopt;
  return ClusterPort{credentials_in(*how.cluster_certificate, MemberKind::server),
                     address_in("--cluster-listen", how.cluster_listen, true),
                     how.cluster_address ? address_in("--cluster-address", *how.cluster_address) : ""};
}

std::optional<SharedStore> shared_store_in(const ServeOptions& how, const std::filesystem::path& folder) {
  if (!how.store) return std::nullopt;
  check_store_url("--store", *how.store);
  if (DataFolder::has_store(folder) && !DataFolder::store_elsewhere(folder)) {
    throw Failure(
        Exit::bad_input,
        fmt::format("{} has a SQLite store, which would be left behind. Move it first with `bailiff store "
                    "copy URL`, or name another folder with --data.",
                    folder.string()));
  }
  return SharedStore{*how.store, how.tenure_ms ? Millis(*how.tenure_ms) : rules::usual_tenure};
}

void announce(const Options& options, const std::string& url, const DataFolder& folder,
              const ActorRuntime& runtime) {
  std::error_code unreadable;
  const auto token_file = exists(folder.admin_token_file(), unreadable)
                              ? std::optional(text::repaired(folder.admin_token_file().string()))
                              : std::nullopt;
  const std::string& cluster_address = runtime.cluster_address();
  const auto other = runtime.active_other();
  log::write(log::Level::info, "listening", {{"url", url}});
  if (options.json) {
    json::Object facts{{"url", url}, {"admin_token_file", json::string_or_null(token_file)}};
    if (!cluster_address.empty()) facts["cluster_address"] = cluster_address;
    if (other) facts["stands_by_for"] = other->name;
    print_json(json::write(facts));
  } else {
    print_line("Listening on " + url + (token_file ? " with the first admin token in " + *token_file : ""));
    if (!cluster_address.empty()) print_line("Nodes can join at " + cluster_address);
    if (other) print_line("Standing by for " + other->name);
  }
  (void)std::fflush(stdout);
}

void serve_until_stopped(const Options& options, const ServeOptions& how,
                         const RuntimeOptions& runtime_options) {
  const DataFolder folder(runtime_options.folder);
  FolderLocks locks = lock_folder(folder);
  Holder holder(folder, std::move(locks.as_holder), runtime_options);
  const std::string url = holder.serve_http(
      {how.listen, how.certificate, how.key, how.allow_plain, how.hosts, Millis(how.client_timeout_ms)},
      folder);
  bool has_admin_token = !runtime_options.shared_store;
  bool has_announced = false;
  await_stop_signal([&] {
    has_admin_token = has_admin_token || holder.make_admin_token(folder);
    const bool knows_its_part = has_admin_token || holder.runtime().active_other();
    if (knows_its_part && !std::exchange(has_announced, true))
      announce(options, url, folder, holder.runtime());
  });
  log::info("stopping");
  holder.linger_on_leaving(patience_with_calls);
}

}  // namespace

Exit serve(const Options& options, const ServeOptions& how) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input,
                  "serve is the server, so it takes no --server. Give its address with --listen.");
  RuntimeOptions runtime_options = find_place(options, Dispatch::all).runtime_options;
  runtime_options.max_calls = how.max_calls;
  runtime_options.listens = true;
  runtime_options.faults = planned_faults(how.faults);
  runtime_options.shared_store = shared_store_in(how, runtime_options.folder);
  runtime_options.cluster_port = cluster_port_in(how);
  check_secrets(runtime_options.config);
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  try {
    explaining_failures(how.store ? without_password(*how.store) : runtime_options.folder.string(),
                        [&] { serve_until_stopped(options, how, runtime_options); });
  } catch (const api::CannotListen& error) {
    throw Failure(Exit::bad_input, error.what());
  }
  log::info("stopped");
  return Exit::ok;
}

}  // namespace bailiff::cli
