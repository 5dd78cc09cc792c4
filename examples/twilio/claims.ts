// Remembers which events were handed to Twilio, in a file for each. With several hosts, use a table with a unique key.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

export class Claims {
  constructor(private readonly folder: string) {}

  /** Only one caller gets "new" for an id. "in doubt" means that an earlier send never learned its outcome. */
  async take(id: string): Promise<"new" | "sent" | "in doubt"> {
    try {
      await writeFile(join(this.folder, id), "", { flag: "wx", flush: true });
      return "new";
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      return (await readFile(join(this.folder, id), "utf8")) ? "sent" : "in doubt";
    }
  }

  markSent(id: string, messageSid: string) {
    return writeFile(join(this.folder, id), messageSid);
  }

  release(id: string) {
    return rm(join(this.folder, id));
  }
}
