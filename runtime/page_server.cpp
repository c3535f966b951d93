#include "runtime/page_server.hpp"

namespace bailiff {

PageServer::PageServer(Caller caller)
    : caller_(std::move(caller)),
      api_({.plane = *this, .clock = clock_, .random = random_, .metrics = metrics_, .peers = this}),
      http_(loop_, loop_, api_, {.listen = "127.0.0.1:0"}) {
  http_.start();
}

PageServer::~PageServer() {
  http_.drain(0ms);
  loop_.stop();
  // They hold connections, which must go before the loop does.
  calls_.clear();
}

std::vector<PageServer::Call> PageServer::take_calls(Millis patience) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, patience, [this] { return !calls_.empty(); });
  return std::exchange(calls_, {});
}

void PageServer::forward(api::Request request, api::Api::Respond respond) {
  const std::lock_guard lock(mutex_);
  calls_.push_back({std::move(request.operation), std::move(request.body), std::move(respond)});
  arrived_.notify_one();
}

void PageServer::identify(std::string secret, std::function<void(Expected<Caller>)> then) {
  same_secret(secret, token_) ? then(caller_) : then(api::unauthenticated());
}

}  // namespace bailiff
