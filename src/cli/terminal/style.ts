const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
};

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export function isCapableTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

function paintFor(stream: NodeJS.WriteStream): Paint {
  if (!isCapableTerminal(stream) || process.env.NO_COLOR) return (_, text) => text;
  return (colour, text) => `\x1b[${CODES[colour][0]}m${text}\x1b[${CODES[colour][1]}m`;
}

export const paintOut = paintFor(process.stdout);
export const paintErr = paintFor(process.stderr);
