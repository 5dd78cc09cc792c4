// The one owner of what is on screen: loading, fresh, stale or failed. A view only says what to read and draw.

import { get } from "./api.js";
import { el } from "./parts.js";
import { time } from "./times.js";

const POLL_MS = 4000;
const STALE_MS = 9000;
const COSTLY_POLL_MS = 60_000;
const PAGE = 50;
const MAX_REQUESTS_PER_PAGE = 5;

const main = document.querySelector("main");
const banner = document.querySelector("#freshness");

export class Screen {
  #stop = new AbortController();
  #depths = new Map();
  #isCostly = false;
  #isBusy = false;
  #wantsReload = false;
  #problem = null;
  // Counted from when a request began, since its answer may have been long on the way.
  #askedAt = 0;
  #heardAt = 0;
  #loadedAt = 0;

  constructor(view, route) {
    this.view = view;
    this.route = route;
    main.replaceChildren();
  }

  close() {
    this.#stop.abort();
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

  /** For a view that reads much: it is read again once a minute, and in between the service is only greeted. */
  costly() {
    this.#isCostly = true;
  }

  /** The items that the operator has asked to see, their warnings, and a button if there may be more. `fold` may join items. */
  async list(path, query = {}, fold = (items) => items) {
    const name = JSON.stringify([path, query]);
    const depth = this.#depths.get(name) ?? 1;
    const [found, warnings] = [new Map(), new Set()];
    let cursor, items, requests = 0;
    do {
      const page = await this.get(path, { ...query, limit: PAGE, cursor });
      for (const item of page.items) found.set(item.id ?? item.name ?? found.size, item);
      for (const warning of page.warnings ?? []) warnings.add(warning);
      cursor = page.next_cursor;
      items = fold([...found.values()]);
    } while (cursor && items.length < depth * PAGE && ++requests < depth * MAX_REQUESTS_PER_PAGE);
    if (requests) this.costly();
    const onclick = () => {
      this.#depths.set(name, depth + 1);
      this.reload();
    };
    return { items, warnings: [...warnings], more: cursor && el("button", { onclick, value: depth }, items.length ? "Show more" : "Search further") };
  }

  /** What is being read now may be from before an action, so another read follows it. */
  reload() {
    this.#wantsReload = true;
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
        if (!this.#stop.signal.aborted) draw(nodes.flat().filter(Boolean));
        this.#loadedAt = began;
      } else {
        await this.get("calendars", { limit: 1 });
      }
      [this.#heardAt, this.#problem] = [began, null];
    } catch (problem) {
      this.#problem = problem;
    }
    this.#isBusy = false;
    if (!this.#stop.signal.aborted) this.tick();
  }

  #showState() {
    const isOverdue = Date.now() > (this.#heardAt || this.#askedAt || Date.now()) + STALE_MS;
    const isTroubled = Boolean(this.#problem) || isOverdue;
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

const nameOf = (node) => node.ariaLabel ?? node.hash ?? node.textContent;

/** Replaces only the sections that changed, and keeps the operator's place in them. */
function draw(sections) {
  const focused = main.contains(document.activeElement) && document.activeElement !== main && nameOf(document.activeElement);
  const old = [...main.children];
  old.slice(sections.length).forEach((section) => section.remove());
  sections.forEach((section, position) => {
    const before = old[position];
    if (!before) return main.append(section);
    const twins = (selector) => [...section.querySelectorAll(selector)].map((node, n) => [node, before.querySelectorAll(selector)[n]]);
    for (const [node, twin] of twins("details")) node.open = Boolean(twin?.open);
    if (section.isEqualNode(before)) return;
    const offsets = twins(".scrolls").map(([node, twin]) => [node, twin?.scrollLeft ?? 0]);
    before.replaceWith(section);
    for (const [node, left] of offsets) node.scrollLeft = left;
  });
  if (focused && !main.contains(document.activeElement)) {
    const same = [...main.querySelectorAll("a, button, input, summary")].find((node) => nameOf(node) === focused);
    (same ?? main).focus({ preventScroll: true });
  }
}
