#include "actors/actors.hpp"
#include "messages/actors/actor.hpp"
#include "rules/attempts/node_input.hpp"
#include "rules/routing/cluster.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_nodes = 1000;
/// How long a node that has gone is still listed.
constexpr Millis remembered_for = 1h;
/// A tick that is this late means that this process stood still.
constexpr Millis shortest_stall = 1s;
constexpr Millis pause_between_complaints = 10s;

struct Node {
  /// Null unless it is connected.
  std::shared_ptr<Wire> wire;
  std::string process;
  std::string address;
  std::vector<Route> routes;
  Presence presence = Presence::away;
  bool is_leaving = false;
  /// When its presence last changed.
  Now since;
  Instant heard_at;
  /// It is not given up before this, as it was the server that was away.
  Instant excused_until;

  /// The active attempts that are with it.
  std::set<std::string> attempts;
  /// Those that it had when it joined.
  std::set<std::string> brought;

  [[nodiscard]] Instant lost_at() const {
    return std::max(excused_until,
                    std::min(since.steady + rules::time_to_reconnect, heard_at + rules::longest_silence));
  }

  [[nodiscard]] std::string_view state() const {
    if (presence == Presence::away) return "away";
    if (presence == Presence::gone) return is_leaving ? "left" : "lost";
    return is_leaving ? "draining" : "working";
  }
};

/// What a node says of an attempt takes the same path as an outside worker's call. So it is fenced, repeated
/// and noted as late by the same rules, and an attempt on a node outlives this server as a worker's does.
class NodesActor final : public Actor<NodesHandle> {
 public:
  NodesActor(caf::actor_config& config, const Staff& staff)
      : Actor(config, "nodes"), environment_(*staff.environment), staff_(staff) {}

  void on_exit() override {
    for (const auto& [name, node] : nodes_) {
      if (node.wire) node.wire->close();
    }
    nodes_.clear();
    staff_ = {};
    manager_ = nullptr;
  }

 private:
  Behavior make_behavior() override {
    return {
        [this](const Subscribe& subscribe) {
          manager_ = subscribe.manager;
          all_due_ = now().steady + rules::time_to_rejoin;
          for (auto& [name, node] : nodes_) node.excused_until = all_due_;
        },
        [this](WireNews& news) {
          excuse_stall();
          take(news);
          await_tick();
        },
        [this](AssignToNode& request) { assign(request); },
        [this](const ExpectFromNode& request) { expect(request); },
        [this](const RecallFromNode& request) {
          const auto node = nodes_.find(request.node);
          if (node != nodes_.end() && node->second.attempts.erase(request.attempt_id) > 0 &&
              node->second.wire)
            node->second.wire->send(frame::Recall{request.attempt_id});
        },
        [this](const Alarm&) {
          excuse_stall();
          next_tick_.reset();
          for (auto& [name, node] : nodes_) look_after(name, node);
          await_tick();
        },
        [this](const ListNodes& call) { call.respond(views()); },
    };
  }

  void take(WireNews& news) {
    const std::string& name = news.wire->peer().name;
    if (auto* join = news.frame ? std::get_if<frame::Join>(&*news.frame) : nullptr)
      return admit(news.wire, *join);
    const auto found = nodes_.find(name);
    if (found == nodes_.end() || found->second.wire != news.wire) return news.wire->close();
    Node& node = found->second;
    if (!news.frame) return part(name, node, news.why_closed);
    node.heard_at = now().steady;
    std::visit([&](auto& frame) { serve(name, node, frame); }, *news.frame);
  }

