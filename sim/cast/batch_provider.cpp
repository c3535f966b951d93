#include "sim/cast/batch_provider.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "sim/cast/model.hpp"

namespace bailiff::sim {
namespace {

HttpResult replying(const json::Object& body) {
  return {.status = 200, .body = json::write(body)};
}

HttpResult no_such_thing() {
  return {.status = 404};
}

std::string result_line(const Route& route, const std::string& id, const std::optional<HttpResult>& reply) {
  json::Object line{{"custom_id", id}};
  const json::Value body = reply && !reply->body.empty() ? json::literal(reply->body) : json::Value();
  if (route.kind == RouteKind::openai) {
    if (reply) line["response"] = {{"status_code", reply->status}, {"body", body}};
    if (!reply) line["error"] = json::Object{{"code", "batch_expired"}};
  } else if (!reply || reply->status == 200) {
    line["result"] = {{"type", reply ? "succeeded" : "expired"}, {"message", body}};
  } else {
    json::Object error{{"code", reply->status},
                       {"message", json::string_at(json::member(body, "error"), "message")}};
    line["result"] = {{"type", "errored"}, {"error", json::Object{{"error", std::move(error)}}}};
  }
  return json::write(line) + "\n";
}

void run_request(World& world, const RoutePlan& plan, const BatchRecord& batch, BatchRecord::Request& request,
                 bool runs) {
  const std::string id = json::string_at(request.packet, "attempt_id");
  std::optional<HttpResult> reply = runs ? refusal_of(world, plan.route, id, request.body) : std::nullopt;
  if (runs && !reply) {
    Conduct conduct = conduct_of(world, plan.route.name, plan.habit, request.packet);
    if (conduct.end == Conduct::End::hangs || (conduct.end == Conduct::End::fails && conduct.text.empty())) {
      reply = HttpResult{.status = 500};
    } else {
      request.review = &begin_review(world, plan.route, request.packet);
      request.review->began = batch.ordered_at;
      reply = completion(world, plan.route, request.body, conduct, *request.review);
      request.review->cached_at.reset();
      request.reply = conduct.text;
    }
  }
  request.result = result_line(plan.route, id, reply);
}

void end_batch(World& world, const RoutePlan& plan, BatchRecord& batch, const std::string& status) {
  if (batch.status != "in_progress") return;
  batch.status = status;
  for (BatchRecord::Request& request : batch.requests) {
    if (batch.is_foreign) {
      request.result = result_line(plan.route, "another-programs", std::nullopt);
    } else {
      run_request(world, plan, batch, request, status == "completed" || world.dice.one_in(2));
    }
  }
  if (!batch.is_foreign)
    world.note(plan.route.name, "", fmt::format("ends a batch of {} as {}", batch.requests.size(), status));
}

class Counter {
 public:
  Counter(World& world, const RoutePlan& plan, const std::map<std::string, json::Value>& packets)
      : world_(world),
        plan_(plan),
        packets_(packets),
        batches_(world.history.batches),
        uploads_(world.history.uploads) {}

  HttpResult answer(const HttpRequest& request) {
    const std::string path = request.url.substr(0, request.url.find('?'));
    const bool is_about_files = path.find("/files") != std::string::npos;
    // An id, and what to do with it.
    auto rest = text::split(path.substr(path.rfind(is_about_files ? "/files" : "/batches") + 1), '/');
    rest.resize(3);
    if (is_about_files) return about_files(request, rest[1]);
    if (rest[1].empty())
      return request.method == "POST" ? order(json::literal(request.body))
                                      : list(request.url.ends_with("limit=1"));
    const std::size_t place = std::stoul(rest[1]);
    BatchRecord& batch = batches_.at(place);
    if (batch.is_deleted && is_anthropic()) return no_such_thing();
    if (rest[2] == "results") return results_of(batch);
    if (rest[2] == "cancel") {
      batch.was_cancelled = true;
      end_batch(world_, plan_, batch, "cancelled");
    }
    if (request.method == "DELETE") batch.is_deleted = true;
    return replying(view_of(place));
  }

 private:
  [[nodiscard]] bool is_anthropic() const { return plan_.route.kind == RouteKind::anthropic; }

  [[nodiscard]] BatchRecord::Request request_in(const json::Value& line) const {
    return {packets_.at(json::string_at(line, "custom_id")),
            json::member(line, is_anthropic() ? "params" : "body")};
  }

  HttpResult about_files(const HttpRequest& request, const std::string& id) {
    if (id.starts_with("results-")) {
      BatchRecord& batch = batches_.at(std::stoul(id.substr(id.find('-') + 1)));
      if (batch.is_deleted) return no_such_thing();
      batch.is_deleted = request.method == "DELETE";
      return batch.is_deleted ? replying({}) : results_of(batch);
    }
    if (!id.empty()) return uploads_.erase(id) > 0 ? replying({}) : no_such_thing();
    if (request.method == "POST") return upload(request.body);
    json::Array listed;
    for (const auto& [name, file] : uploads_) {
      if (file.route == plan_.route.name)
        listed.emplace_back(json::Object{{"id", name}, {"filename", file.name}});
    }
    return replying({{"data", listed}});
  }

