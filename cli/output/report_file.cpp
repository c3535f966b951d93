#include "cli/output/report_file.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/output/outcome.hpp"
#include "cli/output/outputs.hpp"
#include "gates/files/walk.hpp"
#include "platform/descriptor.hpp"
#include "platform/files.hpp"
#include "platform/markup.hpp"

namespace bailiff::cli {
namespace {

constexpr std::string_view page_head = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)html";

constexpr std::string_view page_style = R"html(
<style>
:root { color-scheme: light dark; --faint: #656d76; --rule: #d8dee4; --good: #1a7f37; --bad: #c4362b; --warning: #9a5b00; }
@media (prefers-color-scheme: dark) {
  :root { --faint: #9198a1; --rule: #30363d; --good: #3fb950; --bad: #ff7b72; --warning: #e3a008; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin-top: 2rem; } h3 { font-size: 1rem; margin: 1rem 0 .2rem; }
details { border-top: 1px solid var(--rule); padding: .5rem 0; } details > :not(summary) { margin-left: 1.1rem; }
summary { cursor: pointer; } small, dt { color: var(--faint); } p, dd, li { white-space: pre-wrap; }
dl { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: .1rem 1rem; align-items: baseline; margin: .3rem 0; overflow-wrap: break-word; }
dd { margin: 0; min-width: 0; } ol { margin: 0; padding-left: 1.3rem; }
@media (max-width: 40rem) { dl { display: block; } dd { margin-left: .8rem; } }
.good { color: var(--good); } .bad { color: var(--bad); } .warning { color: var(--warning); }
</style>
)html";

std::string ending_of(const std::string& path) {
  return text::ascii_lower(std::filesystem::path(path).extension().string());
}

std::string escaped_lines(std::string_view words) {
  std::vector<std::string> lines = text::split(words, '\n');
  for (std::string& line : lines) line = markup_escaped(line);
  return text::joined(lines, "\n");
}

std::string escaped_at(const json::Value& view, std::string_view name) {
  return markup_escaped(json::string_at(view, name));
}

std::string outline_of(const json::Value& value) {
  std::string parts;
  for (const json::Value& element : json::elements(value)) parts += "<li>" + outline_of(element) + "</li>";
  for (const auto& member : json::members(value))
    parts += fmt::format("<dt>{}</dt><dd>{}</dd>", markup_escaped(member.key()), outline_of(member.value()));
  if (parts.empty()) return value == json::Array() ? "none" : escaped_lines(plain(value));
  return fmt::format("<{0}>{1}</{0}>", value.is_array() ? "ol" : "dl", parts);
}

std::string answers_in(const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  if (result.is_null()) return {};
  if (is_pruned(view)) return "<p>" + markup_escaped(reason_given(view)) + "</p>";
  std::string html;
  for (const json::Value& vote : json::elements(json::member(result, "votes")))
    html += fmt::format("<h3>Vote of {}</h3>{}", escaped_at(vote, "seat"),
                        outline_of(json::member(vote, "output")));
  if (!html.empty()) return html;
  const auto model = json::optional_string_at(json::member(result, "provenance"), "model");
  return fmt::format("<h3>Answered {}{}</h3><div>{}</div>", markup_escaped(carrier_of(result)),
                     model ? ", by " + markup_escaped(*model) : "",
                     outline_of(json::member(result, "output")));
}

std::string section_about(const RunEntry& entry) {
  const Table::Cell outcome = outcome_cell(entry.view);
  const auto concern = concern_about(entry);
  std::string notes;
  if (const json::Value& appeal = json::member(entry.view, "appeal_of"); !appeal.is_null())
    notes += fmt::format("<p>Appealed by {}: {}</p>", escaped_at(appeal, "caller"),
                         escaped_lines(json::string_at(appeal, "reason")));
  if (const json::Value& appeal = json::member(entry.view, "appealed_as"); !appeal.is_null())
    notes += fmt::format("<p>On appeal: {}</p>", markup_escaped(outcome_of_tie(appeal)));
  if (concern && (upshot_of(entry.view) != Upshot::rejected || !entry.refusal.empty()))
    notes += "<p>" + escaped_lines(concern->why) + "</p>";
  if (const auto flags = json::strings_of(json::member(entry.view, "flags")); !flags.empty())
    notes += "<p class=warning>Flags: " + markup_escaped(text::joined(flags, ", ")) + "</p>";
  return fmt::format(
      "<details{}><summary><b>{}</b> <small>{}</small> <b "
      "class={}>{}</b></summary>{}{}<p><small>{}</small></p></details>\n",
      concern || !notes.empty() ? " open" : "", escaped_at(entry.view, "resource_id"),
      escaped_at(entry.view, "task_or_gate"),
      outcome.tone == Tone::good  ? "good"
      : outcome.tone == Tone::bad ? "bad"
                                  : "warning",
      markup_escaped(outcome.text), notes, answers_in(entry.view),
      markup_escaped(
          fmt::format("{}, fingerprint {}", entry.id, json::string_at(entry.view, "fingerprint"))));
}

std::string page_of(const Reported& run) {
  std::string troubled;
  std::string clean;
  for (const RunEntry& entry : run.entries) (concern_about(entry) ? troubled : clean) += section_about(entry);
  std::string remarks;
  for (const std::string& remark : run.remarks) remarks += "<p>" + markup_escaped(remark) + "</p>\n";
  return fmt::format("{}<h1>Verdicts</h1>\n<p>{} <small>{}</small></p>\n{}{}{}{}{}</html>\n", start_of_page(),
                     run.totals, run.began_at, remarks, troubled.empty() ? "" : "<h2>To look at</h2>\n",
                     troubled, clean.empty() ? "" : "<h2>Passed</h2>\n", clean);
}

struct Suite {
  std::int64_t tests = 0;
  std::int64_t failures = 0;
  std::int64_t errors = 0;
  std::string cases;
};

// A bad verdict is a failure, and no verdict is an error, as the exit status has it.
void add_case(Suite& suite, const RunEntry& entry, bool accept_flagged) {
  const Exit exit = exit_for(entry, accept_flagged);
  const auto concern = concern_about(entry);
  ++suite.tests;
  suite.cases += fmt::format(R"(    <testcase classname="{}" name="{}" file="{}" line="{}" time="0">)",
                             escaped_at(entry.view, "task_or_gate"), escaped_at(entry.view, "resource_id"),
                             markup_escaped(entry.file), entry.line);
  if (exit != Exit::ok) {
    const Concern said = concern.value_or(Concern{"Not consumed", ""});
    ++(exit == Exit::negative ? suite.failures : suite.errors);
    suite.cases += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                               exit == Exit::negative ? "failure" : "error", said.heading,
                               markup_escaped(text::head(text::replaced(said.why, "\n", " "), 300)),
                               escaped_lines(said.why + entry.findings));
  }
  suite.cases +=
      fmt::format("<system-out>{}</system-out></testcase>\n",
                  markup_escaped(fmt::format("{}{}. bailiff show {}", outcome_cell(entry.view).text,
                                             entry.is_superseded ? ", but its appeal decides" : "",
                                             text::shell_word(entry.id))));
}

std::string junit_of(const std::vector<RunEntry>& entries, bool accept_flagged) {
  std::map<std::string, Suite> suites;
  for (const RunEntry& entry : entries)
    add_case(suites[escaped_at(entry.view, "task_or_gate")], entry, accept_flagged);
  std::string xml = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", gates::junit_report_mark);
  for (const auto& [gate, suite] : suites) {
    xml += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n", gate,
        suite.tests, suite.failures, suite.errors, suite.cases);
  }
  return xml + "</testsuites>\n";
}

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
  throw Failure(Exit::bad_input,
                fmt::format("--report {}: it cannot be written: {}. Name another file.", path, why));
}

}  // namespace

