// The one owner of what is on screen: loading, fresh, stale or failed. A view only says what to read and draw.

import { get } from "./api.js";
import { draw, focusMark, refocus } from "./draw.js";
import { el } from "./parts.js";
import { time } from "./times.js";

const POLL_MS = 4000;
const STALE_MS = 9000;
const COSTLY_POLL_MS = 60_000;
const PAGE = 50;
const MAX_REQUESTS_PER_PAGE = 5;

const main = document.querySelector("main");
const banner = document.querySelector("#freshness");
const restoring = document.querySelector("#restoring");

export class Screen {
  #stop = new AbortController();
  #missedAt = new Map();
  #isCostly = false;
  #isBusy = false;
  #wantsReload = false;
  #problem = null;
  // Counted from when a request began, since its answer may have been long on the way.
  #askedAt = 0;
  #heardAt = 0;
  #loadedAt = 0;
  #statusAt = 0;
  #aheadMs = 0; // How far the service's clock is ahead of the browser's.

  /** `place` outlives the screen. It has how far each list was opened, and where the operator was when they left. */
  constructor(view, route, place) {
    Object.assign(this, { view, route, place });
    main.replaceChildren();
  }

  close() {
    this.#stop.abort();
    if (this.#loadedAt) Object.assign(this.place, { top: scrollY, focus: focusMark() });
  }

  get(path, query) {
    return get(path, query, this.#stop.signal);
  }

  /** One thing, or null if there is none. */
  async find(path) {
    try {
      return await this.get(path);
    } catch (problem) {
      if (problem.status === 404) return null;
      throw problem;
    }
  }

  /** The stack's status. By default it names a destination that need not exist, so that no others are described. */
  async status(query = { destination: "none" }) {
    const status = await this.get("status", query);
    [this.#statusAt, this.#aheadMs, restoring.hidden] = [Date.now(), Date.parse(status.now) - Date.now(), !status.restoring];
    return status;
  }

  /** The service's time, in milliseconds. An embedded stack's can be months from the browser's. */
  async now() {
    if (!this.#statusAt) await this.status();
    return Date.now() + this.#aheadMs;
  }

  /** Returns the list that `read` gives. Once that is empty, `read` is called only once a minute. */
  async unlessMissed(name, read) {
    if (Date.now() < this.#missedAt.get(name) + COSTLY_POLL_MS) return [];
    const found = await read();
    if (!found.length) this.#missedAt.set(name, Date.now());
    return found;
  }

  /** For a view that reads much: it is read again once a minute, and in between the service is only greeted. */
  costly() {
    this.#isCostly = true;
  }

  /**
   * The items that the operator has asked to see, their warnings, and a button if there may be more.
   * `fold` may join items, and `isAll` may say that there is no need to search further.
   */
  async list(path, query = {}, { size = PAGE, fold = (items) => items, isAll = () => false, maxRequests = MAX_REQUESTS_PER_PAGE, name } = {}) {
    // The name has no times in it, since those may move on with each read.
    name ??= [path, query.state, query.order].join();
    const depth = this.place.depths.get(name) ?? 1;
    const [found, warnings] = [new Map(), new Set()];
    let cursor, items, requests = 0;
    do {
      const page = await this.get(path, { ...query, limit: size, cursor });
      for (const item of page.items) found.set(item.id ?? item.name ?? found.size, item);
      for (const warning of page.warnings ?? []) warnings.add(warning);
      items = fold([...found.values()]);
      cursor = !isAll(items) && page.next_cursor;
    } while (cursor && items.length < depth * size && ++requests < depth * maxRequests);
    if (requests) this.costly();
    const onclick = () => {
      this.place.depths.set(name, depth + 1);
      this.reload();
    };
    return { items, warnings: [...warnings], more: cursor && el("button", { onclick, value: depth, className: "more" }, items.length ? "Show more" : "Search further") };
  }

  /** What is being read now may be from before an action, so another read follows it. */
  reload() {
    this.#wantsReload = true;
    this.#missedAt.clear();
    return this.tick();
  }

  /** Called twice a second. One request at a time: a new account has few Lambda invocations to spare. */
  async tick() {
    this.#showState();
    if (this.#isBusy || document.hidden || !(this.#wantsReload || Date.now() >= this.#askedAt + POLL_MS)) return;
    const began = (this.#askedAt = Date.now());
    const isWhole = this.#wantsReload || this.#problem || !this.#isCostly || began >= this.#loadedAt + COSTLY_POLL_MS;
    [this.#isBusy, this.#wantsReload] = [true, false];
    try {
      if (isWhole) {
        const nodes = await this.view(this.route, this);
        if (!this.#stop.signal.aborted) this.#draw(nodes.flat().filter(Boolean));
        this.#loadedAt = began;
      } else {
        await this.get("calendars", { limit: 1 });
      }
      // Every screen must show a restore, but the status costs too much to be read with each poll.
      if (Date.now() >= this.#statusAt + (restoring.hidden ? COSTLY_POLL_MS : POLL_MS / 2)) await this.status();
      [this.#heardAt, this.#problem] = [began, null];
    } catch (problem) {
      this.#problem = problem;
    }
    this.#isBusy = false;
    if (!this.#stop.signal.aborted) this.tick();
  }

  #draw(sections) {
    draw(sections);
    if (this.#loadedAt) return;
    scrollTo(0, this.place.top ?? 0);
    if (this.place.focus) refocus(this.place.focus);
  }

  #showState() {
    const isOverdue = Date.now() > (this.#heardAt || this.#askedAt || Date.now()) + STALE_MS;
    const isTroubled = Boolean(this.#problem) || isOverdue;
    if (isTroubled) this.#statusAt = 0; // What answers next may be a stack that is being restored.
    const cause = `${this.#problem?.message.replace(/\.?$/, ".") ?? "The service has not answered in time."} Trying again.`;
    const loaded = this.#loadedAt && time(new Date(this.#loadedAt).toISOString());
    const [state, ...words] = loaded
      ? isTroubled ? ["stale", "Stale: this is how things stood at ", loaded, `. ${cause}`] : ["fresh", "Read at ", loaded]
      : isTroubled ? ["failed", `This could not be read. ${cause}`] : ["loading", "Loading…"];
    document.body.dataset.state = state;
    const line = el("span", { role: isTroubled ? "alert" : null }, words);
    if (!line.isEqualNode(banner.firstChild)) banner.replaceChildren(line);
  }
}
