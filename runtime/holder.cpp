#include "runtime/holder.hpp"

#include <array>
#include <future>

#include <sys/socket.h>

#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr Millis time_to_answer = 5s;
const char* const admin_name = "admin";

json::Object greeting_for(const RuntimeOptions& runtime_options) {
  return {{"protocol", api::socket_protocol},
          {"starts_attempts", runtime_options.dispatch != Dispatch::none},
          {"config", text::repaired(runtime_options.config.file.string())},
          {"config_hash", runtime_options.config.hash},
          {"destinations", json::array_of(runtime_options.config.destinations())}};
}

api::Services services_for(ActorRuntime& runtime, const RuntimeOptions& runtime_options) {
  api::Services services = runtime.services();
  services.max_calls = runtime_options.max_calls.value_or(services.max_calls);
  services.public_url = runtime_options.config.public_url;
  return services;
}

}  // namespace

Holder::Holder(const DataFolder& folder, Descriptor lock, const RuntimeOptions& runtime_options)
    : lock_(std::move(lock)),
      shares_store_(runtime_options.shared_store),
      runtime_(folder, runtime_options),
      api_(services_for(runtime_, runtime_options)),
      loop_(runtime_.pool()),
      socket_server_(loop_, api_, greeting_for(runtime_options)) {
  try {
    socket_server_.accept_from(folder.listen());
  } catch (const std::system_error& error) {
    log::warn("other commands will have to wait for this one, as its socket could not be made: {}",
              error.what());
  }
}

// Other commands are served to the last. Everything is still before anything is destroyed.
Holder::~Holder() {
  if (http_server_) {
    socket_server_.close();
    api_.end_waits({});
    http_server_->drain(time_to_answer);
  }
  if (patience_ == 0ms) socket_server_.close();
  runtime_.stop(patience_);
  socket_server_.close();
  loop_.stop();
  heavy_.finish();
}

std::string Holder::serve_http(const api::HttpOptions& options, const DataFolder& folder) {
  http_server_.emplace(loop_, heavy_, api_, options);
  if (!shares_store_) make_admin_token(folder);
  api_.listen_at(http_server_->url());
  loop_.run_and_wait([this] { runtime_.admit_members(api_, loop_); });
  http_server_->start();
  return http_server_->url();
}

// The file comes first: a token whose secret was lost to a crash would lock the operator out.
bool Holder::make_admin_token(const DataFolder& folder) {
  if (api_.stands_by()) return false;
  const auto amend = [this](Amendment what) -> std::optional<int> {
    const auto answer = std::make_shared<std::promise<Expected<Reply>>>();
    runtime_.send(Amend{{local_caller(), std::nullopt, Responder<Reply>([answer](Expected<Reply> reply) {
                           answer->set_value(std::move(reply));
                         })},
                        std::make_shared<const Amendment>(std::move(what))});
    auto reply = answer->get_future().get();
    if (reply) return reply->status;
    if (!shares_store_) throw std::runtime_error(reply.error().detail);
    return std::nullopt;
  };
  const auto seen = amend(TokenQuery{admin_name});
  if (seen != http_status(Code::not_found)) return seen.has_value();
  const std::string secret = api::new_secret(api_.services().random);
  folder.write_admin_token(secret);
  return amend(Token{.id = admin_name, .secret_hash = hash_of(secret), .scopes = {"admin"}}).has_value();
}

// Off the loop, as a large question takes time to hash.
void Holder::call(api::Request request, api::Api::Respond respond) {
  heavy_.post([this, request = std::move(request), respond = std::move(respond)]() mutable {
    api_.call(std::move(request), heavy_, std::move(respond));
  });
}

Descriptor Holder::connect() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_server_.serve(Descriptor(ends[0]));
  return Descriptor(ends[1]);
}

}  // namespace bailiff
