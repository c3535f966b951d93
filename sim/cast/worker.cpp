#include "json/parse.hpp"
#include "sim/cast/conduct.hpp"
#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

class OutsideWorker final : public Player {
 public:
  OutsideWorker(World& world, Network& network, Identity identity, const WorkerPlan& plan)
      : Player(world, network, std::move(identity)), plan_(plan) {}

 private:
  struct Job {
    /// In the history, which keeps it.
    const json::Value& packet;
    Conduct conduct;
    bool is_over = false;
  };
  using Held = std::shared_ptr<Job>;

  void begin() override {
    in_hand_ = 0;
    is_claiming_ = false;
    claim();
  }

  [[nodiscard]] bool has_work_in_hand() const override { return in_hand_ > 0; }

  void claim() {
    if (in_hand_ == plan_.at_once || std::exchange(is_claiming_, true)) return;
    json::Object request{{"worker_class", plan_.worker_class},
                         {"worker_session_id", name()},
                         {"capabilities", json::array_of(plan_.capabilities)},
                         {"wait_ms", long_poll.count()},
                         {"max", plan_.at_once - in_hand_}};
    if (plan_.lease) request["lease_ms"] = plan_.lease->count();
    insist("claim", keyed(std::move(request)), [this](const CallRecord& call) {
      is_claiming_ = false;
      const json::Array& packets = json::elements(json::member(call.reply, "attempts"));
      for (const json::Value& packet : packets) take(packet);
      after(packets.empty() ? 20ms : 0ms, [this] { claim(); });
    });
  }

  void take(const json::Value& packet) {
    ++in_hand_;
    const auto job = std::make_shared<Job>(packet, conduct_of(world_, name(), plan_.habit, packet));
    const Millis lease(json::integer_at(packet, "lease_ms"));
    const Millis every = plan_.heartbeat.value_or(lease / 3);
    if (every > 0ms) keep_alive(job, every);
    if (job->conduct.end != Conduct::End::hangs)
      return after(job->conduct.takes, [this, job] { report(job); });
    if (every == 0ms) after(lease, [this, job] { drop(job); });
  }

  void keep_alive(const Held& job, Millis every) {
    after(every, [this, job, every] {
      if (job->is_over) return;
      call("heartbeat", about(*job), [this, job](const CallRecord& call) {
        if (call.is_conclusive() && !call.succeeded() && job->conduct.end == Conduct::End::hangs) drop(job);
      });
      keep_alive(job, every);
    });
  }

  void report(const Held& job) {
    json::Object request = about(*job);
    const auto done = [this, job](const CallRecord&) { drop(job); };
    if (job->conduct.end == Conduct::End::fails) {
      request.insert({{"reason", "The model is down."}, {"partial_text", job->conduct.text}});
      return insist("fail", request, done);
    }
    if (strikes(FaultKind::gives_up, *job, "gives up")) return insist("release", request, done);

    request["fingerprint"] = strikes(FaultKind::wrong_fingerprint, *job, "answers another fingerprint")
                                 ? json::Value("sha256:" + world_.dice.hex(64))
                                 : json::member(job->packet, "fingerprint");
    request["permissions_used"] =
        strikes(FaultKind::excess_permission, *job, "uses a permission that it was not given")
            ? json::Array{"framework_promotion"}
            : json::elements(json::member(json::member(job->packet, "question"), "permissions"));
    if (strikes(FaultKind::second_answer, *job, "also sends the opposite verdict")) {
      json::Object second = request;
      second["output"] = output_for(job->packet, job->conduct.verdict == "pass" ? "reject" : "pass");
      after(world_.dice.within({0ms, 20ms}),
            [this, second] { insist("complete", second, [](const CallRecord&) {}); });
    }
    const auto output = json::parse(job->conduct.text);
    request[output ? "output" : "text"] = output ? *output : json::Value(job->conduct.text);
    insist("complete", request, done);
  }

  void drop(const Held& job) {
    if (std::exchange(job->is_over, true)) return;
    --in_hand_;
    claim();
  }

  bool strikes(FaultKind kind, const Job& job, const char* story) {
    if (world_.strikes(kind, name()) == nullptr) return false;
    note(json::string_at(job.packet, "attempt_id"), story, Tone::fault);
    return true;
  }

  static json::Object about(const Job& job) {
    return {{"attempt_id", job.packet.at("attempt_id")}, {"lease_token", job.packet.at("lease_token")}};
  }

  const WorkerPlan& plan_;
  std::int64_t in_hand_ = 0;
  bool is_claiming_ = false;
};

}  // namespace

std::unique_ptr<Player> make_worker(World& world, Network& network, Identity identity,
                                    const WorkerPlan& plan) {
  return std::make_unique<OutsideWorker>(world, network, std::move(identity), plan);
}

}  // namespace bailiff::sim
