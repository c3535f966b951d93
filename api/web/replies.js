// The members of the server's replies that this page reads. Only the type checker loads this file.

/** @import { Json } from "./json.js" */

/** @typedef {{name: string, scopes: string[], attempt_id: string | null}} Caller */

/**
 * @typedef {object} Review
 * @property {string} attempt_id
 * @property {string} review_id
 * @property {string} resource_id
 * @property {string} gate
 * @property {string[]} held_by
 * @property {boolean} is_free
 * @property {number} seats
 * @property {number} question_bytes
 * @property {string} claimed_at
 * @property {string} expires_at
 */

/**
 * @typedef {object} Packet
 * @property {string} attempt_id
 * @property {string} review_id
 * @property {string} gate
 * @property {string} handoff_id
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string} fingerprint
 * @property {Map<string, Json>} question
 * @property {string[]} quote_pointers
 * @property {string} expires_at
 */

/** @typedef {{left: number, free: number}} Left */
/** @typedef {{is_yours: boolean, held_by: string[]}} Hold */

/** @typedef {{usd: number | null, tokens: number | null}} Amount */
/** @typedef {{result_hash: string, verdict: Json, polarity: string}} Completed */

/**
 * @typedef {object} Provenance
 * @property {string} worker_session_id
 * @property {string} transport
 * @property {string} attested_by
 * @property {string | null} route
 * @property {string | null} model
 * @property {string | null} requested_model
 * @property {string | null} [reviewer]
 * @property {string} [node]
 * @property {string} [carried_from]
 */

/**
 * @typedef {object} Attempt
 * @property {string} attempt_id
 * @property {number} number
 * @property {string} status
 * @property {string | null} code
 * @property {string | null} detail
 * @property {{polarity: string} | null} answer
 * @property {{polarity: string} | null} late_answer
 * @property {Provenance} provenance
 * @property {(Amount & {is_worst_case: boolean}) | null} cost
 * @property {string} claimed_at
 * @property {string} expires_at
 * @property {string | null} ended_at
 */

/**
 * @typedef {object} Receipt
 * @property {string} receipt_id
 * @property {string} consumer
 * @property {string} effect
 * @property {string | null} detail
 * @property {string} recorded_at
 * @property {number} [call]
 */

/**
 * @typedef {object} Source
 * @property {string} [handoff_id]
 * @property {string} [event_id]
 * @property {string | null} resource_id
 * @property {string | null} task_or_gate
 */

/** @typedef {Receipt & Source & {call: number, changed_at: string, said: string | null}} Effect */

/**
 * @typedef {object} Facts
 * @property {string} [session_id]
 * @property {{caller: string, session_id?: string}[]} [askers]
 * @property {string[]} [replaced]
 * @property {string} [attempt_id]
 * @property {string} [status]
 * @property {{polarity: string} | null} [late_answer]
 * @property {string} [receipt_id]
 * @property {string} [consumer]
 * @property {string} [effect]
 */

/** @typedef {{sequence: number, at: string, caller: string, action: string, facts: Facts}} Entry */

/**
 * Another handoff on the same question.
 * @typedef {object} Tie
 * @property {string | null} handoff_id
 * @property {string} [task_or_gate]
 * @property {string} [state]
 * @property {Json} [verdict]
 * @property {string | null} [polarity]
 * @property {boolean} [is_sealed]
 */

/** @typedef {Tie & {name: string, tie_break: boolean, target_worker_class: string}} Seat */
/** @typedef {{seats: string[], decides: string[]}} Rung */
/** @typedef {{votes_needed?: number, rungs?: Rung[], different_models: boolean, seats: Seat[]}} Panel */
/** @typedef {Tie & {caller: string, reason?: string}} Appeal */

