// Asks one question, has a function answer it, and applies the verdict once, however often it is run.

#include <iostream>

#include <bailiff/bailiff.hpp>

namespace {

constexpr const char* handoff = R"(
source_session_id: draft-1
target_worker_class: reviewer
resource_id: ch1
task_or_gate: finished
job:
  input: {text: "The ferry left at dawn. TODO: the storm."}
  rubric: [No note to self is left in the text.]
return_contract:
  type: object
  required: [verdict]
  properties: {verdict: {enum: [pass, reject]}}
)";

std::string review(const bailiff::Packet& packet) {
  const bool has_note = packet.question.find("TODO") != std::string::npos;
  return has_note ? R"({"verdict": "reject"})" : R"({"verdict": "pass"})";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    bailiff::Runtime runtime(argc > 1 ? argv[1] : ".bailiff",
                             {.routes = {{.name = "notes", .classes = {"reviewer"}, .answer = review}}});

    const std::string id = runtime.submit(handoff);
    const bailiff::Handoff seen = runtime.wait(id, std::chrono::minutes(1));
    if (!seen.result) {
      std::cerr << "There is no result: it is " << seen.state << ". " << seen.waiting << '\n';
      return 1;
    }

    const bailiff::Checkpoint next{.session_id = "draft-1", .expected_version = 0, .state = R"({"step": 2})"};
    const bailiff::Receipt receipt = runtime.consume(id, "editor", next);
    std::cout << "ch1: " << receipt.result.verdict
              << (receipt.already_consumed ? ", applied before\n" : ", applied now\n");
  } catch (const std::exception& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
  }
}
