#include <cstdio>

#include "cli/handoffs.hpp"
#include "cli/ledger.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/spool.hpp"
#include "rules/evidence/bundle.hpp"
#include "rules/evidence/signature.hpp"

namespace bailiff::cli {

// Each page is a bundle. Together they are one, with the last page's head.
Exit export_bundle(const Options& options, const ListOptions& which) {
  if (!which.session && !which.resource)
    throw Failure(Exit::bad_input, "Say what to export: --session ID, or --resource ID.");
  const auto key = signing_key();
  json::Object request;
  if (which.session) request["session_id"] = as_text(*which.session);
  rules::BundleHasher hasher;
  // The hash is printed before the items, and is known only after them.
  Spool items;
  json::Object head;
  bool is_limited = false;
  with_client(find_existing_place(options), {}, [&](Client& client) {
    if (which.resource) request["resource_id"] = resource_named(client, *which.resource);
    do {
      head = std::move(body_of(client.call("export", request)).as_object());
      for (const json::Value& item : json::elements(head["handoffs"])) {
        hasher.add(item);
        items.add((items.size() == 0 ? "" : ",") + json::write(item));
      }
      is_limited = is_limited || head.contains("is_limited");
      head["handoffs"] = nullptr;
      request["cursor"] = head["next_cursor"];
    } while (!request["cursor"].is_null());
  });
  if (items.size() == 0)
    throw Failure(Exit::bad_input,
                  "No handoff matches, so there is nothing to export. `bailiff list` shows them; a session "
                  "is by default the gate's name.");
  for (const auto* name : {"handoffs", "bundle_hash"}) head.stable_erase(name);
  head["is_whole"] = !is_limited;
  if (is_limited) {
    head["is_limited"] = true;
    notify("The token's limits leave some handoffs out, so this bundle is not whole.");
  }
  const Hash hash = hasher.finish(head);
  head["bundle_hash"] = hash;
  if (key) head["signature"] = rules::signature_of(hash, *key);
  std::string bundle = json::write(head);
  bundle.pop_back();
  (void)std::fputs(bundle.append(R"(,"handoffs":[)").c_str(), stdout);
  items.read(print_bytes);
  print_json("]}");
  return Exit::ok;
}

}  // namespace bailiff::cli
