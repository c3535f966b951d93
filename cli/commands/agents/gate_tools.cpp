#include "cli/commands/agents/gate_tools.hpp"

#include <fstream>
#include <ranges>
#include <sstream>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/inputs.hpp"
#include "cli/ledger.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/spend.hpp"
#include "gates/files/walk.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_items_told = 30;
constexpr std::size_t most_findings_told = 20;
constexpr std::size_t max_told_bytes = 1000;
constexpr std::size_t max_told_quote_bytes = 200;

Hash hash_of_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return hash_of(content.str());
}

RequestSchema schema_of_tool(const std::vector<std::string>& gates, std::string_view more) {
  json::Value members = json::literal(more);
  json::Object schema{{"type", "object"}, {"additionalProperties", false}};
  members.as_object()["gate"] = json::Object{{"enum", json::array_of(gates)}};
  if (gates.size() > 1) schema["required"] = json::array_of({"gate"});
  schema["properties"] = std::move(members);
  return RequestSchema(std::move(schema));
}

api::mcp::Toolbox toolbox_for(const std::vector<std::string>& gates) {
  return {{{.name = "judge",
            .access = api::Access::write_by_id,
            .summary = "Have an item, or a text, judged against the gate's rubric. A reject is final for "
                       "that text: mend what "
                       "its findings name, and judge again. An unchanged text costs nothing. If status is "
                       "pending, repeat the call.",
            .input = schema_of_tool(gates, R"({
              "item": {"type": "string", "minLength": 1, "description": "Its name, as status gives it. It is read from disk, so save it first."},
              "text": {"type": "string", "description": "In place of item: a text that is in no file."}})")},
           {.name = "status",
            .summary = "Count the gate's items by standing, and list those that do not pass, with their "
                       "findings. It asks no judge.",
            .input = schema_of_tool(gates, "{}")}},
          "bailiff has your texts judged against rubrics that your operator has set. Write, call judge, mend "
          "what it finds, and judge again."};
}

json::Object told_of(const json::Value& line) {
  json::Object told{{"item", json::member(line, "resource_id")},
                    {"standing", json::member(line, "standing")}};
  const auto add = [&](std::string_view name, std::string_view words) {
    if (!words.empty()) told[name] = text::head(words, max_told_bytes);
  };
  if (!json::member(line, "result").is_null()) add("reason", reason_given(line));
  add("note", json::string_at(line, "note"));
  if (json::member(line, "appeal") == "overturned" && told["standing"] != "reject") {
    told["standing"] = "reject";
    told["note"] = "An appeal has passed it, which only your operator can accept.";
  }
  add("waits_for", json::string_at(json::member(line, "waiting"), "reason"));
  if (const json::Array& attempts = json::elements(json::member(line, "attempts"));
      told["standing"] == "failed" && !attempts.empty())
    add("failure", json::string_at(attempts.back(), "detail"));
  json::Array& findings = told["findings"].emplace_array();
  for (json::Value finding :
       json::elements(json::member(line, "findings")) | std::views::take(most_findings_told)) {
    finding.at("quote") = text::head(json::string_at(finding, "quote"), max_told_quote_bytes);
    findings.push_back(std::move(finding));
  }
  return told;
}

}  // namespace

GateTools::GateTools(Options options, const McpOptions& how)
    : options_(std::move(options)), budget_(how.budget) {
  (void)cap_in(budget_);
  const Place place = find_place(options_);
  (void)ledger_of(options_, place);
  // The commands run in a folder of their own.
  if (const auto config = place.server ? std::nullopt : config_file_of(options_))
    pinned_[options_.config = absolute(*config)];
  if (!place.server) options_.data = absolute(data_folder_of(options_));
  for (std::string* path : {&options_.ledger, &options_.ca_file}) {
    if (!path->empty()) *path = fs::absolute(*path);
  }
  std::vector<std::string> names;
  for (const std::string& file : how.gates) {
    (void)read_questions(options_, {.file = file, .passes_if_empty = true}, !place.server);
    names.push_back(as_text(fs::path(file).stem()));
    if (!files_.emplace(names.back(), fs::absolute(file)).second)
      throw Failure(Exit::bad_input,
                    fmt::format("--gate: two files are called {}. Rename one.", names.back()));
    pinned_[fs::absolute(file)];
  }
  for (auto& [path, hash] : pinned_) hash = hash_of_file(path);
  toolbox_ = toolbox_for(names);
}

// An agent that can write its chapters can often write the rubric too.
void GateTools::check_nothing_has_changed() const {
  for (const auto& [path, hash] : pinned_) {
    if (hash_of_file(path) != hash)
      throw Failure(Exit::bad_input,
                    fmt::format("{} has changed since this server started, so nothing is judged. Change it "
                                "back, or have your operator start the server again.",
                                path));
  }
}

