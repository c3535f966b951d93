#include <fmt/core.h>
#include <unistd.h>

#include "cli/handoffs.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/text_file.hpp"

namespace bailiff::cli {
namespace {

/// The largest reply, in an encoding twice as wide.
constexpr std::size_t max_paste_bytes = std::size_t{8} << 20;

}  // namespace

Exit export_relay(const Options& options, const std::string& id, const RelayOptions& how) {
  const json::Value exported =
      call_about(options, id, "relay_export", {{"lease_ms", Millis(std::chrono::days(how.days)).count()}});
  if (options.json) {
    print_json(json::write(exported));
    return Exit::ok;
  }
  print_text(json::string_of(json::member(exported, "text")));
  flush_output();
  notify(fmt::format("Paste that into a new chat, and save its reply. Before {}, run:",
                     json::string_at(exported, "expires_at")));
  notify("  bailiff relay import REPLY.txt --reviewer NAME --session CHAT");
  return Exit::ok;
}

Exit import_relay(const Options& options, const RelayOptions& how) {
  Place place = find_existing_place(options);
  if (how.file == "-" && isatty(STDIN_FILENO) != 0)
    notify("Paste the chat's reply, and then press Ctrl-D on a line of its own.");
  const auto paste = read_text_file(how.file, options.encoding, max_paste_bytes);
  if (!paste) throw Failure(Exit::bad_input, paste.error().message);
  const json::Value reply = call_once(std::move(place), "relay_import",
                                      {{"text", *paste},
                                       {"reviewer", as_text(how.reviewer)},
                                       {"worker_session_id", as_text(how.session)},
                                       {"provenance", json::Object{{"provider", text_or_null(how.provider)},
                                                                   {"model", text_or_null(how.model)}}}});
  const json::Value& verdict = json::member(reply, "verdict");
  options.json ? print_json(json::write(reply))
               : print_line(fmt::format(
                     "{}: {}, stored as the result of {}.", json::string_at(reply, "resource_id"),
                     verdict.is_null() ? "done" : plain(verdict), json::string_at(reply, "handoff_id")));
  if (!options.json &&
      std::ranges::count(json::strings_of(json::member(reply, "flags")), "discarded_negative") > 0)
    print_line("It is flagged, as an earlier reply that could not be used was negative.", Tone::warning);
  return Exit::ok;
}

Exit review_link(const Options& options, const std::string& id) {
  const json::Value link = call_about(options, id, "review_link");
  options.json ? print_json(json::write(link)) : print_line(json::string_at(link, "url"));
  if (!options.json) {
    notify(fmt::format(
        "While `bailiff serve` runs, whoever has this link can read and answer this one question, until {}.",
        json::string_at(link, "expires_at")));
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