  void admit(const std::shared_ptr<Wire>& wire, frame::Join& join) {
    const std::string& name = wire->peer().name;
    if (auto reason = why_refuse(name, join)) {
      if (now().steady >= next_complaint_) {
        next_complaint_ = now().steady + pause_between_complaints;
        log::warn("node {} is refused. {}", name, *reason);
      }
      wire->send(frame::Refusal{std::move(*reason)});
      return wire->close();
    }
    Node& node = nodes_[name];
    if (node.wire) node.wire->close();
    std::set<std::string> expected = std::move(node.attempts);
    node = {.wire = wire,
            .process = std::move(join.process),
            .address = wire->peer().address,
            .routes = std::move(join.routes),
            .presence = Presence::here,
            .since = now(),
            .heard_at = now().steady,
            .brought = {join.attempts.begin(), join.attempts.end()}};
    wire->send(frame::Welcome{environment_.member_name});
    log::write(log::Level::info, "node joined", {{"node", name}, {"address", node.address}});
    for (const std::string& attempt_id : node.brought) {
      if (expected.erase(attempt_id) > 0) node.attempts.insert(attempt_id);
      pass_on(name, node, attempt_id, nullptr);
    }
    reclaim(expected);
    tell(manager_, NodeChanged{name, Presence::here, node.routes});
  }

  std::optional<std::string> why_refuse(const std::string& name, const frame::Join& join) {
    if (auto flaw = rules::flaw_in_offer(join.routes)) return flaw;
    std::erase_if(nodes_, [&](const auto& entry) {
      return entry.second.presence == Presence::gone &&
             (nodes_.size() >= max_nodes || is_forgotten(entry.second));
    });
    const auto known = nodes_.find(name);
    if (known == nodes_.end() && nodes_.size() >= max_nodes)
      return fmt::format("A server takes at most {} nodes. Stop one, and give the others more concurrency.",
                         max_nodes);
    if (known == nodes_.end() || !known->second.wire || known->second.process == join.process)
      return std::nullopt;
    return fmt::format(
        "A node named {} is connected already, from {}. Give each node a certificate of its own, with "
        "`bailiff "
        "cluster init --nodes NAME`.",
        name, known->second.address);
  }

  static void serve(const std::string& /*name*/, Node& node, const frame::Ping& ping) {
    node.wire->send(ping);
  }

  void serve(const std::string& name, Node& node, const frame::Leave& leave) {
    node.is_leaving = true;
    node.wire->send(leave);
    tell(manager_, NodeChanged{name, Presence::gone});
  }

  void serve(const std::string& name, Node& node, const frame::Heartbeat& heartbeat) {
    pass_on(name, node, heartbeat.attempt_id, nullptr);
  }

  void serve(const std::string& name, Node& node, frame::Report& report) {
    pass_on(name, node, report.attempt_id,
            std::make_shared<const Outcome>(rules::made_storable(std::move(report.outcome))));
  }

  void serve(const std::string& name, Node& node, const auto& /*other*/) {
    part(name, node, "it sent what no node may");
  }

  /// With no outcome it is a heartbeat.
  void pass_on(const std::string& name, const Node& node, const std::string& attempt_id,
               std::shared_ptr<const Outcome> outcome) {
    const Responder<Reply> respond(
        [wire = node.wire, attempt_id, is_report = outcome != nullptr](const Expected<Reply>& reply) {
          const bool may_pass = !reply && reply.error().code == Code::store_unavailable;
          if (is_report) return wire->send(frame::Noted{attempt_id, !may_pass});
          if (!reply && !may_pass) wire->send(frame::Recall{attempt_id});
        });
    call_about(name, attempt_id, std::move(outcome), respond);
  }

  void call_about(const std::string& name, const std::string& attempt_id,
                  std::shared_ptr<const Outcome> outcome, const Responder<Reply>& respond) {
    const auto place = rules::read_attempt_id(attempt_id, environment_.store.identity());
    if (!place) return respond(Problem{Code::not_found, "The attempt is another store's."});
    tell(manager_,
         AttemptCall{node_caller_name(name), place->first, place->second, std::move(outcome), respond});
  }

  void assign(AssignToNode& request) {
    if (!may_act(staff_.tenure)) return;
    const std::string attempt_id = request.work.packet.attempt_id;
    const auto found = nodes_.find(request.node);
    if (found != nodes_.end() && found->second.wire && !found->second.is_leaving) {
      found->second.attempts.insert(attempt_id);
      return found->second.wire->send(std::move(request.work));
    }
    const Failure unsent{.blame = Blame::runtime,
                         .code = "undelivered",
                         .detail = "The node had gone before it could be sent the question.",
                         .is_free = true};
    call_about(request.node, attempt_id, std::make_shared<const Outcome>(unsent), {});
    // In case the store cannot take that now.
    reclaim({attempt_id});
  }