const std::string& GateTools::file_of(const json::Value& arguments) const {
  return files_.at(json::optional_string_at(arguments, "gate").value_or(files_.begin()->first));
}

// Any other argument would have `run` send a file of the agent's choosing to the judge.
std::string GateTools::path_of_item(const std::string& gate_file, const std::string& name) const {
  const gates::Questions questions = read_questions(options_, {.file = gate_file}, false);
  const fs::path as_a_path = fs::absolute(name).lexically_normal();
  std::vector<std::string> known;
  for (const gates::Question& question : questions.all()) {
    if (!question.gate->texts) continue;
    const fs::path file = questions.location_of(question).file.lexically_normal();
    const std::string path = fs::path(questions.origin_of(question)).string();
    const bool is_the_item = known.emplace_back(questions.resource_of(question)) == name ||
                             fs::path(path).lexically_normal() == as_a_path;
    if (!is_the_item && file != as_a_path &&
        file != (fs::path(gate_file).parent_path() / name).lexically_normal())
      continue;
    if (!gates::lies_within(file, file.parent_path()))
      throw Failure(Exit::bad_input, name + " is a link that leads out of its folder, so it is not judged.");
    return is_the_item ? path : file.string();
  }
  throw Failure(Exit::bad_input, fmt::format("This gate has no item {}. It has {}.", text::head(name, 200),
                                             known.empty() ? "none" : text::first_few(std::move(known), 5)));
}

ProcessSpec GateTools::command_for(const api::mcp::ToolCall& call) const {
  json::Value arguments = call.arguments;
  if (const auto problem = call.operation->input.admit(arguments))
    throw Failure(Exit::bad_input, problem->detail);
  check_nothing_has_changed();
  const bool judges = call.operation->name == "judge";
  ProcessSpec spec{.command = {fs::read_symlink("/proc/self/exe"), judges ? "run" : "status", "--json"},
                   .variables = own_variables(),
                   .timeout = 24h,
                   .max_output_bytes = std::size_t{256} << 20};
  for (const auto& [name, value] : {std::pair("--config", options_.config),
                                    {"--data", options_.data},
                                    {"--server", options_.server},
                                    {"--ca-file", options_.ca_file},
                                    {"--encoding", options_.encoding},
                                    {"--ledger", options_.ledger}}) {
    if (!value.empty()) spec.command.insert(spec.command.end(), {name, value});
  }
  spec.command.push_back(file_of(arguments));
  if (!judges) return spec;
  const auto item = json::optional_string_at(arguments, "item");
  const auto text = json::optional_string_at(arguments, "text");
  if (item.has_value() == text.has_value())
    throw Failure(Exit::bad_input, "Give item or text, and not both.");
  spec.command.push_back(item ? path_of_item(file_of(arguments), *item) : "-");
  spec.input = text.value_or("");
  for (const std::string& cap : budget_) spec.command.insert(spec.command.end(), {"--budget", cap});
  return spec;
}

api::Response GateTools::reply_to(const api::mcp::ToolCall& call, const ProcessResult& result) {
  // An appeal has a line of its own, after that of its item.
  std::vector<json::Object> items;
  for (const std::string& text : text::split(result.output, '\n')) {
    const auto line = json::parse(text, json::max_wrapped_depth);
    if (!line) continue;
    if (!json::member(*line, "appeal_of").is_null() && !items.empty()) items.pop_back();
    items.push_back(told_of(*line));
  }
  const bool is_bad_input =
      result.end == ProcessEnd::exited && result.status == static_cast<int>(Exit::bad_input);
  if (is_bad_input || result.end != ProcessEnd::exited || items.empty()) {
    return api::refusal({is_bad_input ? Code::invalid_request : Code::store_unavailable,
                         result.errors.empty()
                             ? interrupted().detail
                             : text::tail(text::trimmed(text::repaired(result.errors)), max_told_bytes)});
  }
  json::Object totals;
  json::Array told;
  std::int64_t more = 0;
  for (json::Object& item : items) {
    json::Value& count = totals.emplace(json::string_of(item["standing"]), 0).first->value();
    count = count.as_int64() + 1;
    if (item["standing"] == "pass" && (call.operation->name == "status" || items.size() > 1)) continue;
    told.size() < most_items_told ? void(told.emplace_back(std::move(item))) : void(++more);
  }
  json::Object reply{{"totals", std::move(totals)}};
  reply["items"] = std::move(told);
  if (more > 0) reply["more"] = more;
  return {200, std::move(reply)};
}

}  // namespace bailiff::cli
