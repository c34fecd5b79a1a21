// A resident driver with no library: it reads a line of JSON for each call, and writes one back.
import { createInterface } from "node:readline";

let volts = 0; // A real driver would open its instrument here.

const functions = {
  set_volts(text) {
    const wanted = text?.trim() ? Number(text) : NaN;
    if (Number.isNaN(wanted)) throw new Error("set_volts needs a number");
    if (wanted < 0 || wanted > 50) return { result: 3, message: "voltage refused" };
    volts = wanted;
    console.error(`set to ${volts} V`); // Standard error is the step's log.
    return { result: 0 };
  },
  volts: () => ({ result: 0, value: volts }),
};

// The end of input asks it to close.
for await (const line of createInterface({ input: process.stdin })) {
  const { id, call, args } = JSON.parse(line);
  try {
    if (!Object.hasOwn(functions, call)) throw new Error(`there is no function ${call}`);
    console.log(JSON.stringify({ id, ...(await functions[call](...args)) }));
  } catch (error) {
    console.log(JSON.stringify({ id, error: error.message }));
  }
}
