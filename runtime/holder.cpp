#include "runtime/holder.hpp"

#include <array>

#include <sys/socket.h>

#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

json::Object greeting_for(const Tenancy& tenancy) {
  return {{"protocol", api::socket_protocol},
          {"starts_attempts", tenancy.dispatch != Dispatch::none},
          {"config", text::repaired(tenancy.config.file.string())},
          {"routes_hash", tenancy.config.routes_hash}};
}

}  // namespace

Holder::Holder(const DataFolder& folder, Descriptor lock, const Tenancy& tenancy)
    : lock_(std::move(lock)),
      runtime_(std::make_unique<ActorRuntime>(folder.prepare_store_file(), tenancy.config.routes,
                                              tenancy.dispatch)),
      server_(*runtime_, greeting_for(tenancy)) {
  try {
    server_.accept_from(folder.listen());
  } catch (const std::system_error& error) {
    log::warn("other commands will have to wait for this one, as its socket could not be made: {}",
              error.what());
  }
}

// The server stops first, but goes last: the actors answer into it until they have ended.
Holder::~Holder() {
  server_.close();
  runtime_->stop(patience_);
  runtime_.reset();
}

Descriptor Holder::connect() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  server_.serve(Descriptor(ends[0]));
  return Descriptor(ends[1]);
}

}  // namespace bailiff
