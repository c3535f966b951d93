// Only the public header and the shared library, as a user's program has them.

#include <condition_variable>
#include <fstream>
#include <future>
#include <latch>
#include <mutex>
#include <thread>

#include <catch2/catch.hpp>

#include "bailiff/bailiff.hpp"

namespace {

using namespace std::chrono_literals;
using Catch::Contains;

constexpr auto patience = 5min;
const char* const pass = R"({"verdict": "pass"})";

struct InAFolder {
  InAFolder() = default;
  InAFolder(const InAFolder&) = delete;
  InAFolder& operator=(const InAFolder&) = delete;
  ~InAFolder() { remove_all(folder); }

  static std::filesystem::path new_folder() {
    std::string name = std::filesystem::temp_directory_path() / "bailiff-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    return name;
  }

  [[nodiscard]] bailiff::Runtime open(std::function<std::string(const bailiff::Packet&)> answer) const {
    return bailiff::Runtime(
        folder, {.routes = {{.name = "own", .classes = {"reviewer"}, .answer = std::move(answer)}}});
  }

  std::filesystem::path folder = new_folder();
};

std::string question(const std::string& resource = "ch1", const std::string& more = "") {
  return R"({"source_session_id": "draft", "target_worker_class": "reviewer", "task_or_gate": "tone",
    "job": {"input": 18446744073709551615, "rubric": ["Calm."]}, "policy": {"backoff_ms": 0, "max_attempts": 3},
    "return_contract": {"required": ["verdict"], "properties": {"verdict": {"enum": ["pass", "reject"]}}},)" +
         more + R"("resource_id": ")" + resource + "\"}";
}

template <class Work>
std::string code_of(const Work& work) {
  try {
    (void)work();
  } catch (const bailiff::Problem& problem) {
    return problem.code();
  }
  return "no problem";
}

