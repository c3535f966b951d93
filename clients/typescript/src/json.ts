// JSON in which every 64-bit integer keeps its digits.
import { parse } from "lossless-json";
import type { Json } from "./wire.js";

// Well above the server's limit, which is the one to give the verdict. This one catches cycles.
const MAX_DEPTH = 500;
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

function fits64Bits(integer: bigint): boolean {
  return integer >= -(2n ** 63n) && integer < 2n ** 64n;
}

function readNumber(literal: string): number | bigint {
  const number = Number(literal);
  if (Number.isSafeInteger(number) || !/^-?\d+$/.test(literal)) return number;
  const integer = BigInt(literal);
  return fits64Bits(integer) ? integer : number;
}

/** As `JSON.parse`, but a 64-bit integer beyond ±(2^53 − 1) becomes a bigint. */
export function parseJson(text: string): Json {
  // The built-in parser is many times faster on long texts, and exact up to 15 digits.
  return (LONG_NUMBER.test(text) ? parse(text, null, readNumber) : JSON.parse(text)) as Json;
}

/**
 * As `JSON.stringify`, but a bigint keeps its digits, a Map is an object in the Map's order, and what JSON
 * cannot hold, such as NaN, throws a TypeError.
 */
export function stringifyJson(value: unknown): string {
  return write(value, false, 0);
}

/** The RFC 8785 form, except that 64-bit integers keep their digits. */
export function canonicalJson(value: unknown): string {
  return write(value, true, 0);
}

/** As much as can be written of a value that `stringifyJson` or the server refuses. */
export function sketchJson(value: unknown): string | undefined {
  const plain = (_: string, part: unknown): unknown =>
    part instanceof Map ? Object.fromEntries(part) : typeof part === "bigint" ? Number(part) : part;
  try {
    return JSON.stringify(value, plain);
  } catch {
    return undefined;
  }
}

// The libraries write NaN as null and a Map as {}, which would quietly ask another question.
function write(value: unknown, sorted: boolean, depth: number): string {
  if (depth > MAX_DEPTH) throw new TypeError("A value contains itself, or is nested too deeply for JSON.");
  switch (typeof value) {
    case "boolean":
      return String(value);
    case "number":
      if (!Number.isFinite(value)) throw new TypeError(`JSON cannot hold ${value}. Write it as a string.`);
      return String(value);
    case "bigint":
      if (!fits64Bits(value)) throw new TypeError("An integer is beyond 64 bits. Write it as a string.");
      return String(value);
    case "string":
      if (!value.isWellFormed()) throw new TypeError("A string has a lone surrogate. Use toWellFormed().");
      return JSON.stringify(value);
    case "object":
      break;
    default:
      throw new TypeError(`JSON cannot hold a value of type ${typeof value}.`);
  }
  if (value === null) return "null";
  const inner = (item: unknown) => write(item, sorted, depth + 1);
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  if (Array.isArray(value)) return `[${Array.from(value, inner).join(",")}]`;

  const members = membersOf(value).filter(([, member]) => member !== undefined);
  // Sorted as pairs: an object would put integer-like keys first again.
  if (sorted) members.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, member]) => `${inner(key)}:${inner(member)}`).join(",")}}`;
}

function membersOf(value: object): [string, unknown][] {
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Object" || kind === "Module") return Object.entries(value);
  if (kind !== "Map") throw new TypeError(`JSON cannot hold a ${kind}. Give an array, an object or a Map.`);
  const members = [...(value as Map<string, unknown>)];
  if (members.some(([key]) => typeof key !== "string")) throw new TypeError("A Map's keys must be strings.");
  return members;
}
