"""Bugs that the simulator must catch, each as one edit to one source file."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "no-fencing",
        "rules/attempts/outcome.cpp",
        "attempt.status == AttemptStatus::active && !is_refused",
        "dossier.handoff.active_attempt() != nullptr && !is_refused",
    ),
    Bug(
        "reply-before-commit",
        "actors/store_client.cpp",
        "  auto conclude = [respond",
        "  respond(decision.reply);\n  auto conclude = [respond",
    ),
    Bug("no-sync", "persistence/sqlite/format.cpp", "synchronous = FULL", "synchronous = OFF"),
    Bug("no-sync-on-open", "persistence/sqlite/tables.cpp", "opened->sync_log();", ""),
    Bug(
        "receipt-not-unique",
        "rules/effects/consumption.cpp",
        "existing = source.receipt_of(terms.consumer)",
        "existing = nullptr",
    ),
    Bug(
        "retry-after-reject",
        "rules/attempts/outcome.cpp",
        "if (assessment.reasons.empty())",
        "if (assessment.reasons.empty() && assessment.verdict.polarity != Polarity::negative)",
    ),
    Bug(
        "contract-unchecked",
        "rules/answers/validation.cpp",
        "if (contract == nullptr) return;",
        "return;",
    ),
    Bug(
        "fingerprint-unchecked",
        "rules/answers/validation.cpp",
        "answer.fingerprint != handoff.fingerprint",
        "false",
    ),
    Bug(
        "last-checkpoint-wins",
        "rules/intake/sessions.cpp",
        "session.revision != checkpoint.expected_version",
        "false",
    ),
    Bug(
        "effect-repeated-after-crash",
        "rules/effects/effects.cpp",
        "existing->effect == Effect::calling ?",
        "false ?",
    ),
    Bug(
        "event-conflict-ignored",
        "rules/intake/events.cpp",
        "a.payload_hash != b.payload_hash",
        "false",
    ),
    Bug(
        "late-reject-forgotten",
        "rules/attempts/outcome.cpp",
        "if (!note) return std::nullopt;",
        "return std::nullopt;",
    ),
    Bug(
        "permission-needs-no-grant",
        "rules/authority/authority.cpp",
        "std::ranges::count(caller.grants, permission) > 0",
        "true",
    ),
    Bug(
        "author-judges-own-work",
        "rules/routing/routing.cpp",
        "if (handoff.independent) needs.author",
        "if (false) needs.author",
    ),
    Bug(
        "heartbeat-renews-nothing",
        "rules/attempts/lease.cpp",
        "std::min(now + term.lease, term.deadline)",
        "std::min(now, term.deadline)",
    ),
    Bug(
        "slot-never-freed",
        "actors/manager/manager.cpp",
        "if (was.route) dispatcher_.free_slot(*was.route, retired.key());",
        "",
    ),
    Bug(
        "cap-not-enforced",
        "state/draft.cpp",
        "if (debit.is_claim &&",
        "if (false &&",
    ),
    Bug(
        "unknown-cost-refunded",
        "rules/spend/spend.cpp",
        "failure != nullptr && failure->is_free",
        "failure != nullptr",
    ),
    Bug(
        "retry-after-ignored",
        "rules/routing/health.cpp",
        "now + std::max(own, std::min(trouble.retry_after, longest_asked_pause))",
        "now + own",
    ),
    Bug(
        "rejected-request-resent",
        "rules/routing/routing.cpp",
        "return Misfit::refused_it;",
        "return std::nullopt;",
    ),
    Bug(
        "refused-reject-forgotten",
        "rules/attempts/outcome.cpp",
        "attempt.late_answer = note;",
        "attempt.late_answer.reset();",
    ),
    Bug(
        "no-epoch-check",
        "persistence/sqlite/tables.cpp",
        "journal_hash = ? WHERE ",
        "journal_hash = ? WHERE 1 OR ",
    ),
    Bug(
        "standby-does-not-wait",
        "rules/routing/cluster.cpp",
        "occupant->tenure + occupant->tenure / 4",
        "occupant->tenure / 2",
    ),
    Bug(
        "deposed-server-calls",
        "actors/worker.cpp",
        "if (may_act(assignment_.tenure)) start_call();",
        "start_call();",
    ),
    Bug(
        "seats-race",
        "state/draft.cpp",
        "std::ranges::all_of(transaction.premises, holds)",
        "true",
    ),
    Bug(
        "one-model-votes-twice",
        "rules/panels/seating.cpp",
        "if (taken.contains(mark)) return mark.first;",
        "",
    ),
    Bug(
        "failed-seat-is-a-vote",
        "rules/panels/panel.cpp",
        "      move_to(State::failed);",
        "      count();",
    ),
    Bug(
        "tie-break-opens-early",
        "rules/panels/panel.cpp",
        "} else if (is_sitting()) {",
        "} else if (is_sitting() && (tally().voters().empty() || seats_.size() > 2 ||"
        " !rule().has_tie_break)) {",
    ),
    Bug(
        "pruned-takes-new-consumer",
        "rules/effects/consumption.cpp",
        "if (existing == nullptr && source.is_pruned()) return nothing_left_of(found);",
        "",
    ),
    Bug(
        "prune-ignores-effects",
        "rules/evidence/pruning.cpp",
        "!is_settled || has_open_effect || awaits_consumer",
        "!is_settled || awaits_consumer",
    ),
    Bug(
        "prune-leaves-text",
        "persistence/sqlite/tables.cpp",
        "DELETE FROM texts WHERE place = ?",
        "DELETE FROM texts WHERE place = ? AND part != 'withheld'",
    ),
    Bug(
        "prose-reject-forgotten",
        "rules/answers/legibility.cpp",
        "(words.has_negative && !words.has_positive)",
        "false",
    ),
    Bug(
        "contradicted-pass-taken",
        "rules/answers/legibility.cpp",
        "if (prose.empty()) return false;",
        "return false;",
    ),
    Bug("outdated-settle-counts", "rules/effects/effects.cpp", "call != found.call", "false"),
    Bug("unread-text-passes", "rules/answers/reading.cpp", "if (read <= 0)", "if (read >= 0)"),
    Bug(
        "reply-in-hand-dropped",
        "actors/lease/start.cpp",
        "if (failure == nullptr || !failure->partial_reply.empty())",
        "if (false)",
    ),
    Bug(
        "appeal-to-the-same-judge",
        "rules/panels/seating.cpp",
        "if (seat.is_appeal() && seat.kin) {",
        "if (seat.is_appeal()) return all;\n  if (seat.is_appeal() && seat.kin) {",
    ),
    Bug(
        "rename-buys-a-judge",
        "rules/standing/carrier.cpp",
        "if (const Dossier* twin = seeker.origin_at(own.gate)) return twin;",
        "",
    ),
    Bug(
        "racing-names-both-asked",
        "rules/standing/carrier.cpp",
        "if (after.revision == 1 && transaction_.censuses.empty())",
        "if (false)",
    ),
    Bug(
        "new-judge-hears-a-reject",
        "rules/standing/judges.cpp",
        "      const Handoff& heard =",
        "      continue;\n      const Handoff& heard =",
    ),
    Bug(
        "carried-verdict-is-owed",
        "rules/standing/carrier.cpp",
        "is_owed ? consumers_ : no_consumers",
        "consumers_",
    ),
    Bug(
        "follower-never-settled",
        "actors/manager/followers.cpp",
        "(*read)->is_settled()) return catch_up(key);",
        "(*read)->is_settled()) return;",
    ),
    Bug("replay-skips-the-rest", "state/apply.cpp", "apply_patch(record, entry.rest);", ""),
    Bug(
        "replay-forgets-request-keys",
        "state/start.cpp",
        "add_memo(unpacked(row.request_key));",
        "++unfiled_.totals.last_memo;",
    ),
    Bug(
        "filing-keeps-old-postings",
        "state/unfiled.cpp",
        "(is_added ? writes.added : writes.removed).emplace_back(term, key);",
        "if (is_added) writes.added.emplace_back(term, key);",
    ),
    Bug(
        "unwritten-draft-kept",
        "persistence/store.cpp",
        "!write(draft->writes)) return all_unavailable();",
        "!write(draft->writes)) return set_ = std::move(ahead), all_unavailable();",
    ),
    Bug(
        "batch-ordered-again",
        "actors/clerk/steps.cpp",
        "std::exchange(job.lines, nullptr)",
        "job.lines",
    ),
    Bug(
        "batch-given-up-at-first-look",
        "rules/attempts/batches.cpp",
        "sought >= time_to_be_listed",
        "sought >= 0 * time_to_be_listed",
    ),
    Bug(
        "foreign-batch-adopted",
        "adapters/batches/anthropic_desk.cpp",
        "hunt->attempts.contains(*request)",
        "!request->empty()",
    ),
    Bug(
        "upload-not-deleted",
        "actors/clerk/steps.cpp",
        "news.failure && !news.may_have_happened;",
        "news.failure.has_value();",
    ),
    Bug(
        "cut-reply-asked-again-shorter",
        "rules/spend/booking.cpp",
        "shortest_answer, 2 * cuts.longest_on",
        "shortest_answer, 0 * cuts.longest_on",
    ),
    Bug(
        "cache-filled-by-all",
        "rules/routing/experience.cpp",
        "if (known(opening).cached_until <= now)",
        "if (known(opening).cached_until > now + 1h)",
    ),
    Bug("rung-passes-unearned", "rules/panels/count.cpp", "rung.may_pass && ", ""),
    Bug(
        "failed-seat-opens-a-rung",
        "rules/panels/tally.cpp",
        "places = count_.sitting;",
        "places = count_.sitting;\n"
        "  const auto is_open = [&](auto at) { return !panel_.seats[at].handoff_id.empty(); };\n"
        "  if (count_.rung + 1 < panel_.rungs.size() && std::ranges::all_of(places, is_open))\n"
        "    places = panel_.rungs[count_.rung + 1].seats;",
    ),
    Bug(
        "measurement-is-owed",
        "rules/intake/events.cpp",
        "if (handoff.aside()) return names;",
        "if (handoff.aside() == Aside::spot_check) return names;",
    ),
    Bug(
        "measured-verdict-not-owed",
        "rules/standing/carrier.cpp",
        "is_owed = is_ruling(own) &&",
        "is_owed = false &&",
    ),
    Bug(
        "measured-judge-asked-again",
        "rules/standing/judges.cpp",
        "if (!vote.result || vote.panel() != nullptr",
        "if (!vote.result || vote.aside() || vote.panel() != nullptr",
    ),
    Bug(
        "spot-check-reject-ignored",
        "rules/standing/standing.cpp",
        "return rejects && !is_its_own_reject(",
        "return rejects && false && !is_its_own_reject(",
    ),
    Bug(
        "votes-not-sealed",
        "rules/reviews/sealing.cpp",
        "|| panel->result ||",
        "|| !panel->result ||",
    ),
    Bug(
        "unsigned-pass-taken",
        "rules/ledger/reading.cpp",
        "if (may_pass || is_reject)",
        "if (may_pass || is_reject || true)",
    ),
    Bug(
        "reject-on-appeal-dropped",
        "rules/ledger/placing.cpp",
        "if (is_reject(*first))",
        "if (is_reject(*first) && false)",
    ),
    Bug("board-misses-a-verdict", "api/boards.cpp", "    stir(handoff.fingerprint);\n", ""),
]