bool soon(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

void wait_for(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

}  // namespace

TEST_CASE_METHOD(InAFolder, "an embedded question is asked once and applied once, across runs") {
  std::vector<bailiff::Packet> asked;
  const auto review = [&](const bailiff::Packet& packet) {
    asked.push_back(packet);
    return R"({"verdict": "reject"})";
  };
  for (const bool is_repeat : {false, true}) {
    bailiff::Runtime runtime = open(review);
    const std::string id = runtime.submit(question());
    const bailiff::Handoff seen = runtime.wait(id, patience);
    CHECK(seen.result.value().verdict == "reject");
    CHECK_FALSE(seen.result->passed());
    CHECK_THAT(seen.json, Contains(R"("transport":"function")"));
    const bailiff::Receipt receipt =
        runtime.consume(id, "editor", bailiff::Checkpoint{"draft", 0, "{step: 2}"});
    CHECK(receipt.already_consumed == is_repeat);
    CHECK(receipt.result.output == R"({"verdict":"reject"})");
    CHECK_THAT(runtime.call("get_session", "session_id: draft"),
               Contains(R"("version":1,"state":{"step":2})"));
    REQUIRE(asked.size() == 1);
    CHECK(asked[0].fingerprint == seen.fingerprint);
  }
  CHECK_THAT(asked[0].question, Contains("18446744073709551615"));
}

TEST_CASE_METHOD(InAFolder,
                 "a function's exception is a failed attempt, and its broken reject flags the pass") {
  bailiff::Runtime runtime = open([](const bailiff::Packet& packet) -> std::string {
    if (packet.attempt_number == 1) throw std::runtime_error("out of ink");
    return packet.attempt_number == 2 ? R"({"verdict": "reject", )" : pass;
  });
  const bailiff::Handoff seen = runtime.wait(runtime.submit(question()), patience);
  CHECK_THAT(seen.json, Contains("out of ink"));
  CHECK(seen.result.value().polarity == "positive");
  CHECK_FALSE(seen.result->passed());
}

TEST_CASE_METHOD(InAFolder, "closing stops a running function, and the next run asks its question again") {
  std::promise<void> began;
  std::string id;
  {
    bailiff::Runtime runtime = open([&](const bailiff::Packet& packet) -> std::string {
      began.set_value();
      wait_for(packet.stop);
      throw std::runtime_error("stopped");
    });
    id = runtime.submit(question());
    began.get_future().wait();
    CHECK(runtime.wait(id, 0ms).state == "leased");
  }
  const bailiff::Handoff seen = open([](const auto&) { return pass; }).wait(id, patience);
  CHECK(seen.result.value().passed());
  CHECK_THAT(seen.json, Contains(R"("status":"released")"));
}

TEST_CASE_METHOD(InAFolder, "a reject that closing has waited for flags the next run's pass") {
  constexpr auto longer_than_a_stop_may_take = 6s;
  std::promise<void> began;
  std::string id;
  {
    bailiff::Runtime runtime = open([&](const bailiff::Packet& packet) -> std::string {
      began.set_value();
      wait_for(packet.stop);
      std::this_thread::sleep_for(longer_than_a_stop_may_take);
      return R"({"verdict": "reject"})";
    });
    id = runtime.submit(question());
    began.get_future().wait();
  }
  CHECK_FALSE(open([](const auto&) { return pass; }).wait(id, patience).result.value().passed());
}

TEST_CASE_METHOD(InAFolder, "functions run side by side, and may call the runtime themselves") {
  std::latch all_running(4);
  std::optional<bailiff::Runtime> runtime;
  runtime = open([&](const bailiff::Packet& packet) {
    all_running.arrive_and_wait();
    return runtime->wait(packet.handoff_id, 0ms).state == "leased" ? pass : "";
  });
  std::vector<std::future<bool>> passed;
  for (const char* resource : {"a", "b", "c", "d"}) {
    passed.push_back(std::async(std::launch::async, [&, resource] {
      return runtime->wait(runtime->submit(question(resource)), patience).result.value().passed();
    }));
  }
  for (auto& one : passed) CHECK(one.get());
}

TEST_CASE_METHOD(InAFolder,
                 "a function that outlives its attempt is not waited for, and its reject still counts") {
  std::latch began(1);
  std::latch may_answer(1);
  bailiff::Runtime runtime = open([&](const bailiff::Packet& packet) {
    if (packet.attempt_number > 1) return pass;
    began.count_down();
    may_answer.wait();
    return R"({"verdict": "reject"})";
  });
  const std::string id = runtime.submit(question());
  began.wait();
  runtime.call("cancel", "handoff_id: " + id);
  runtime.call("retry", "handoff_id: " + id);
  CHECK(runtime.wait(id, patience).result.value().passed());

  may_answer.count_down();

  CHECK(soon([&] { return !runtime.wait(id, 0ms).result.value().passed(); }));
  CHECK(runtime.wait(id, 0ms).result.value().flags == std::vector<std::string>{"discarded_negative"});
}

TEST_CASE_METHOD(InAFolder, "a function that outlives its attempt keeps its place") {
  std::latch began(1);
  std::latch may_answer(1);
  std::atomic<int> calls = 0;
  const auto review = [&](const bailiff::Packet&) {
    if (++calls == 1) {
      began.count_down();
      may_answer.wait();
    }
    return pass;
  };
  bailiff::Runtime runtime(
      folder, {.routes = {{.name = "own", .classes = {"reviewer"}, .answer = review, .concurrency = 1}}});
  const std::string first = runtime.submit(question("first"));
  began.wait();
  runtime.call("cancel", "handoff_id: " + first);
  const std::string second = runtime.submit(question("second"));

  CHECK(soon([&] { return runtime.wait(second, 0ms).json.find("still_running") != std::string::npos; }));
  CHECK(calls == 1);

  may_answer.count_down();
  CHECK(runtime.wait(second, patience).result.value().passed());
}

TEST_CASE_METHOD(InAFolder, "a function that takes up unfinished work may call the runtime at once") {
  const std::string id = bailiff::Runtime(folder).submit(question());
  bailiff::Runtime runtime(
      folder,
      {.routes = {{.name = "own", .classes = {"reviewer"}, .answer = [&](const bailiff::Packet& packet) {
                     return runtime.wait(packet.handoff_id, 0ms).state == "leased" ? pass : "";
                   }}}});
  CHECK(runtime.wait(id, patience).result.value().passed());
}

TEST_CASE_METHOD(InAFolder, "a config's routes serve an embedding program too") {
  std::ofstream(folder / "bailiff.yaml")
      << R"(routes: [{name: own, kind: command, classes: [reviewer], command: [echo, '{"verdict": "pass"}']}])";
  const bailiff::Route same_name{.name = "own", .classes = {"x"}, .answer = [](const auto&) { return pass; }};
  CHECK_THROWS_WITH(bailiff::Runtime(folder, {{same_name}, folder / "bailiff.yaml"}),
                    Contains("another route"));
  bailiff::Runtime runtime(folder, {.config = folder / "bailiff.yaml"});
  CHECK(runtime.wait(runtime.submit(question()), patience).result.value().passed());
}

TEST_CASE_METHOD(InAFolder, "an embedding program's mistakes are problems with codes") {
  CHECK_THROWS_WITH(open(nullptr), Contains("In the route 'own'") && Contains("must be a function"));
  CHECK(code_of([&] { return bailiff::Runtime(folder, {.config = folder / "none.yaml"}); }) ==
        "invalid_request");

  bailiff::Runtime runtime(folder);
  CHECK(code_of([&] { return bailiff::Runtime(folder); }) == "store_unavailable");
  CHECK(code_of([&] { return runtime.submit("{"); }) == "malformed_json");
  CHECK(code_of([&] { return runtime.submit("[]"); }) == "invalid_request");
  CHECK(code_of([&] {
          return runtime.submit(question("ch1", R"("permissions": {"canon_write": true},)"));
        }) == "authority_required");
  CHECK(code_of([&] { return runtime.wait("\xFF", 0ms); }) == "invalid_request");
  CHECK(code_of([&] { return runtime.call("no_such_thing"); }) == "not_found");

  const std::string id = runtime.submit(question());
  const bailiff::Handoff seen = runtime.wait(id, 1ms);
  CHECK_FALSE(seen.result);
  CHECK_THAT(seen.waiting, Contains("reviewer"));
  CHECK(code_of([&] { return runtime.consume(id, "editor"); }) == "wrong_state");
}