/**
 * @typedef {object} Asked
 * @property {string | null} pruned_at
 * @property {string} handoff_id
 * @property {string} source_session_id
 * @property {string} target_worker_class
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string} fingerprint
 * @property {string} state
 * @property {string[]} flags
 * @property {(Completed & {provenance: Provenance, output?: Json, votes?: {handoff_id: string, output?: Json}[]}) | null} result
 * @property {Panel | null} panel
 * @property {string | null} seat_of
 * @property {Appeal | null} appeal_of
 * @property {Tie | null} appealed_as
 * @property {string} [follows]
 * @property {boolean} [is_sealed]
 * @property {string} created_at
 */

/**
 * @typedef {object} Course
 * @property {boolean} semantic
 * @property {{quote_pointers?: string[]}} policy
 * @property {{status: string, cause: string, reason: string} | null} waiting
 * @property {{handoff_id: string, task_or_gate: string, state: string}[]} related
 * @property {Attempt[]} attempts
 * @property {string[]} owed_to
 * @property {Receipt[]} receipts
 * @property {Json} [question]
 */

/** @typedef {Asked & Course} Handoff */

/** @typedef {Asked & {changed: string[], stands: boolean}} Step */
/** @typedef {{version: number, input_hash: string, first_asked_at: string, handoffs: Step[]}} Version */
/** @typedef {{versions: Version[], more: boolean}} History */

/** @typedef {{quote: string, fault: string | null}} Quoted */
/** @typedef {Quoted & {file: string | null, line: number | null}} Finding */

/**
 * @typedef {object} Standing
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string | null} handoff_id
 * @property {string} standing
 * @property {string | null} was
 * @property {string[]} changed
 * @property {string | null} judge
 * @property {Finding[]} findings
 * @property {string | null} appeal
 * @property {string | null} note
 * @property {{verdict: string | null, judged: string}} [spot_check]
 */

/** @typedef {{file: string, lines?: number[], row?: number}} Place */

/**
 * @typedef {object} Item
 * @property {string} task_or_gate
 * @property {string} source
 * @property {string} file
 * @property {boolean} is_gone
 * @property {Record<string, Place | undefined> | null} places
 * @property {string | null} label
 */

/** @typedef {{task_or_gate: string, totals: Record<string, number>, flips: number}} Gate */
/** @typedef {{count: number, right: number}} Score */

/**
 * @typedef {object} Listing
 * @property {string} cells
 * @property {string[] | null} names
 * @property {number} matches
 * @property {number | null} next_offset
 * @property {(Standing & {is_flipped: boolean})[]} items
 * @property {{pass: number, reject: number}} labels
 * @property {{judge: string, passes: Score, rejects: Score}[]} judges
 * @property {{rung: number, seats: string[], pass: number, reject: number}[]} rungs
 */

/** @typedef {Gate & Listing} Board */

/**
 * @typedef {object} Audit
 * @property {boolean} ok
 * @property {number} handoffs
 * @property {number} results
 * @property {number} receipts
 * @property {number} journal_entries
 * @property {number} fault_count
 * @property {{handoff_id: string | null, detail: string}[]} faults
 */

/**
 * @typedef {object} Route
 * @property {string} name
 * @property {string | null} node
 * @property {string} kind
 * @property {string[]} classes
 * @property {string | null} model
 * @property {number} concurrency
 * @property {number} running
 * @property {string} health
 * @property {string | null} trouble
 * @property {number} failures
 * @property {string | null} paused_until
 * @property {{at: string, status: string, code: string | null} | null} last_call
 * @property {boolean} [eligible]
 * @property {string} [why]
 */

/**
 * @typedef {object} Budget
 * @property {string} session_id
 * @property {Amount} cap
 * @property {Amount} spent
 * @property {Amount} reserved
 * @property {number} unpriced_calls
 * @property {boolean} is_stopped
 */

/**
 * @typedef {object} Overview
 * @property {Record<string, number>} handoffs
 * @property {number} deliveries_owed
 * @property {number} effects_in_doubt
 */

/** @typedef {{name: string, state: string, address: string | null}} Server */
/** @typedef {Server & {since: string, routes: string[], capacity: number, running: number}} WorkerNode */
/** @typedef {{epoch: number | null, servers: Server[], nodes: WorkerNode[]}} Cluster */

export {};
