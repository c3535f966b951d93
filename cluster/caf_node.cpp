#include "cluster/caf_node.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/send.hpp>

#include "cluster/basp_screen.hpp"
#include "platform/crypto.hpp"

// This is the only file that knows how CAF's protocol, BASP, is started on a stream that CAF did not open.
namespace bailiff::cluster {
namespace {

/// BASP names the actor to greet by a port, though there is none.
constexpr std::uint16_t notional_port = 1;

// CAF's own id is made of the machine's addresses and the process id, which containers can share. And this
// one can be checked against a certificate.
caf::node_id node_id_of(const std::string& member) {
  const Hash hash = hash_of(member);
  caf::node_id::default_data::host_id_type host;
  std::ranges::copy(std::string_view(hash).substr(hash.size() - host.size()), host.begin());
  return caf::make_node_id(1, host);
}

class Middleman final : public caf::io::middleman {
 public:
  Middleman(caf::actor_system& system, caf::node_id id)
      : middleman(system), backend_(&system), id_(std::move(id)) {}

  caf::io::network::multiplexer& backend() override { return backend_; }

  void init(caf::actor_system_config& config) override {
    middleman::init(config);
    const_cast<caf::node_id&>(system().node()) = id_;
  }

 private:
  caf::io::network::default_multiplexer backend_;
  caf::node_id id_;
};

struct NodeConfig : caf::actor_system_config {
  explicit NodeConfig(const std::string& self) {
    set("scheduler.policy", caf::atom("sharing"));
    set("scheduler.max-threads", 1);
    set("logger.inline-output", true);
    set("middleman.attach-utility-actors", true);
    set("middleman.workers", 0);
    module_factories.emplace_back(
        [id = node_id_of(self)](caf::actor_system& system) -> caf::actor_system::module* {
          return new Middleman(system, id);
        });
  }
};

/// If anything goes wrong it falls silent, and the connection is closed for that.
class EnvoyActor final : public caf::event_based_actor {
 public:
  EnvoyActor(caf::actor_config& config, std::function<void(std::string_view)> receive)
      : event_based_actor(config), receive_(std::move(receive)) {
    set_default_handler(caf::drop);
  }

  void on_exit() override {
    peer_ = nullptr;
    receive_ = nullptr;
  }

 private:
  caf::behavior make_behavior() override {
    return {
        [this](caf::connect_atom, const caf::actor& broker, caf::io::scribe_ptr& scribe) {
          request(broker, caf::infinite, caf::connect_atom::value, std::move(scribe), notional_port)
              .then([this](const caf::node_id&, const caf::strong_actor_ptr& peer,
                           const std::set<std::string>&) { meet(peer); },
                    [this](caf::error& error) { quit(error); });
        },
        [this](caf::put_atom, std::string& bytes) {
          unsent_.push_back(std::move(bytes));
          flush();
        },
        [this](const std::string& bytes) {
          if (!peer_) meet(current_sender());
          if (current_sender() == caf::actor_cast<caf::strong_actor_ptr>(peer_)) receive_(bytes);
        },
    };
  }

  void meet(const caf::strong_actor_ptr& peer) {
    peer_ = caf::actor_cast<caf::actor>(peer);
    flush();
  }

  void flush() {
    if (!peer_) return;
    for (std::string& bytes : std::exchange(unsent_, {})) send(peer_, std::move(bytes));
  }

  std::function<void(std::string_view)> receive_;
  caf::actor peer_;
  std::vector<std::string> unsent_;
};

class OwnedEnvoy final : public CafNode::Envoy {
 public:
  OwnedEnvoy(caf::actor actor, std::optional<std::string> handshake)
      : actor_(std::move(actor)), screen_(actor_.id(), std::move(handshake)) {}
  OwnedEnvoy(const OwnedEnvoy&) = delete;
  OwnedEnvoy& operator=(const OwnedEnvoy&) = delete;
  ~OwnedEnvoy() override { caf::anon_send_exit(actor_, caf::exit_reason::kill); }

  void send(std::string bytes) override { caf::anon_send(actor_, caf::put_atom::value, std::move(bytes)); }
  std::optional<std::string> screen(std::string_view bytes) override { return screen_.pass(bytes); }

 private:
  caf::actor actor_;
  BaspScreen screen_;
};

/// What the broker does when one of its own ports accepts a connection. For the multiplexer's thread.
void greet(caf::io::basp_broker& broker, const caf::io::scribe_ptr& scribe, const caf::actor& envoy) {
  const caf::io::connection_handle stream = scribe->hdl();
  const auto published = caf::actor_cast<caf::strong_actor_ptr>(envoy);
  broker.add_scribe(scribe);
  broker.system().registry().put(envoy.id(), published);
  broker.instance.add_published_actor(notional_port, published, {});
  broker.instance.write_server_handshake(&broker.system().middleman().backend(), broker.get_buffer(stream),
                                         notional_port);
  broker.instance.remove_published_actor(notional_port);
  broker.flush(stream);
  broker.configure_read(stream, caf::io::receive_policy::exactly(caf::io::basp::header_size));
}

}  // namespace

struct CafNode::Parts {
  explicit Parts(const std::string& self) : config(self) {}

  NodeConfig config;
  caf::actor_system system{config};
  caf::actor broker = system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
};

CafNode::CafNode(const std::string& self) : parts_(std::make_unique<Parts>(self)) {}

CafNode::~CafNode() = default;

std::unique_ptr<CafNode::Envoy> CafNode::attach(Descriptor stream, const std::string& peer, bool has_dialled,
                                                std::function<void(std::string_view)> receive) {
  caf::io::middleman& middleman = parts_->system.middleman();
  const caf::actor envoy = parts_->system.spawn<EnvoyActor>(std::move(receive));
  caf::io::scribe_ptr scribe = middleman.backend().new_scribe(stream.release());
  if (has_dialled) {
    caf::anon_send(envoy, caf::connect_atom::value, parts_->broker, std::move(scribe));
    return std::make_unique<OwnedEnvoy>(envoy, std::nullopt);
  }
  middleman.run_later([broker = parts_->broker, scribe, envoy] {
    greet(*static_cast<caf::io::basp_broker*>(caf::actor_cast<caf::abstract_actor*>(broker)), scribe, envoy);
  });
  std::vector<char> handshake;
  caf::node_id id = node_id_of(peer);
  (void)caf::binary_serializer(parts_->system, handshake)(id);
  return std::make_unique<OwnedEnvoy>(envoy, std::string(handshake.begin(), handshake.end()));
}

}  // namespace bailiff::cluster