void check_report_file(const std::string& path, const std::vector<std::string>& endings) {
  if (const std::string ending = ending_of(path);
      std::ranges::count(endings, ending == ".htm" ? ".html" : ending) == 0)
    throw Failure(Exit::bad_input,
                  fmt::format("--report {}: end its name with {}.", path, text::joined(endings, " or ")));
  std::error_code missing;
  const std::filesystem::path file = std::filesystem::absolute(path, missing);
  if (is_directory(file, missing)) refuse(path, "it is a folder");
  if (!is_directory(file.parent_path(), missing)) refuse(path, "there is no such folder");
  if (access((exists(file, missing) ? file : file.parent_path()).c_str(), W_OK) != 0)
    refuse(path, system_message());
}

void check_report_replaces_no_input(const std::string& path, const Options& options, const Place& place,
                                    const InputOptions& input, const gates::Questions& questions) {
  std::vector<KeptFile> kept{{"the gate file", input.file}};
  for (const std::string& file : questions.files()) kept.push_back({"the text", file});
  for (const Route& route : place.runtime_options.config.routes) {
    for (const std::string& word : route.command) {
      if (word.starts_with('/')) kept.push_back({"a route's file", word});
    }
  }
  // A chapter that a pattern leaves out of this run is a chapter still.
  const auto holds_it = [&](const std::string& folder) { return gates::lies_within(path, folder); };
  const auto is_from_there = [&](const gates::Gate& gate) {
    return gate.texts && std::ranges::any_of(gate.texts->from, holds_it);
  };
  if ((std::ranges::any_of(input.texts, holds_it) || std::ranges::any_of(questions.gates(), is_from_there)) &&
      gates::kind_on_disk(path) != gates::FileKind::own)
    kept.push_back({"the text", path});
  check_output(options, "--report", path, std::move(kept));
  // People keep their own work under such names.
  if (std::error_code missing; gates::report_format_of(path) &&
                               std::filesystem::is_regular_file(path, missing) && files::has_content(path) &&
                               !gates::is_earlier_report(path))
    refuse(path, "there is a file of that name, which is no report");
}

std::unique_ptr<gates::Report> report_for(const std::optional<std::string>& path,
                                          const gates::Questions& questions) {
  const auto format = gates::report_format_of(path.value_or(""));
  return format ? std::make_unique<gates::Report>(*format, questions) : nullptr;
}

bool needs_columns(const std::optional<std::string>& path) {
  return gates::report_format_of(path.value_or("")).value_or(gates::ReportFormat::markdown) !=
         gates::ReportFormat::markdown;
}

std::string start_of_page() {
  return fmt::format("{}{}{}", page_head, gates::page_report_mark, page_style);
}

void write_report_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary);
  write(file);
  if (!file.flush()) refuse(path, system_message());
}

void write_report_file(const std::string& path, const Reported& run, bool accept_flagged) {
  write_report_file(path, [&](std::ostream& file) {
    file << (ending_of(path) == ".xml" ? junit_of(run.entries, accept_flagged) : page_of(run));
  });
}

}  // namespace bailiff::cli
