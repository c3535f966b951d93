#include "sim/world/wires.hpp"

#include "cluster/frame_codec.hpp"
#include "platform/ensure.hpp"

namespace bailiff::sim {

class Wires::End final : public Wire, public std::enable_shared_from_this<End> {
 public:
  End(Port& port, Member peer, WireListener listener)
      : wires_(port.wires_),
        port_(&port),
        own_name_(port.self_.name),
        peer_(std::move(peer)),
        listener_(std::move(listener)) {}

  void connect() {
    travel([self = shared(), as = port_->self_] {
      const auto found = self->wires_.listening_.find(self->peer_.address);
      if (found == self->wires_.listening_.end()) return self->drop("Connection refused.");
      const auto far = found->second->add(as, found->second->listener_);
      self->far_ = far;
      far->far_ = self;
    });
  }

  void send(const Frame& frame) override {
    if (port_ == nullptr) return;
    if (wires_.world_.strikes(FaultKind::break_wire, own_name_, peer_.name) != nullptr) {
      wires_.world_.note(own_name_, "", "has its connection to " + peer_.name + " break", Tone::fault);
      return close();
    }
    reach([bytes = cluster::encode(frame)](End& far) {
      auto decoded = cluster::decode(bytes);
      ensure(decoded.has_value(), "a frame that was encoded can be decoded");
      far.hear(std::move(decoded), {});
    });
  }

  void close() override {
    if (port_ == nullptr) return;
    reach([](End& far) { far.drop("It closed the connection."); });
    drop("It was closed from this side.");
  }

  [[nodiscard]] const Member& peer() const override { return peer_; }

  /// The agenda outlives the process, so what it holds must then have no handle to an actor.
  void forget() {
    port_ = nullptr;
    listener_ = nullptr;
  }

 private:
  /// Unlike shared_from_this it cannot throw, and a port closes its ends as it is destroyed.
  std::shared_ptr<End> shared() { return weak_from_this().lock(); }

  void travel(Agenda::Event arrive) {
    last_arrival_ = std::max(last_arrival_, wires_.arrival(own_name_, peer_.name));
    wires_.world_.agenda.at(last_arrival_, std::move(arrive));
  }

  void reach(std::function<void(End&)> arrive) {
    travel([self = shared(), arrive = std::move(arrive)] {
      if (const auto far = self->far_.lock()) arrive(*far);
    });
  }

  void hear(std::optional<Frame> frame, std::string why_closed) {
    if (port_ == nullptr) return;
    port_->thread_.post([listener = listener_, news = WireNews{shared(), std::move(frame),
                                                               std::move(why_closed)}] { listener(news); });
  }

  void drop(std::string why) {
    if (port_ == nullptr) return;
    const auto self = shared();
    hear(std::nullopt, std::move(why));
    std::erase(port_->ends_, self);
    forget();
  }

  Wires& wires_;
  /// Null once it has closed.
  Port* port_;
  std::string own_name_;
  Member peer_;
  WireListener listener_;
  std::weak_ptr<End> far_;
  Millis last_arrival_ = Millis::min();
};

void Wires::cut_off(const std::string& member, Millis lasts) {
  Millis& until = cut_off_until_.try_emplace(member, Millis::min()).first->second;
  until = std::max(until, world_.now() + lasts);
}

Millis Wires::arrival(const std::string& from, const std::string& to) {
  Millis sets_out = world_.now();
  for (const auto& [member, until] : cut_off_until_) {
    if (member == from || member == to) sets_out = std::max(sets_out, until);
  }
  return sets_out + world_.delay(world_.scenario.network);
}

void Wires::Port::listen(WireListener listener) {
  listener_ = std::move(listener);
  wires_.listening_[self_.name] = this;
}

std::shared_ptr<Wire> Wires::Port::dial(const std::string& address, WireListener listener) {
  const auto end = add({address, MemberKind::server, address}, std::move(listener));
  if (is_plugged_) end->connect();
  return end;
}

std::shared_ptr<Wires::End> Wires::Port::add(Member peer, WireListener listener) {
  auto end = std::make_shared<End>(*this, std::move(peer), std::move(listener));
  is_plugged_ ? ends_.push_back(end) : end->forget();
  return end;
}

void Wires::Port::unplug(bool tells_peers) {
  if (!std::exchange(is_plugged_, false)) return;
  if (listener_) wires_.listening_.erase(self_.name);
  for (const auto& end : std::exchange(ends_, {})) tells_peers ? end->close() : end->forget();
}

}  // namespace bailiff::sim
