#pragma once

#include "api/exchange.hpp"

// The table of operations says what each of these does.
namespace bailiff::api {

void submit(Exchange& exchange);
void get_handoff(Exchange& exchange);
void list_handoffs(Exchange& exchange);
void cancel(Exchange& exchange);
void retry(Exchange& exchange);
void appeal(Exchange& exchange);
void claim(Exchange& exchange);
void get_attempt(Exchange& exchange);
void heartbeat(Exchange& exchange);
void release(Exchange& exchange);
void complete(Exchange& exchange);
void fail(Exchange& exchange);
void consume(Exchange& exchange);
void consume_event(Exchange& exchange);
void ack(Exchange& exchange);
void settle_effect(Exchange& exchange);
void list_effects(Exchange& exchange);
void put_session(Exchange& exchange);
void get_session(Exchange& exchange);
void post_event(Exchange& exchange);
void list_events(Exchange& exchange);
void journal(Exchange& exchange);
void relay_export(Exchange& exchange);
void relay_import(Exchange& exchange);
void list_reviews(Exchange& exchange);
void get_inbox(Exchange& exchange);
void next_review(Exchange& exchange);
void hold_review(Exchange& exchange);
void release_review(Exchange& exchange);
void get_review(Exchange& exchange);
void answer_review(Exchange& exchange);
void review_link(Exchange& exchange);

void list_gates(Exchange& exchange);
void get_board(Exchange& exchange);
void get_standing(Exchange& exchange);
void preview_standing(Exchange& exchange);
void preview_submit(Exchange& exchange);
void list_items(Exchange& exchange);
void mark_gone(Exchange& exchange);

void get_history(Exchange& exchange);
void get_handoff_journal(Exchange& exchange);
void export_bundle(Exchange& exchange);
void check_bundle(Exchange& exchange);

void get_overview(Exchange& exchange);
void list_routes(Exchange& exchange);
void get_cluster(Exchange& exchange);
void put_budget(Exchange& exchange);
void list_budgets(Exchange& exchange);
void get_budget(Exchange& exchange);
void estimate(Exchange& exchange);

void get_caller(Exchange& exchange);
void create_token(Exchange& exchange);
void list_tokens(Exchange& exchange);
void revoke_token(Exchange& exchange);
void batch(Exchange& exchange);
void check(Exchange& exchange);
void prune(Exchange& exchange);
void forget(Exchange& exchange);
void compact(Exchange& exchange);

}  // namespace bailiff::api
