#include "sim/world/network.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

/// How long a client waits for a reply, beyond the wait that it asked for and the usual delays.
constexpr Millis time_to_reply = 3s;

}  // namespace

struct Network::Connection {
  std::uint64_t number;
  Identity identity;
  CallRecord& record;
  Then then;
  HangUp hang_up = std::make_shared<std::atomic<bool>>(false);
};

void Network::call(const Identity& identity, std::string operation, json::Value request, Then then) {
  const Scenario& scenario = world_.scenario;
  const Millis patience = time_to_reply + Millis(json::integer_at(request, "wait_ms")) +
                          2 * scenario.network.most +
                          scenario.disk.most * 4 * std::max(std::int64_t{25}, std::ssize(scenario.handoffs));
  CallRecord& record = world_.history.calls.emplace_back(
      CallRecord{identity.caller, std::move(operation), std::move(request), world_.now()});
  const auto line = std::make_shared<Connection>(Connection{++last_sent_, identity, record, std::move(then)});
  open_.emplace(line->number, line);

  if (const auto delay = passage(*line, false))
    world_.agenda.after(*delay, [this, line] { deliver(line, false); });
  if (const Fault* repeat = strikes(FaultKind::repeat_request, *line, "has its {} sent twice"))
    world_.agenda.after(repeat->lasts, [this, line] { deliver(line, true); });
  world_.agenda.after(patience, [this, line] {
    if (!open_.contains(line->number)) return;
    close(line);
    line->then(line->record);
  });
}

std::optional<Millis> Network::passage(const Connection& line, bool is_reply) {
  const auto cut = cut_off_until_.find(line.identity.client);
  if (cut != cut_off_until_.end() && world_.now() < cut->second) return std::nullopt;
  if (is_reply ? strikes(FaultKind::drop_reply, line, "has the reply to its {} lost")
               : strikes(FaultKind::drop_request, line, "has its {} lost on the way"))
    return std::nullopt;
  const Fault* delay = is_reply ? strikes(FaultKind::delay_reply, line, "has the reply to its {} held up")
                                : strikes(FaultKind::delay_request, line, "has its {} held up on the way");
  return world_.delay(world_.scenario.network) + (delay != nullptr ? delay->lasts : 0ms);
}

const Fault* Network::strikes(FaultKind kind, const Connection& line, std::string_view story) {
  const std::string& client = line.identity.client;
  const Fault* fault =
      world_.strikes(kind, line.record.operation, client.starts_with(pipeline_name) ? pipeline_name : client);
  if (fault != nullptr)
    world_.note(client, subject_of(line.record), fmt::format(fmt::runtime(story), line.record.operation),
                Tone::fault);
  return fault;
}

void Network::deliver(const Line& line, bool is_repeat) {
  std::uint64_t& last = last_delivered_[line->identity.client];
  if (!is_repeat && line->number < last) ++world_.tally.cases["reordered_request"];
  last = std::max(last, line->number);
  // A repeat comes on a connection of its own, as from a proxy, and nobody reads its reply.
  deployment_.receive({line->identity.secret, line->record.operation, line->record.request,
                       is_repeat ? nullptr : line->hang_up},
                      [this, line, is_repeat](std::optional<api::Response> response) {
                        if (!is_repeat && open_.contains(line->number)) reply(line, std::move(response));
                      });
}

void Network::reply(const Line& line, std::optional<api::Response> response) {
  const auto delay = response ? passage(*line, true) : world_.delay(world_.scenario.network);
  if (!delay) return;
  world_.agenda.after(*delay, [this, line, response = std::move(response)]() mutable {
    if (open_.erase(line->number) == 0) return;
    line->record.ended = world_.now();
    if (response) {
      line->record.status = response->status;
      line->record.reply = std::move(response->body);
    }
    line->then(line->record);
  });
}

void Network::close(const Line& line) {
  line->record.ended = world_.now();
  // The server does not always learn that a client has gone.
  if (!world_.is_stormy() || !world_.dice.one_in(3)) {
    *line->hang_up = true;
    deployment_.notice_hang_up();
  }
  open_.erase(line->number);
}

void Network::hang_up(const std::string& client) {
  for (const auto& [number, line] : std::map(open_)) {
    if (line->identity.client == client) close(line);
  }
}

void Network::cut_off(const std::string& client, Millis lasts) {
  cut_off_until_[client] = world_.now() + lasts;
  world_.note(client, "", "is cut off for " + spoken(lasts), Tone::fault).until = world_.now() + lasts;
}

std::string subject_of(const CallRecord& call) {
  for (const auto* name :
       {"attempt_id", "handoff_id", "receipt_id", "event_id", "resource_id", "idempotency_key"}) {
    if (auto id = json::optional_string_at(call.request, name)) return *id;
  }
  return {};
}

}  // namespace bailiff::sim
