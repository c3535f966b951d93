#include "cli/ledger.hpp"

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "gates/bad_input.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::cli {

std::vector<std::string> trusted_keys(const Place& place) {
  const Variables variables = own_variables();
  const auto named = variables.find("BAILIFF_LEDGER_KEYS");
  if (named == variables.end()) return place.runtime_options.config.ledger_keys;
  std::vector<std::string> keys;
  for (const std::string& key : text::split(named->second, ',')) keys.emplace_back(text::trimmed(key));
  // An empty one is most likely a variable that the CI service lacks, and must not mean that anyone may sign.
  if (keys.empty() || !std::ranges::all_of(keys, is_public_key))
    throw Failure(Exit::bad_input,
                  "BAILIFF_LEDGER_KEYS must hold public keys from `bailiff key create`, with commas between. "
                  "Mend it, or unset it.");
  return keys;
}

std::optional<SigningKey> signing_key() {
  const std::string secret(text::trimmed(own_variables()["BAILIFF_SIGNING_KEY"]));
  auto key = SigningKey::from(secret);
  if (!key && !secret.empty())
    throw Failure(
        Exit::bad_input,
        "BAILIFF_SIGNING_KEY must hold the secret key from `bailiff key create`. Mend it, or unset it.");
  return key;
}

std::shared_ptr<gates::Ledger> ledger_of(const Options& options, const Place& place) {
  const std::filesystem::path& configured = place.runtime_options.config.ledger;
  if (options.ledger.empty() && configured.empty()) return nullptr;
  return std::make_shared<gates::Ledger>(options.ledger.empty()
                                             ? configured.lexically_proximate(std::filesystem::current_path())
                                             : std::filesystem::path(options.ledger),
                                         trusted_keys(place));
}

void carry_other_gates_rejects(Client& client, gates::Questions& questions) {
  for (const gates::Question& question : questions.all()) {
    if (!questions.is_in_the_ledger(question)) continue;
    const auto is_elsewhere = [&](const json::Value& one) {
      return json::string_at(one.at("entry"), "task_or_gate") != question.gate->name;
    };
    if (std::ranges::none_of(questions.ledger()->terms_on(question.fingerprint.text()), is_elsewhere))
      continue;
    json::Object handoff = questions.handoff_for(question);
    const auto submission = rules::intake(handoff, local_caller().name);
    handoff.stable_erase("handoff_id");
    for (const Recorded& one : submission->recorded) {
      const Handoff& verdict = one.verdict.handoff;
      if (verdict.gate == question.gate->name || !one.appeal_of.empty() ||
          verdict.result.value().polarity != Polarity::negative)
        continue;
      handoff["task_or_gate"] = verdict.gate;
      (void)body_of(client.call("submit", handoff));
    }
  }
}

void bring_ledger_up_to_date(Client& client, const gates::Questions& questions,
                             const std::optional<SigningKey>& key) {
  gates::Ledger& ledger = *questions.ledger();
  std::int64_t added = 0;
  preview_all(client, questions, all_places(questions.all()), {.with_entries = true},
              [&](auto, const json::Array& previews) {
                for (const json::Value& preview : previews) {
                  for (const json::Value& entry : json::elements(json::member(preview, "entries")))
                    added += ledger.add(entry, key) ? 1 : 0;
                }
              });
  if (added > 0)
    notify(fmt::format("Added {} to the ledger {}{}.", count_of(added, "verdict"), ledger.folder().string(),
                       ledger.trusts(key ? key->public_key() : "")
                           ? ""
                           : ", signed by none of its keys, so other clones will take only the rejects"));
}

void save_after_a_stop(const Options& options, const gates::Questions& questions,
                       const std::optional<SigningKey>& key) {
  forget_stop_signal();
  with_client(find_place(options), {},
              [&](Client& client) { bring_ledger_up_to_date(client, questions, key); });
}

json::Object audit_of(const gates::Ledger& ledger) {
  constexpr std::size_t most_listed = 100;
  json::Array faults;
  std::int64_t fault_count = 0;
  std::int64_t untrusted = 0;
  const auto note = [&](std::string_view detail) {
    if (static_cast<std::size_t>(fault_count++) < most_listed)
      faults.emplace_back(json::Object{{"handoff_id", nullptr}, {"detail", detail}});
  };
  const std::vector<std::string> names = ledger.names();
  for (const std::string& name : names) {
    try {
      const gates::Ledger::Entry entry = ledger.read(name);
      if (entry.is_wrongly_signed) note(text::repaired(ledger.path_of(name)) + ": its signature is wrong.");
      untrusted += entry.may_pass ? 0 : 1;
    } catch (const gates::BadInput& damage) {
      note(damage.what());
    }
  }
  return {{"ok", fault_count == 0},
          {"entries", names.size()},
          {"carry_no_pass", untrusted},
          {"fault_count", fault_count},
          {"faults", std::move(faults)}};
}

Exit create_key(const Options& options) {
  const std::string secret = std::string(SigningKey::prefix) + SystemRandom().hex(64);
  const std::string known = SigningKey::from(secret).value().public_key();
  if (options.json) {
    print_json(json::write(json::Object{{"public_key", known}, {"secret_key", secret}}));
    return Exit::ok;
  }
  print_line("For the config:              ledger_keys: [" + known + "]");
  print_line("For the signer's eyes alone: BAILIFF_SIGNING_KEY=" + secret);
  return Exit::ok;
}

}  // namespace bailiff::cli