  HttpResult upload(const std::string& form) {
    const std::string id = fmt::format("file-{}", ++world_.uploads_made);
    Upload& file = uploads_[id] = {plan_.route.name};
    for (const std::string& line : text::split(form, '\n')) {
      if (line.starts_with('{')) file.requests.push_back(request_in(json::literal(line)));
      if (line.find("filename=") != std::string::npos) file.name = text::split(line, '"').at(3);
    }
    return replying({{"id", id}});
  }

  HttpResult order(const json::Value& given) {
    BatchRecord batch{.route = plan_.route.name, .ordered_at = world_.now(), .listed_at = world_.now()};
    for (const json::Value& line : json::elements(json::member(given, "requests")))
      batch.requests.push_back(request_in(line));
    if (!is_anthropic()) {
      const auto file = uploads_.find(json::string_at(given, "input_file_id"));
      if (file == uploads_.end()) return {.status = 400};
      batch.requests = file->second.requests;
      batch.order = given;
    }
    // Another program's, of the same size, is what a search could take for ours.
    if (world_.dice.one_in(3))
      add({.route = batch.route,
           .requests = std::vector<BatchRecord::Request>(batch.requests.size()),
           .ordered_at = world_.now(),
           .is_foreign = true},
          "completed");
    if (const Fault* late = world_.strikes(FaultKind::late_listing, batch.route))
      batch.listed_at += std::min<Millis>(late->lasts, 55s);
    if (!is_anthropic() && world_.strikes(FaultKind::full_queue, batch.route) != nullptr)
      batch.status = "failed";
    world_.note(batch.route, "", fmt::format("takes an order for a batch of {}", batch.requests.size()));
    add(std::move(batch),
        world_.strikes(FaultKind::expire_batch, plan_.route.name) != nullptr ? "expired" : "completed");
    return replying(view_of(batches_.size() - 1));
  }

  void add(BatchRecord batch, const std::string& ending) {
    world_.agenda.after(world_.dice.within(plan_.habit.takes) * world_.dice.pick({1, 4}),
                        [&world = world_, &plan = plan_, &kept = batches_.emplace_back(std::move(batch)),
                         ending] { end_batch(world, plan, kept, ending); });
  }

  [[nodiscard]] HttpResult list(bool only_the_newest) const {
    json::Array listed;
    for (std::size_t place = batches_.size(); place-- > 0 && (listed.empty() || !only_the_newest);) {
      const BatchRecord& batch = batches_[place];
      if (batch.route == plan_.route.name && batch.listed_at <= world_.now() &&
          !(batch.is_deleted && is_anthropic()))
        listed.emplace_back(view_of(place));
    }
    return replying({{"data", listed}});
  }

  [[nodiscard]] json::Object view_of(std::size_t place) const {
    const BatchRecord& batch = batches_[place];
    json::Object view = json::members(batch.order);
    view.insert({{"id", std::to_string(place)},
                 {"status", batch.status},
                 {"processing_status", batch.status == "in_progress" ? "in_progress" : "ended"},
                 {"created_at", to_rfc3339(first_day + batch.ordered_at)},
                 {"request_counts", json::Object{{"processing", batch.requests.size()}}}});
    if (batch.status == "failed") {
      view["errors"] = json::literal(R"({"data": [{"code": "token_limit_exceeded"}]})");
    } else if (batch.status != "in_progress") {
      view["output_file_id"] = fmt::format("results-{}", place);
    }
    return view;
  }

  static HttpResult results_of(BatchRecord& batch) {
    HttpResult all{.status = 200};
    for (const BatchRecord::Request& request : batch.requests) {
      all.body.insert(0, request.result);
      if (request.review != nullptr) request.review->reply = request.reply;
    }
    return all;
  }

  World& world_;
  const RoutePlan& plan_;
  const std::map<std::string, json::Value>& packets_;
  std::deque<BatchRecord>& batches_;
  std::map<std::string, Upload>& uploads_;
};

}  // namespace

HttpResult answer_about_batches(World& world, const RoutePlan& plan, const HttpRequest& request,
                                const std::map<std::string, json::Value>& packets) {
  const std::string& name = plan.route.name;
  if (world.strikes(FaultKind::cannot_start, name) != nullptr) return {.end = HttpEnd::unreachable};
  if (world.strikes(FaultKind::bad_key, name) != nullptr) return {.status = 401};
  if (world.strikes(FaultKind::lose_batch_call, name) == nullptr)
    return Counter(world, plan, packets).answer(request);
  const bool arrives = !world.dice.one_in(3);
  if (arrives) std::ignore = Counter(world, plan, packets).answer(request);
  world.note(name, "", arrives ? "has a reply about a batch lost" : "has a request about a batch lost",
             Tone::fault);
  return world.dice.one_in(2) ? HttpResult{.end = HttpEnd::broken} : HttpResult{.status = 503};
}

}  // namespace bailiff::sim
