// Drives lifecycles through one system, on one thread, and prints what it measured as JSON.
//
// Its one argument is a plan, a JSON object:
//   system                bailiff, redis, postgres or sqlite
//   port, file            where that is; for bailiff, also manager_token and worker_token
//   connections, batch    how many requests are in flight, and how many operations each has (1 and 1)
//   duration_ms, count    it begins no lifecycle once either is reached
//   last_step             where each lifecycle stops (consume)
//   input_bytes           the size of a job's text (1024)
//   repeats               for bailiff with no batch: if true, each submit follows a repeat of the last
//   handoff, claim        members to add to those requests

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include <fmt/core.h>
#include <sys/epoll.h>

#include "bench/load/client.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/names.hpp"
#include "platform/descriptor.hpp"

namespace bailiff::bench {
namespace {

using Time = std::chrono::steady_clock::time_point;

Time now() {
  return std::chrono::steady_clock::now();
}

double ms_since(Time start) {
  return std::chrono::duration<double, std::milli>(now() - start).count();
}

/// Of the whole machine, so that the kernel's work for a sync counts too.
double busy_seconds() {
  std::ifstream stat("/proc/stat");
  std::string label;
  std::array<double, 7> ticks{};
  stat >> label;
  for (double& spent : ticks) stat >> spent;
  const auto [user, nice, system, idle, io_wait, irq, soft_irq] = ticks;
  return (user + nice + system + irq + soft_irq) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

json::Object percentiles(std::vector<double>& times_ms) {
  std::ranges::sort(times_ms);
  return {{"median_ms", times_ms.at(times_ms.size() / 2)},
          {"p99_ms", times_ms.at(times_ms.size() * 99 / 100)},
          {"longest_ms", times_ms.back()}};
}

class Run {
 public:
  explicit Run(const json::Value& plan)
      : workload_(json::integer_at(plan, "input_bytes", 1024), json::members(json::member(plan, "handoff"))),
        batch_(json::integer_at(plan, "batch", 1)),
        most_(json::integer_at(plan, "count", INT64_MAX)),
        duration_ms_(static_cast<double>(json::integer_at(plan, "duration_ms", INT64_MAX))),
        last_step_(named<Step>(json::string_at(plan, "last_step")).value_or(Step::consume)),
        connections_(json::integer_at(plan, "connections", 1)) {
    const std::map<std::string, decltype(&bailiff_client)> makers{{"bailiff", bailiff_client},
                                                                  {"redis", redis_client},
                                                                  {"postgres", postgres_client},
                                                                  {"sqlite", sqlite_client}};
    for (Connection& connection : connections_) {
      connection.client = makers.at(json::string_at(plan, "system"))(plan, workload_);
      epoll_event interest{EPOLLIN, {&connection}};
      if (connection.client->socket() >= 0)
        epoll_ctl(poll_.get(), EPOLL_CTL_ADD, connection.client->socket(), &interest);
    }
  }

  json::Object measure() {
    const double busy_before = busy_seconds();
    start_ = now();
    for (Connection& connection : connections_) begin_lifecycle(connection);
    while (in_flight_ > 0)
      connections_.front().client->socket() < 0 ? advance(connections_.front()) : await_replies();
    json::Object report{{"lifecycles", begun_}, {"seconds", ms_since(start_) / 1000}};
    report["cpu_us"] = (busy_seconds() - busy_before) * 1e6 / static_cast<double>(begun_);
    report["lifecycle"] = percentiles(lifecycles_ms_);
    for (auto& [step, times_ms] : steps_ms_) report[name_of(step)] = percentiles(times_ms);
    return report;
  }

 private:
  struct Connection {
    std::unique_ptr<Client> client;
    Step step = Step::submit;
    Time lifecycle_began;
    Time step_began;
  };

  void await_replies() {
    std::array<epoll_event, 256> events{};
    const int ready = epoll_wait(poll_.get(), events.data(), events.size(), -1);
    for (int i = 0; i < ready; ++i) advance(*static_cast<Connection*>(events[i].data.ptr));
  }

  void begin_lifecycle(Connection& connection) {
    if (begun_ >= most_ || ms_since(start_) >= duration_ms_) return;
    begun_ += batch_;
    ++in_flight_;
    connection.lifecycle_began = now();
    begin_step(connection, Step::submit);
  }

  static void begin_step(Connection& connection, Step step) {
    connection.step = step;
    connection.step_began = now();
    connection.client->send(step);
  }

  void advance(Connection& connection) {
    const Client::Progress progress = connection.client->receive();
    if (progress == Client::Progress::waiting) return;
    if (progress == Client::Progress::found_no_work) return connection.client->send(connection.step);
    steps_ms_[connection.step].push_back(ms_since(connection.step_began));
    if (connection.step != last_step_)
      return begin_step(connection, static_cast<Step>(static_cast<int>(connection.step) + 1));
    lifecycles_ms_.push_back(ms_since(connection.lifecycle_began));
    --in_flight_;
    begin_lifecycle(connection);
  }

  Workload workload_;
  std::int64_t batch_;
  std::int64_t most_;
  double duration_ms_;
  Step last_step_;
  std::vector<Connection> connections_;
  Descriptor poll_{epoll_create1(0)};

  Time start_;
  std::int64_t begun_ = 0;
  std::int64_t in_flight_ = 0;
  std::vector<double> lifecycles_ms_;
  std::map<Step, std::vector<double>> steps_ms_;
};

}  // namespace
}  // namespace bailiff::bench

int main(int argc, char** argv) {
  try {
    const auto plan = bailiff::json::parse(argc == 2 ? argv[1] : "");
    if (!plan)
      throw std::runtime_error("give one argument, a plan in JSON; bench/load/main.cpp describes it");
    fmt::print("{}\n", bailiff::json::write(bailiff::bench::Run(*plan).measure()));
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "bailiff_load: %s\n", error.what());
    return 1;
  }
}
