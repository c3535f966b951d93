// A Zod schema as a return contract: its JSON Schema on the way out, and its types on the way back.
import { randomUUID } from "node:crypto";
import * as zod from "zod/v4/core";

export function isZod(contract: unknown): contract is zod.$ZodType {
  return contract instanceof zod.$ZodType;
}

/** What a worker must send for Zod to accept it. Anything but a Zod schema is returned as it is. */
export function jsonSchemaOf(contract: unknown): unknown {
  if (!isZod(contract)) return contract;
  // Zod passes its result through JSON.stringify, so bigints cross as marked strings.
  const mark = randomUUID();
  const marked = (value: unknown) => (typeof value === "bigint" ? mark + String(value) : value);
  const schema = zod.toJSONSchema(contract, {
    io: "input",
    unrepresentable: ({ zodSchema }) => keywordsForBigints(zodSchema, marked),
  });
  return JSON.parse(JSON.stringify(schema), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

type Keywords = Record<string, unknown>;

function keywordsForBigints(schema: zod.$ZodTypes, marked: (value: unknown) => unknown): Keywords | "throw" {
  const { def } = schema._zod;
  switch (def.type) {
    case "bigint": {
      const bounds = boundsOf(schema).map(([keyword, bound]) => [keyword, marked(bound)]);
      return { type: "integer", ...Object.fromEntries(bounds) };
    }
    case "literal":
      return def.values.includes(undefined) ? "throw" : { enum: def.values.map(marked) };
    case "default":
    case "prefault":
      // A default checks nothing, and `decode` fills it in.
      return {};
    default:
      return "throw";
  }
}

function boundsOf(schema: zod.$ZodType): [string, bigint][] {
  const bounds = new Map<string, bigint>();
  const narrow = (keyword: string, bound: bigint, tighter: (a: bigint, b: bigint) => bigint) =>
    bounds.set(keyword, tighter(bound, bounds.get(keyword) ?? bound));
  const atLeast = (bound: bigint) => narrow("minimum", bound, (a, b) => (a > b ? a : b));
  const atMost = (bound: bigint) => narrow("maximum", bound, (a, b) => (a < b ? a : b));

  // z.int64() is a schema and its own first check.
  for (const check of [schema, ...(schema._zod.def.checks ?? [])]) {
    const { def } = (check as zod.$ZodChecks)._zod;
    if (def.check === "bigint_format") {
      const [least, most] = zod.util.BIGINT_FORMAT_RANGES[def.format ?? "int64"];
      atLeast(least);
      atMost(most);
    } else if (def.check === "greater_than") {
      atLeast(BigInt(def.value as bigint) + (def.inclusive ? 0n : 1n));
    } else if (def.check === "less_than") {
      atMost(BigInt(def.value as bigint) - (def.inclusive ? 0n : 1n));
    } else if (def.check === "multiple_of") {
      narrow("multipleOf", BigInt(def.value), (a, b) => (a * b) / gcd(a, b));
    }
  }
  return [...bounds];
}

function gcd(a: bigint, b: bigint): bigint {
  return b === 0n ? a : gcd(b, a % b);
}

/**
 * Parses a value from the server with a Zod schema, or throws Zod's error. JSON has one kind of number, so
 * each first becomes the kind that the schema asks for: 5 is 5n to `z.int64()`.
 */
export function decode<Schema extends zod.$ZodType>(schema: Schema, value: unknown): zod.output<Schema> {
  return zod.parse(schema, fitNumbers(schema, value));
}

function fitNumbers(schema: zod.$ZodType | null | undefined, value: unknown): unknown {
  if (!schema || value === undefined) return value;
  const { def } = (schema as zod.$ZodTypes)._zod;
  switch (def.type) {
    case "bigint":
      return Number.isSafeInteger(value) ? BigInt(value as number) : value;
    case "number":
      return typeof value === "bigint" ? Number(value) : value;
    case "literal":
      return (
        def.values.find((each) => isNumeric(each) && isNumeric(value) && `${each}` === `${value}`) ?? value
      );
    case "array":
      return Array.isArray(value) ? value.map((item) => fitNumbers(def.element, item)) : value;
    case "tuple":
      return Array.isArray(value)
        ? value.map((item, i) => fitNumbers(def.items[i] ?? def.rest, item))
        : value;
    case "object":
      return fitMembers(value, (key) => (Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall));
    case "record":
      return fitMembers(value, () => def.valueType);
    case "union":
      return fitOption(def.options, value);
    case "intersection":
      return fitNumbers(def.right, fitNumbers(def.left, value));
    case "lazy":
      return fitNumbers(def.getter(), value);
    case "pipe":
      return fitNumbers(def.in._zod.def.type === "transform" ? def.out : def.in, value);
    default:
      return "innerType" in def ? fitNumbers(def.innerType, value) : value;
  }
}

function isNumeric(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

function fitMembers(value: unknown, schemaOf: (key: string) => zod.$ZodType | undefined): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, fitNumbers(schemaOf(key), item)]),
  );
}

function fitOption(options: readonly zod.$ZodType[], value: unknown): unknown {
  // As it is first, so that a union of number and bigint rounds nothing.
  if (options.some((option) => zod.safeParse(option, value).success)) return value;
  for (const option of options) {
    const fitted = fitNumbers(option, value);
    if (zod.safeParse(option, fitted).success) return fitted;
  }
  return value;
}