  void expect(const ExpectFromNode& request) {
    const Node unheard{.since = now(), .excused_until = all_due_};
    Node& node = nodes_.try_emplace(request.node, unheard).first->second;
    const bool may_have_it = node.presence == Presence::away || node.attempts.contains(request.attempt_id) ||
                             (node.wire && node.brought.contains(request.attempt_id));
    may_have_it ? (void)node.attempts.insert(request.attempt_id) : reclaim({request.attempt_id});
    await_tick();
  }

  void part(const std::string& name, Node& node, std::string_view why) {
    std::exchange(node.wire, nullptr)->close();
    node.presence = Presence::away;
    node.since = now();
    if (node.is_leaving) return give_up(name, node);
    log::write(log::Level::warn, "node disconnected", {{"node", name}, {"cause", why}});
    tell(manager_, NodeChanged{name, Presence::away});
  }

  void look_after(const std::string& name, Node& node) {
    if (node.wire && now().steady - node.heard_at >= rules::longest_silence)
      part(name, node, "it fell silent");
    if (node.presence == Presence::away && node.lost_at() <= now().steady) give_up(name, node);
  }

  void give_up(const std::string& name, Node& node) {
    node.presence = Presence::gone;
    node.since = now();
    const std::string count = std::to_string(node.attempts.size());
    log::write(node.is_leaving ? log::Level::info : log::Level::warn,
               node.is_leaving ? "node left" : "node lost", {{"node", name}, {"attempts", count}});
    tell(manager_, NodeChanged{name, Presence::gone});
    reclaim(std::exchange(node.attempts, {}));
  }

  void reclaim(const std::set<std::string>& attempt_ids) {
    LostWithNode lost;
    for (const std::string& id : attempt_ids)
      lost.attempts.insert(rules::read_attempt_id(id, environment_.store.identity()).value());
    if (!lost.attempts.empty()) tell(staff_.reclaim, std::move(lost));
  }

  // A closed connection may be the first thing that we hear on waking, ahead of the alarm.
  void excuse_stall() {
    const Instant time = now().steady;
    if (!next_tick_ || time - *next_tick_ < shortest_stall) return;
    next_tick_ = time;
    for (auto& [name, node] : nodes_) {
      node.heard_at = time;
      node.excused_until = std::max(all_due_, time + rules::time_to_rejoin);
    }
  }

  void await_tick() {
    const auto is_gone = [](const auto& entry) { return entry.second.presence == Presence::gone; };
    if (next_tick_ || std::ranges::all_of(nodes_, is_gone)) return;
    next_tick_ = now().steady + rules::ping_interval;
    tell(staff_.expiry, SetAlarm{handle(), next_tick_});
  }

  json::Array views() const {
    json::Array all;
    for (const auto& [name, node] : nodes_) {
      if (node.presence == Presence::gone && is_forgotten(node)) continue;
      json::Array routes;
      std::int64_t capacity = 0;
      for (const Route& route : node.routes) {
        routes.emplace_back(route.name);
        capacity += route.obstacle ? 0 : route.concurrency;
      }
      all.emplace_back(
          json::Object{{"name", name},
                       {"state", node.state()},
                       {"since", to_rfc3339(node.since.wall)},
                       {"address", node.address.empty() ? json::Value() : json::Value(node.address)},
                       {"routes", std::move(routes)},
                       {"capacity", capacity},
                       {"running", node.attempts.size()}});
    }
    return all;
  }

  bool is_forgotten(const Node& node) const { return now().steady - node.since.steady > remembered_for; }
  Now now() const { return environment_.clock.now(); }

  const Environment& environment_;
  Staff staff_;
  ManagerHandle manager_;
  /// When the nodes from before this server should have joined it.
  Instant all_due_ = Instant::max();
  /// A node that is refused tries again several times a second.
  Instant next_complaint_;
  std::map<std::string, Node> nodes_;
  std::optional<Instant> next_tick_;
};

}  // namespace

NodesHandle spawn_nodes(caf::actor_system& system, const Staff& staff) {
  return system.spawn<NodesActor>(staff);
}

}  // namespace bailiff
