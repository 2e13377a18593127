// `npm run pin`: appends today's new addresses, names and config keys to the pins. It never removes a line.
import { configSchema } from "../../../src/config/schema.ts";
import { keysOf } from "./keys.ts";
import { EXAMPLES, namesIn, stacksOf } from "./names.ts";
import { KEYS, NAMES, pin } from "./pins.ts";

const wanted = { [KEYS]: keysOf(configSchema) };
for (const example of EXAMPLES) wanted[`${NAMES}/${example}.txt`] = namesIn(await stacksOf(example));
for (const [file, lines] of Object.entries(wanted))
  for (const line of pin(file, lines)) console.log(`${file}: ${line}`);
