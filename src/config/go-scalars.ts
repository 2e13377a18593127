export type GoScalar = string | number | bigint | boolean | null;

const WORDS = new Map<string, GoScalar>(
  (
    [
      [true, "y Y yes Yes YES true True TRUE on On ON"],
      [false, "n N no No NO false False FALSE off Off OFF"],
      [null, " ~ null Null NULL"],
      [Number.NaN, ".nan .NaN .NAN"],
      [Number.POSITIVE_INFINITY, ".inf .Inf .INF +.inf +.Inf +.INF"],
      [Number.NEGATIVE_INFINITY, "-.inf -.Inf -.INF"],
    ] as const
  ).flatMap(([value, words]) => words.split(" ").map((word) => [word, value] as const)),
);
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/**
 * What an unquoted value is to the YAML library of kubectl and Helm, which follows neither YAML 1.1 nor 1.2.
 * An integer that a number would round is a bigint.
 */
export function goScalar(source: string): GoScalar {
  if (WORDS.has(source)) return WORDS.get(source) as GoScalar;
  if (!/^[-+.\d]/.test(source)) return source;
  // After a leading dot, an underscore must stand between digits.
  const digits = source.replace(source.startsWith(".") ? /(?<=\d)_(?=\d)/g : /_/g, "");
  const integer = integerOf(digits);
  if (integer !== undefined) return exact(integer);
  const float = FLOAT.test(digits) ? Number(digits) : Number.NaN;
  if (!Number.isFinite(float)) return source;
  // On its way through JSON, a whole float becomes the integer that its shortest digits spell.
  return /^-?\d+$/.test(String(float)) ? exact(BigInt(String(float))) : float;
}

/** The text that an unquoted key becomes. It has none if it is null. */
export function goKey(source: string): string | undefined {
  const value = goScalar(source);
  if (value === null) return undefined;
  const isFloat = /number|bigint/.test(typeof value) && integerOf(source.replaceAll("_", "")) === undefined;
  return isFloat ? float32Text(Number(value)) : String(value);
}

function integerOf(digits: string): bigint | undefined {
  const [, sign, magnitude] = INTEGER.exec(digits.replace(/^0b([-+])/, "$10b")) ?? [];
  if (!magnitude) return undefined;
  const integer = BigInt(magnitude.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  return (sign ? BigInt.asIntN : BigInt.asUintN)(64, integer) === integer ? integer : undefined;
}

/** Kubernetes keeps 64 bits of a signed integer, and makes a float of a larger one. */
function exact(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) || BigInt.asIntN(64, integer) !== integer ? Number(integer) : integer;
}

/** The fewest digits that tell one 32-bit float from the next, laid out as by Go's `%g`. */
function float32Text(value: number): string {
  const float = Math.fround(value);
  if (!Number.isFinite(float)) return String(float).replace("Infinity", ".inf").replace("NaN", ".nan");
  const texts = Array.from({ length: 9 }, (_, decimals) => float.toExponential(decimals));
  const shortest = texts.find((text) => Math.fround(Number(text)) === float) as string;
  const exponent = Number(shortest.split("e")[1]);
  return exponent < -4 || exponent > 5 ? shortest.replace(/(?<=e[-+])\d$/, "0$&") : String(Number(shortest));
}
